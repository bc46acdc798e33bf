#pragma once

#include "xpk/cluster/describe.hpp"
#include "xpk/cluster/kubernetes/cache_image.hpp"
#include "xpk/flow/backend.hpp"

namespace xpk::flow {

/// A failure that the spec says to ignore is a warning, and is not in the result.
Provisioned create_cluster(Run& run, Backend& backend, const cluster::Spec& spec);

/// False if the user declines.
bool delete_cluster(Run& run, Backend& backend);

struct ClusterDescription {
  cluster::Report report;
  access::Records records;
};

ClusterDescription describe_cluster(Run& run, Backend& backend);

/// False if the user declines.
bool cache_image(Run& run, Backend& backend, const cluster::CacheSpec& spec);

}  // namespace xpk::flow
