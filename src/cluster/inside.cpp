#include "xpk/cluster/inside.hpp"

#include <fmt/format.h>

#include "xpk/cluster/basics.hpp"
#include "xpk/cluster/controllers.hpp"
#include "xpk/cluster/coredns.hpp"
#include "xpk/cluster/queues.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::cluster {
namespace {

std::vector<Json> objects_of_interest(const Spec& spec) {
  std::vector<Json> objects = access::Records::identities(spec.name);
  append(objects, basic_objects());
  if (spec.scope != Scope::local) append(objects, controller_objects());
  if (spec.scope == Scope::whole) append(objects, dns_objects());
  return objects;
}

void observe_queues(plan::Executor& executor, const kube::Context& context, Inside& inside) {
  std::vector<plan::Step> reads;
  for (const std::string kind : {"resourceflavors", "clusterqueues", "localqueues",
                                 "admissionchecks", "provisioningrequestconfigs", "topologies"}) {
    const std::string& api =
        kind == "topologies" ? inside.kueue.topology_version : inside.kueue.version;
    reads.push_back(
        kube::get_path(context, "Kueue's " + kind, fmt::format("/apis/{}/{}", api, kind)));
  }
  for (const plan::Outcome& reply : executor.read(std::move(reads))) {
    append(inside.objects, kube::objects_of(reply));
  }
}

std::optional<Claim> claim_of(const Json& object) {
  if (kube::condition_holds(object, "Finished")) return std::nullopt;
  Claim claim{.name = kube::Workload::parse(object).name};
  for (const Json& pods : at(object, "/status/admission/podSetAssignments")) {
    for (const Json& flavor : at(pods, "/flavors")) claim.flavors.push_back(text_at(flavor, ""));
  }
  return claim;
}

void observe_claims(plan::Executor& executor, const kube::Context& context, Inside& inside) {
  const kube::Collection workloads =
      kube::workload_collection(split(inside.kueue.version, '/').back(), "");
  kube::visit_all(
      executor, context, workloads, [&] { inside.claims.clear(); },
      [&](const Json& object) {
        if (std::optional<Claim> claim = claim_of(object))
          inside.claims.push_back(std::move(*claim));
      });
}

}  // namespace

Inside Inside::assumed(const Spec& spec) {
  if (spec.scope == Scope::local) return {.kueue = access::KueueApi::newest()};
  Inside inside{.objects = gke_dns_objects(), .nodes = spec.default_nodes};
  if (!spec.makes_pools()) {
    inside.nodes += spec.vms();
    inside.node_list.assign(spec.vms(),
                            {.name = "", .pool = "", .machine_type = spec.device.machine_type});
  }
  return inside;
}

const Json& Inside::find(const Json& wanted) const { return kube::find_object(objects, wanted); }

std::vector<Json> Inside::all(std::string_view kind) const {
  std::vector<Json> found;
  std::ranges::copy_if(objects, std::back_inserter(found),
                       [&](const Json& object) { return text_at(object, "/kind") == kind; });
  return found;
}

std::string Inside::mark(const Spec& spec, const char* key) const {
  return access::Records::among(objects, spec.name).metadata[key];
}

Inside observe_inside(plan::Executor& executor, const kube::Context& context, const Spec& spec,
                      const PoolChanges& pools) {
  const std::string in_default_pool =
      fmt::format("{}={}", kube::label::node_pool, kube::default_pool);
  const std::vector<plan::Outcome> replies = executor.read({
      kube::get_objects(context, "what the cluster has installed", objects_of_interest(spec)),
      access::get_kueue_api(context),
      kube::get_path(context, "the number of nodes", "/api/v1/nodes?limit=1"),
      kube::get_path(context, "a node of the default pool",
                     "/api/v1/nodes?limit=1&labelSelector=" + gcloud::url_encode(in_default_pool)),
      access::get_controllers_by_label(context),
  });
  const Json first_node = kube::reply_of(replies[2]);
  Inside inside{
      .objects = kube::objects_of(replies[0]),
      .kueue = access::KueueApi::parse(replies[1]),
      .nodes = std::ssize(at(first_node, "/items")) +
               number_at(first_node, "/metadata/remainingItemCount"),
      .default_node_room = at(kube::reply_of(replies[3]), "/items/0/status/allocatable"),
  };
  append(inside.objects, kube::objects_of(replies[4]));
  if (!inside.kueue.version.empty()) {
    observe_queues(executor, context, inside);
    if (must_reinstall_kueue(inside) || !stale_flavors(spec, inside).empty()) {
      observe_claims(executor, context, inside);
    }
  }
  if (!pools.at_risk(spec).empty() || !spec.makes_pools()) {
    Occupancy occupancy = Occupancy::observe(executor, context);
    inside.tenants = occupancy.tenants_by_pool();
    inside.node_list = std::move(occupancy.nodes);
  }
  return inside;
}

}  // namespace xpk::cluster
