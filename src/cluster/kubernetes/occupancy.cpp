#include "xpk/cluster/kubernetes/occupancy.hpp"

#include "xpk/gcloud/place.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

constexpr auto tpu_resource = "google.com/tpu";

bool holds(const Json& pod, const char* resource) {
  return std::ranges::any_of(at(pod, "/spec/containers"), [&](const Json& container) {
    return at(container, "/resources/limits").contains(resource);
  });
}

bool is_a_service(const Json& pod) {
  const std::string owner = text_at(pod, "/metadata/ownerReferences/0/kind");
  if (owner == "DaemonSet" || owner == "Node") return true;
  const std::string space = text_at(pod, "/metadata/namespace");
  return is_for_services(space) && !at(pod, "/metadata/labels").contains(kube::label::jobset) &&
         !holds(pod, tpu_resource) && !holds(pod, "nvidia.com/gpu");
}

std::string tenant_of(const Json& pod) {
  if (is_a_service(pod)) return "";
  const std::string space = text_at(pod, "/metadata/namespace");
  const Json& owner = at(pod, "/metadata/ownerReferences/0");
  std::string name = entry_at(pod, "/metadata/labels", kube::label::jobset);
  if (name.empty()) name = owner.is_null() ? kube::name_of(pod) : text_at(owner, "/name");
  return space == kube::default_namespace ? name : space + "/" + name;
}

}  // namespace

bool is_for_services(std::string_view space) {
  // By name, and not by pattern: a user's can be called "ranking-system".
  static constexpr auto known = std::to_array<std::string_view>(
      {"kube-system", "jobset-system", "kueue-system", "slice-controller-system",
       "pathways-job-system", "kjob-system", "cert-manager", "local-path-storage", "gmp-system",
       "gmp-public", "gke-gmp-system", "gke-system", "gke-connect", "gke-mldiagnostics"});
  return has(known, space) || space.starts_with("gke-managed-");
}

Node Node::parse(const Json& object) {
  const Json& labels = at(object, "/metadata/labels");
  return {.name = kube::name_of(object),
          .pool = entry_at(labels, "", kube::label::node_pool),
          .machine_type = entry_at(labels, "", kube::label::machine_type),
          .is_ready = kube::condition_holds(object, "Ready"),
          .has_tpus = labels.contains(kube::label::tpu_accelerator)};
}

Pod Pod::parse(const Json& object) {
  return {.node = text_at(object, "/spec/nodeName"),
          .tenant = tenant_of(object),
          .uses_tpus = holds(object, tpu_resource),
          .is_of_jobset = at(object, "/metadata/labels").contains(kube::label::jobset)};
}

std::vector<kube::Collection> Occupancy::collections() {
  return {{.what = "the nodes", .path = "/api/v1/nodes"},
          {.what = "the pods",
           .path = "/api/v1/pods",
           .query = "fieldSelector=" +
                    url_encode("spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed")}};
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
