#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/queueing/queues.hpp"

/// Kueue takes any job, and lets it wait for ever. These find that out before it is submitted.
namespace xpk::queueing {

/// Adds a problem, with the command that makes the queue, unless it is among the `present` ones.
void check_existence(Problems& problems, const QueueRef& queue, const Strings& present,
                     const access::Link& link);

/// Adds a note for each resource of which the ClusterQueue has too little.
void check_quota(Problems& problems, const Json& job, const Queue& queue);

}  // namespace xpk::queueing
