#pragma once

#include <map>
#include <set>

#include "xpk/kube/views.hpp"

/// A cluster's nodes, and what runs on them.
namespace xpk::cluster {

/// Whether the namespace is that of GKE's services, or of those that xpk or upstream installs.
bool is_for_services(std::string_view space);

using kube::Node;

/// The little that is kept of each of a cluster's pods.
struct Pod {
  std::string node;
  /// The workload, or else the owner, as the user knows it. Empty for the cluster's own services.
  std::string tenant;
  std::string space{};
  bool uses_tpus = false;
  bool is_of_jobset = false;

  static Pod parse(const Json& object);
};

struct Occupancy {
  std::vector<Node> nodes{};
  std::vector<Pod> pods{};  ///< Those that are on a node and have not ended.

  static std::vector<kube::Collection> collections();
  static kube::Collection pod_collection(const std::string& space);
  static Occupancy observe(plan::Executor& executor, const kube::Context& context);

  /// Who has pods in each node pool.
  std::map<std::string, std::set<std::string>> tenants_by_pool() const;
};

}  // namespace xpk::cluster
