#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/cluster/describe.hpp"
#include "xpk/cluster/kubernetes/contents.hpp"

namespace xpk::cluster {

/// All that a spec can say of a cluster.
struct LiveCluster {
  access::Link link;
  std::optional<gcloud::Cluster> gke{};
  Report report{};
  Contents contents{};  ///< With the bindings of its teams.
};

/// The keys and values of a spec for `cluster create` or, if someone else made its nodes, `cluster
/// adapt`. Throws Error if it has no records.
std::vector<std::pair<std::string, Json>> as_spec(const LiveCluster& cluster);

}  // namespace xpk::cluster
