#pragma once

#include "xpk/cli/session.hpp"
#include "xpk/cluster/spec.hpp"

namespace xpk::cli {

/// Brings a cluster on GKE, or one behind --context, to the spec.
ExitCode set_up_cluster(Session& session, cluster::Spec spec, const access::Target& target);

/// Prints the result of `cluster create` or `cluster adapt`. `vms` are those that exist.
void report_cluster(Session& session, const cluster::Spec& spec, const access::Link& link,
                    std::int64_t vms, bool has_changed);

}  // namespace xpk::cli
