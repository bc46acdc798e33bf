#include "xpk/cluster/kubernetes/queues.hpp"

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/base/version.hpp"
#include "xpk/cluster/features/pathways.hpp"
#include "xpk/cluster/kubernetes/flavors.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/quota.hpp"

namespace xpk::cluster {
namespace {

using access::Slicing;

constexpr auto provisioning_check = "dws-prov";
constexpr auto slice_check = "ss-kueue-operator";

/// Kueue's objects for one cluster.
class Queues {
 public:
  Queues(Draft& draft, const Spec& spec, const Supply& supply)
      : draft_(draft), spec_(spec), supply_(supply), api_(draft.contents.kueue) {}

  std::int64_t chips() const {
    if (supply_.autoprovisioning) return supply_.autoprovisioning->most;
    return supply_.vms * spec_.device.usable_per_vm();
  }

  /// Each comes after those that it names.
  std::vector<Json> objects() {
    require_same_slicing();
    require_same_placement();
    std::vector<Json> objects;
    if (!topology_name().empty()) objects.push_back(topology());
    objects.push_back(provisioning_config());
    if (const Json check = admission_check(); !check.is_null()) objects.push_back(check);
    if (supply_.has_pathways_pool) {
      objects.push_back(object("ResourceFlavor", pathways_flavor,
                               {{"nodeLabels", {{kube::label::node_pool, kube::pathways_pool}}}}));
    }
    append(objects, {flavor(), cluster_queue(), local_queue()});
    return objects;
  }

 private:
  Json object(const std::string& kind, const std::string& name, Json spec = Json::object()) const {
    Json result =
        kube::object(kind == "Topology" ? api_.topology_version : api_.version, kind, name);
    if (!spec.empty()) result["spec"] = std::move(spec);
    return result;
  }

  std::string topology_name() const {
    return supply_.has_topology_labels ? gpu_topology : access::topology_name(spec_.slicing);
  }

  /// What must agree before a workload starts. Null if nothing must.
  Json admission_check() const {
    if (spec_.is_super_slicing()) {
      return object("AdmissionCheck", slice_check,
                    {{"controllerName", "accelerator.gke.io/slice"}});
    }
    const auto capacity =
        spec_.capacity ? spec_.capacity
                       : access::Records::among(draft_.contents.objects, spec_.name).capacity();
    if (spec_.device.kind != hardware::Kind::gpu || !capacity ||
        capacity->kind != access::Capacity::Kind::flex_start) {
      return {};
    }
    const Json config = provisioning_config();
    return object("AdmissionCheck", provisioning_check,
                  {{"controllerName", "kueue.x-k8s.io/provisioning-request"},
                   {"parameters",
                    {{"apiGroup", kube::kueue_group},
                     {"kind", config.at("kind")},
                     {"name", kube::name_of(config)}}}});
  }

  Json topology() const {
    Strings labels;
    if (supply_.has_topology_labels) {
      for (const char* level : {"block", "subblock", "host"}) {
        labels.push_back(fmt::format("cloud.google.com/gce-topology-{}", level));
      }
    } else if (spec_.is_super_slicing()) {
      labels = {
          "cloud.google.com/gce-topology-block",
          fmt::format("cloud.google.com/gke-tpu-partition-{}-id", spec_.device.topology.text())};
    } else {
      std::ranges::transform(spec_.device.sub_slices, std::back_inserter(labels),
                             access::sub_slice_label);
    }
    labels.emplace_back(kube::label::host);
    Json levels;
    for (const std::string& label : labels) levels.push_back({{"nodeLabel", label}});
    return object("Topology", topology_name(), {{"levels", levels}});
  }

  Json flavor() const {
    Json spec = Json::object();
    const hardware::Device& device = spec_.device;
    // What an administrator has given it stays.
    if (const auto old = queued_flavor(spec_, draft_.contents); old && is_for(spec_, old->first)) {
      spec.merge_patch(at(draft_.contents.find(object("ResourceFlavor", old->first)), "/spec"));
      if (spec.is_null()) spec = Json::object();
      spec.erase("topologyName");
      if (spec.contains("nodeLabels")) spec["nodeLabels"].erase(kube::label::tpu_topology);
    }
    if (device.kind != hardware::Kind::cpu)
      spec["nodeLabels"][device.accelerator_label()] = device.accelerator;
    if (device.kind == hardware::Kind::tpu && !spec_.autoprovisioning &&
        !spec_.is_super_slicing()) {
      spec["nodeLabels"][kube::label::tpu_topology] = device.topology.text();
    }
    if (!topology_name().empty()) spec["topologyName"] = topology_name();
    const Json& live = draft_.contents.find(object("ResourceFlavor", flavor_));
    if (at(live, "/spec/nodeLabels").contains(kube::label::tpu_topology))
      spec["nodeLabels"].emplace(kube::label::tpu_topology, nullptr);
    return object("ResourceFlavor", flavor_, spec);
  }

  Json provisioning_config() const {
    Json spec = {{"provisioningClassName", "queued-provisioning.gke.io"},
                 {"managedResources", Json::array({spec_.device.resource()})}};
    spec["podSetUpdates"]["nodeSelector"][0] = {
        {"key", "autoscaling.gke.io/provisioning-request"},
        {"valueFromProvisioningClassDetail", "ResizeRequestName"}};
    return object("ProvisioningRequestConfig", "dws-config", spec);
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
    const bool is_old = api_.version.ends_with("v1beta1");
    const char* key = is_old ? "admissionChecks" : "admissionChecksStrategy";
    if (const std::string check = kube::name_of(admission_check()); check.empty()) {
      // With that check, nothing would be admitted to nodes that are there already.
      if (live.contains(key) && contains(live[key].dump(), provisioning_check)) spec[key] = nullptr;
    } else if (live.contains(key) && contains(live[key].dump(), check)) {
      spec[key] = live[key];
    } else if (is_old) {
      spec[key].push_back(check);
    } else {
      spec[key]["admissionChecks"][0]["name"] = check;
    }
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
    queueing::Quotas quotas = {{device.resource(), chips()}};
    if (spec_.cpu_limit && device.kind == hardware::Kind::cpu) {
      quotas[0].second =
          std::min<std::int64_t>(chips(), capped_cpus(spec_.vms() * device.chips_per_vm));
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
    const auto is_for_heads = [](const Json& group) {
      return text_at(group, "/flavors/0/name") == pathways_flavor;
    };
    if (!supply_.has_pathways_pool) {
      std::erase_if(groups.get_ref<Json::array_t&>(), is_for_heads);
      return queueing::with_quotas(std::move(groups), flavor_, main);
    }
    for (const auto& [resource, quota] : main) leave_to_heads(resource);
    groups = queueing::with_quotas(std::move(groups), flavor_, main);
    if (std::ranges::any_of(groups, is_for_heads)) return groups;
    for (const Json& group : groups) {
      for (const Json& resource : at(group, "/coveredResources")) leave_to_heads(resource);
    }
    groups.push_back(
        queueing::resource_group(pathways_flavor, {{"cpu", 480}, {"memory", "2000G"}}));
    return groups;
  }

  void leave_to_heads(const std::string& resource) const {
    if (resource != "cpu" && resource != "memory") return;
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
      const std::string name = access::topology_name(slicing);
      const Json& live = draft_.contents.find(object("Topology", name));
      if (live.is_null()) continue;
      const Json& live_flavor = draft_.contents.find(flavor());
      const bool flavor_is_frozen = !at(live_flavor, "/spec/topologyName").is_null();
      if (slicing == spec_.slicing &&
          kube::is_satisfied_by(at(topology(), "/spec"), at(live, "/spec")) &&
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
  access::KueueApi api_;
  std::string flavor_ = flavor_name(spec_, draft_.contents);
};

std::vector<Json> config_maps(const Draft& draft, const Spec& spec, const Supply& supply) {
  access::Records records = access::Records::among(draft.contents.objects, spec.name);
  if (const auto& chips = supply.autoprovisioning) {
    records.set_autoprovisioned(spec.device.accelerator, chips->least, chips->most);
  } else {
    records.set_devices(spec.device, supply.vms);
  }
  records.set_capacity(spec.capacity);
  if (spec.provisioning.provisioner == Provisioner::gcluster) records.name_toolkit();
  records.set_writer(xpk_version());
  std::vector<Json> objects = records.objects(spec.name);
  for (Json& object : objects) object = draft.replacing(object, "/data");
  return objects;
}

}  // namespace

plan::StepIds add_records(Draft& draft, const Spec& spec, const Supply& supply,
                          plan::StepIds after) {
  Queues queues(draft, spec, supply);
  const std::string hardware = supply.autoprovisioning
                                   ? "auto-provisioning of " + spec.device.accelerator
                                   : spec.device.amount(supply.vms);
  // Where xpk makes or deploys the pools, it has asked about those.
  const auto old = queued_flavor(spec, draft.contents);
  const std::string loss =
      spec.makes_pools() || spec.provisioning.provisioner == Provisioner::gcluster || !old ||
              is_for(spec, old->first)
          ? ""
          : fmt::format(
                "Cluster {} is set up for {}, and xpk keeps one kind of hardware in a cluster. "
                "Its quota goes, so no workload for it is admitted any more.",
                spec.name, old->second.device_type);
  const std::string stranded = spec.provisioning.provisioner == Provisioner::gcluster
                                   ? ""
                                   : loss_of_quota(spec, draft.contents, queues.chips());
  after =
      draft.ensure("Record " + hardware, config_maps(draft, spec, supply), std::move(after), loss);
  return draft.ensure("Set up the queue for " + count_of(queues.chips(), spec.device.chip_noun()),
                      queues.objects(), std::move(after), stranded);
}

}  // namespace xpk::cluster
