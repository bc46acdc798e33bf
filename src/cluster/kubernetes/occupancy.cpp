#include "xpk/cluster/kubernetes/occupancy.hpp"

#include "xpk/access/old_upstream.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

constexpr auto tpu_resource = "google.com/tpu";

bool is_a_service(const kube::Pod& pod) {
  if (pod.owner_kind == "DaemonSet" || pod.owner_kind == "Node") return true;
  return is_for_services(pod.space) && pod.jobset.empty() && !has(pod.resources, tpu_resource) &&
         !has(pod.resources, "nvidia.com/gpu");
}

std::string tenant_of(const kube::Pod& pod) {
  if (is_a_service(pod)) return "";
  std::string name = pod.jobset;
  if (name.empty()) name = pod.owner_name.empty() ? pod.name : pod.owner_name;
  return kube::full_name(pod.space, name);
}

}  // namespace

bool is_for_services(std::string_view space) {
  // By name, and not by pattern: a user's can be called "ranking-system".
  static constexpr auto known = std::to_array<std::string_view>(
      {"kube-system", "jobset-system", "kueue-system", "slice-controller-system", "cert-manager",
       "local-path-storage", "gmp-system", "gmp-public", "gke-gmp-system", "gke-system",
       "gke-connect", "gke-mldiagnostics"});
  return has(known, space) || has(old_upstream::service_namespaces, space) ||
         space.starts_with("gke-managed-");
}

Pod Pod::parse(const Json& object) {
  const kube::Pod pod = kube::Pod::parse(object);
  return {.node = pod.node,
          .tenant = tenant_of(pod),
          .space = pod.space,
          .uses_tpus = has(pod.resources, tpu_resource),
          .is_of_jobset = !pod.jobset.empty()};
}

std::vector<kube::Collection> Occupancy::collections() {
  return {{.what = "the nodes", .path = "/api/v1/nodes"}, pod_collection("")};
}

kube::Collection Occupancy::pod_collection(const std::string& space) {
  return {.what = "the pods",
          .path = "/api/v1/" + kube::scope_of(space) + "pods",
          .query = "fieldSelector=" +
                   url_encode("spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed")};
}

Occupancy Occupancy::observe(plan::Executor& executor, const kube::Context& context) {
  auto nodes = kube::list(executor, context, collections()[0], Node::parse);
  auto pods = kube::list(executor, context, collections()[1], Pod::parse);
  if (!nodes || !pods) throw Error(Fault::failure, "the cluster does not list its nodes and pods");
  return {.nodes = std::move(*nodes), .pods = std::move(*pods)};
}

std::map<std::string, std::set<std::string>> Occupancy::tenants_by_pool() const {
  std::map<std::string, std::string> pool_of;
  for (const Node& node : nodes) pool_of[node.name] = node.pool;
  std::map<std::string, std::set<std::string>> tenants;
  for (const Pod& pod : pods) {
    if (!pod.tenant.empty()) tenants[pool_of[pod.node]].insert(pod.tenant);
  }
  return tenants;
}

}  // namespace xpk::cluster
