#include "xpk/cluster/kubernetes/queues.hpp"

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/base/version.hpp"
#include "xpk/cluster/features/pathways.hpp"
#include "xpk/cluster/kubernetes/checks.hpp"
#include "xpk/cluster/kubernetes/flavors.hpp"
#include "xpk/cluster/kubernetes/pool_objects.hpp"
#include "xpk/cluster/kubernetes/shares.hpp"
#include "xpk/kube/kubectl.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/quota.hpp"
#include "xpk/queueing/teams.hpp"

namespace xpk::cluster {
namespace {

using access::Slicing;

access::Pool pool_of(const Draft& draft, const Spec& spec, const Supply& supply) {
  access::Pool pool = spec.as_pool(supply.vms);
  if (!pool.capacity) pool.capacity = draft.contents.records(spec).capacity();
  pool.autoprovisioning = supply.autoprovisioning;
  pool.has_topology_labels = supply.has_topology_labels;
  pool.has_queued_provisioning = spec.device.kind == hardware::Kind::gpu &&
                                 spec.scope != Scope::virtual_nodes && pool.capacity &&
                                 pool.capacity->kind == access::Capacity::Kind::flex_start;
  if (spec.device.kind == hardware::Kind::cpu) {
    pool.cpu_limit = spec.cpu_limit;
    for (const access::Pool& recorded : draft.contents.records(spec).pools()) {
      if (!spec.cpu_limit) pool.cpu_limit = recorded.cpu_limit;
    }
  }
  if (!supply.zone.empty()) pool.zone = supply.zone;
  if (!supply.ends_a_stop) pool.stop = draft.contents.records(spec).stop_of("");
  return pool;
}

/// Kueue's objects for a cluster whose records are as they will be, but for the queues of its
/// teams.
class Queues {
 public:
  Queues(Draft& draft, const Spec& spec, const Supply& supply)
      : draft_(draft),
        spec_(spec),
        supply_(supply),
        own_{pool_of(draft, spec, supply), draft.contents.kueue} {}

  std::int64_t chips() const {
    return supply_.autoprovisioning ? supply_.autoprovisioning->most
                                    : supply_.vms * spec_.device.usable_per_vm();
  }

  /// Each comes after those that it names.
  std::vector<Json> objects() {
    require_same_slicing();
    require_same_placement();
    std::vector<Json> objects = own_.supports();
    if (has_heads()) {
      objects.push_back(object("ResourceFlavor", pathways_flavor,
                               {{"nodeLabels", {{kube::label::node_pool, kube::pathways_pool}}}}));
    }
    // A tool that knows nothing of the other pools may have taken theirs away.
    for (const access::Pool& pool : added_) {
      const PoolObjects other{pool, own_.api};
      if (pool.name == spec_.pool || !draft_.contents.find(other.flavor(pool.name)).is_null())
        continue;
      append(objects, other.supports());
      objects.push_back(other.flavor(pool.name));
    }
    append(objects, {flavor(), cluster_queue(), local_queue()});
    return objects;
  }

 private:
  Json object(const std::string& kind, const std::string& name, Json spec = Json::object()) const {
    return own_.object(kind, name, std::move(spec));
  }

  bool has_heads() const { return supply_.has_pathways_pool && spec_.pool.empty(); }

  Json flavor() const {
    Json spec = Json::object();
    // What an administrator has given it stays.
    const auto old = queued_flavor(spec_, draft_.contents);
    if (!spec_.pool.empty() || (old && is_for(spec_, old->first))) {
      spec.merge_patch(at(
          draft_.contents.find(object("ResourceFlavor", spec_.pool.empty() ? old->first : flavor_)),
          "/spec"));
      if (spec.is_null()) spec = Json::object();
      spec.erase("topologyName");
      if (spec.contains("nodeLabels")) spec["nodeLabels"].erase(kube::label::tpu_topology);
    }
    PoolObjects wanted = own_;
    wanted.pool.autoprovisioning = spec_.autoprovisioning;
    Json result = wanted.flavor(flavor_, std::move(spec));
    if (at(draft_.contents.find(result), "/spec/nodeLabels").contains(kube::label::tpu_topology))
      result["spec"]["nodeLabels"].emplace(kube::label::tpu_topology, nullptr);
    return result;
  }

  Json cluster_queue() {
    Json spec = {{"namespaceSelector", Json::object()},
                 {"preemption",
                  {{"reclaimWithinCohort", "Never"}, {"withinClusterQueue", "LowerPriority"}}}};
    const Json& live =
        at(draft_.contents.find(object("ClusterQueue", spec_.queue.cluster_queue)), "/spec");
    // Once the queue exists, these are its administrator's.
    for (const auto& [field, value] : spec.items()) {
      if (live.contains(field)) value = live[field];
    }
    spec["resourceGroups"] = resource_groups();
    Json checks = checks_of(live);
    // With that check, nothing would be admitted to nodes that are there already.
    if (!own_.pool.has_queued_provisioning) drop_check(checks, own_.name_of(provisioning_check));
    add_check(checks, own_);
    for (const access::Pool& pool : added_) add_check(checks, {pool, own_.api});
    set_checks(spec, std::move(checks), live, own_.api, added_);
    return object("ClusterQueue", spec_.queue.cluster_queue, spec);
  }

  Json local_queue() const {
    Json queue =
        object("LocalQueue", spec_.queue.name, {{"clusterQueue", spec_.queue.cluster_queue}});
    queue["metadata"]["namespace"] = spec_.queue.space;
    if (const Json& live = draft_.contents.find(queue); !live.is_null())
      queue["spec"] = at(live, "/spec");
    return queue;
  }

  const Json& live_groups() const {
    return at(draft_.contents.find(object("ClusterQueue", spec_.queue.cluster_queue)),
              "/spec/resourceGroups");
  }

  /// Kueue lets a queue list a resource only once.
  queueing::Quotas quotas() {
    const hardware::Device& device = spec_.device;
    const std::int64_t vms =
        spec_.autoprovisioning ? spec_.autoprovisioning->most / device.chips_per_vm : spec_.vms();
    queueing::Quotas quotas = {{device.resource(), own_.pool.stop ? own_.pool.quota() : chips()}};
    if (device.kind == hardware::Kind::cpu) {
      quotas[0].second = spec_.cpu_limit
                             ? std::min(chips(), capped_cpus(spec_.vms() * device.chips_per_vm))
                             : own_.pool.quota();
    } else if (spec_.cpu_limit) {
      quotas.emplace_back("cpu",
                          capped_cpus(supply_.machine ? supply_.machine->cpus * vms : INT64_MAX));
    }
    if (!spec_.memory_limit.empty()) quotas.emplace_back("memory", capped_memory(vms));

    return quotas;
  }

  std::int64_t capped_cpus(std::int64_t most) {
    const std::int64_t wanted = spec_.cpu_limit.value_or(0);
    if (wanted > most)
      draft_.plan.note(
          fmt::format("--cpu-limit is lowered to {}, which is all that the VMs have.", most));
    return std::min(wanted, most);
  }

  std::string capped_memory(std::int64_t vms) {
    if (!supply_.machine) return spec_.memory_limit;
    const std::int64_t most_mib = supply_.machine->memory_mib * vms;
    if (parse_quantity(spec_.memory_limit) <= static_cast<double>(most_mib) * mebibyte)
      return spec_.memory_limit;
    draft_.plan.note(fmt::format(
        "--memory-limit is lowered to {}Mi, which is all that the VMs have.", most_mib));
    return fmt::format("{}Mi", most_mib);
  }

  /// The pool in which Pathways runs its head pods has a quota for as long as it exists.
  Json resource_groups() {
    const queueing::Quotas main = quotas();
    Json groups = live_groups().is_null() ? Json::array() : live_groups();
    if (spec_.pool.empty()) {
      if (!has_heads()) groups = queueing::without_flavor(std::move(groups), pathways_flavor);
      for (const auto& [resource, quota] : main) leave_to_heads(resource);
      groups = queueing::with_own_quotas(std::move(groups), flavor_, main);
    } else {
      groups = queueing::with_quotas(std::move(groups), flavor_, main);
    }
    for (const access::Pool& pool : added_) {
      const std::string resource = pool.device.resource();
      if (queueing::find_quota(groups, pool.name, resource) == nullptr)
        groups = queueing::with_quotas(std::move(groups), pool.name, {{resource, pool.quota()}});
    }
    if (!has_heads() || queueing::find_quota(groups, pathways_flavor, "cpu") != nullptr)
      return groups;
    for (const queueing::Quota& quota :
         queueing::quotas_of({{"spec", {{"resourceGroups", groups}}}})) {
      if (std::ranges::count(added_, quota.flavor, &access::Pool::name) == 0)
        leave_to_heads(quota.resource);
    }
    return queueing::with_quotas(std::move(groups), pathways_flavor,
                                 {{"cpu", 480}, {"memory", "2000G"}});
  }

  void leave_to_heads(const std::string& resource) const {
    if (!has_heads() || (resource != "cpu" && resource != "memory")) return;
    throw Error(
        Fault::failure,
        fmt::format("the queue's {} belongs to {}, the Pathways pool of cluster {}", resource,
                    kube::pathways_pool, spec_.name),
        "Kueue lets a queue list a resource only once. Use a TPU type without --cpu-limit "
        "and --memory-limit, take those quotas out of the ClusterQueue, or delete that pool.");
  }

  void require_same_placement() const {
    if (supply_.has_topology_labels || !places_by_topology(spec_, draft_.contents)) return;
    throw Error(
        Fault::failure,
        fmt::format(
            "the queue of cluster {} places workloads by labels that the new nodes would lack",
            spec_.name),
        fmt::format("Kueue does not let that change. Keep the kind of capacity. Or wait until "
                    "nothing runs, and start the queue afresh: with kubectl, delete clusterqueue "
                    "{} and resourceflavor {}.",
                    spec_.queue.cluster_queue, flavor_));
  }

  /// Kueue freezes a Topology, and a flavor that names one.
  void require_same_slicing() const {
    for (const Slicing slicing : {Slicing::sub, Slicing::super}) {
      const std::string name = access::topology_name(slicing, spec_.pool);
      const Json& live = draft_.contents.find(object("Topology", name));
      if (live.is_null()) continue;
      const Json& live_flavor = draft_.contents.find(flavor());
      const bool flavor_is_frozen = !at(live_flavor, "/spec/topologyName").is_null();
      if (slicing == spec_.slicing &&
          kube::is_satisfied_by(at(own_.topology(), "/spec"), at(live, "/spec")) &&
          (!flavor_is_frozen ||
           kube::is_satisfied_by(at(flavor(), "/spec"), at(live_flavor, "/spec")))) {
        continue;
      }
      const std::string_view flag = slicing == Slicing::sub ? "--sub-slicing" : "--super-slicing";
      throw Error(
          Fault::failure,
          fmt::format("cluster {} was set up with {}, and Kueue does not let that change",
                      spec_.name, flag),
          fmt::format(
              "Pass {} with the same hardware. Or wait until nothing runs, and start the queue "
              "afresh: with kubectl, delete clusterqueue {}, its resourceflavor and topology {}.",
              flag, spec_.queue.cluster_queue, name));
    }
  }

  Draft& draft_;
  const Spec& spec_;
  const Supply& supply_;
  PoolObjects own_;  ///< Those of the spec's pool.
  std::vector<access::Pool> added_ =
      access::Records::among(draft_.contents.objects, spec_.name).added;
  std::string flavor_ = flavor_name(spec_, draft_.contents);
};

/// The jobs that wait for the pool, or that run on nodes which GKE has provisioned for it.
std::string loss_of_pool(const Spec& spec, const Contents& contents) {
  Strings names;
  for (const Claim& claim : contents.claims) {
    const bool holds_some =
        std::ranges::count(claim.charges, spec.pool, &queueing::Charge::flavor) > 0;
    if (holds_some || (claim.charges.empty() && has(claim.permits, spec.pool)))
      names.push_back(claim.name);
  }
  if (names.empty()) return "";
  return fmt::format("Pool {} has {}, which can no longer run there: {}.", spec.pool,
                     count_of(std::ssize(names), "workload"), some_of(names, 20));
}

std::vector<Json> config_maps(const Draft& draft, const Spec& spec, const Supply& supply) {
  access::Records records = access::Records::among(draft.contents.objects, spec.name);
  const bool ends_a_stop = supply.ends_a_stop && records.stop_of(spec.pool);
  if (ends_a_stop) records.set_stop(spec.pool, std::nullopt);
  if (!spec.pool.empty()) {
    std::erase_if(records.added, [&](const access::Pool& pool) { return pool.name == spec.pool; });
    records.added.push_back(pool_of(draft, spec, supply));
    std::vector<Json> objects(1, records.pools_object(spec.name));
    if (ends_a_stop) objects.push_back(draft.replacing(records.objects(spec.name).back(), "/data"));
    return objects;
  }
  if (const auto& chips = supply.autoprovisioning) {
    records.set_autoprovisioned(spec.device.accelerator, chips->least, chips->most);
  } else {
    records.set_devices(spec.device, supply.vms);
  }
  records.set_capacity(spec.capacity);
  records.set_scales_to_zero(spec.scales_to_zero);
  records.set_cpu_limit(pool_of(draft, spec, supply).cpu_limit);
  if (spec.provisioning.provisioner == Provisioner::gcluster) records.name_toolkit();
  records.set_writer(xpk_version());
  std::vector<Json> objects = records.objects(spec.name);
  for (Json& object : objects) object = draft.replacing(object, "/data");
  return objects;
}

}  // namespace

plan::StepIds add_records(Draft& draft, const Spec& spec, const Supply& supply,
                          plan::StepIds after) {
  const std::string hardware = supply.autoprovisioning
                                   ? "auto-provisioning of " + spec.device.accelerator
                                   : spec.device.amount(supply.vms);
  // Where xpk makes or deploys the pools, it has asked about those.
  const auto old = queued_flavor(spec, draft.contents);
  const std::string loss = spec.makes_pools() ||
                                   spec.provisioning.provisioner == Provisioner::gcluster || !old ||
                                   is_for(spec, old->first)
                               ? ""
                               : fmt::format(
                                     "Cluster {} is set up for {}, and this takes its place. Its "
                                     "quota goes, so no workload for it is admitted any more.",
                                     spec.name, old->second.device_type);
  const std::vector<Json> records = config_maps(draft, spec, supply);
  const bool is_only_a_new_writer = std::ranges::all_of(records, [&](Json wanted) {
    wanted["data"].erase("xpk_version");
    return kube::is_satisfied_by(wanted, draft.contents.find(wanted));
  });
  after = draft.ensure(
      is_only_a_new_writer
          ? fmt::format("Record that xpk {} looks after the cluster", xpk_version())
          : fmt::format("Record {}{}", hardware, spec.pool.empty() ? "" : " as pool " + spec.pool),
      records, std::move(after), loss);
  Queues queues(draft, spec, supply);
  const std::string stranded =
      spec.provisioning.provisioner == Provisioner::gcluster || spec.is_leaving
          ? ""
          : loss_of_quota(spec, draft.contents, queues.chips());
  return share_out(draft,
                   {.cluster = spec.name,
                    .teams = queueing::Team::among(draft.contents.objects),
                    .objects = queues.objects()},
                   "Set up the queue for " + count_of(queues.chips(), spec.device.chip_noun()),
                   std::move(after), stranded);
}

plan::StepIds add_departure(Draft& draft, const Spec& spec, plan::StepIds after) {
  access::Records records = access::Records::among(draft.contents.objects, spec.name);
  const PoolObjects own{access::find_pool(records.added, spec.pool, spec.name),
                        draft.contents.kueue};
  std::erase_if(records.added, [&](const access::Pool& pool) { return pool.name == spec.pool; });

  Json queue = own.object("ClusterQueue", spec.queue.cluster_queue);
  const Json live = queue["spec"] = at(draft.contents.find(queue), "/spec");
  queue["spec"]["resourceGroups"] =
      queueing::without_flavor(at(live, "/resourceGroups"), spec.pool);
  Json checks = checks_of(live);
  drop_check(checks, kube::name_of(own.admission_check()));
  set_checks(queue["spec"], std::move(checks), live, own.api, records.added);
  after = share_out(draft,
                    {.cluster = spec.name,
                     .teams = queueing::Team::among(draft.contents.objects),
                     .objects = std::vector<Json>(1, queue)},
                    fmt::format("Take pool {} out of the queues", spec.pool), std::move(after),
                    loss_of_pool(spec, draft.contents));

  std::vector<Json> objects = own.supports();
  objects.push_back(own.flavor(spec.pool));
  after = {draft.plan.add({.title = "Delete the flavor " + spec.pool,
                           .action = kube::remove_objects(draft.context, objects),
                           .effect = plan::Effect::destroy,
                           .after = std::move(after)})};
  if (records.stop_of(spec.pool)) {
    records.set_stop(spec.pool, std::nullopt);
    after = draft.ensure(
        "Forget that it was stopped",
        std::vector<Json>(1, draft.replacing(records.objects(spec.name).back(), "/data")),
        std::move(after));
  }
  // Last, so that the pool can be named for as long as any of it is left.
  return draft.ensure(
      "Forget pool " + spec.pool,
      std::vector<Json>(1, draft.replacing(records.pools_object(spec.name), "/data")),
      std::move(after));
}

}  // namespace xpk::cluster
