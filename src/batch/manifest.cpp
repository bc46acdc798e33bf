#include "xpk/batch/manifest.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/batch/variables.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/pod/template.hpp"

namespace xpk::batch {
namespace {

constexpr auto scripts_volume = "slurm-scripts";

std::string memory_text(std::int64_t kib) {
  constexpr std::int64_t step = 1024;
  if (kib % (step * step) == 0) return fmt::format("{}Gi", kib / step / step);
  return kib % step == 0 ? fmt::format("{}Mi", kib / step) : fmt::format("{}Ki", kib);
}

Json resources_of(const Demand& demand, const Accelerators& share) {
  Json resources = Json::object();
  if (const std::int64_t milli = demand.millicpus; milli > 0) {
    resources["requests"]["cpu"] =
        milli % 1000 == 0 ? std::to_string(milli / 1000) : fmt::format("{}m", milli);
  }
  if (demand.memory_kib > 0) {
    resources[demand.memory_option == "mem" ? "limits" : "requests"]["memory"] =
        memory_text(demand.memory_kib);
  }
  for (const auto& [resource, count] : share.counts)
    resources["limits"][resource] = std::to_string(count);
  return resources;
}

Json containers_of(const Spec& spec, const Accelerators& share) {
  Json container = {
      {"image", spec.surroundings.image},
      {"workingDir", spec.surroundings.directory},
      {"command", Json::array({"bash", fmt::format("{}/entrypoint.sh", scripts_folder)})},
      {"resources", resources_of(spec.demand, share)},
  };
  container["volumeMounts"][0] = {{"name", scripts_volume}, {"mountPath", scripts_folder}};
  container["env"][1] = {{"name", "XPK_POD_IP"},
                         {"valueFrom", {{"fieldRef", {{"fieldPath", "status.podIP"}}}}}};
  container["env"][2]["name"] = "XPK_JOB_UID";
  container["env"][2]["valueFrom"]["fieldRef"]["fieldPath"] =
      "metadata.labels['batch.kubernetes.io/controller-uid']";
  Json containers;
  for (const std::string& name : task_containers(spec.layout)) {
    container["name"] = name;
    container["env"][0] = {{"name", "JOB_CONTAINER_INDEX"},
                           {"value", std::to_string(containers.size())}};
    containers.push_back(container);
  }
  return containers;
}

Json volume_of(const std::string& name) {
  Json items;
  for (const std::string_view path :
       {"script", "entrypoint.sh", variables_key, "bin/srun", "bin/scontrol"}) {
    items.push_back({{"key", split(path, '/').back()}, {"path", path}});
  }
  return {{"name", scripts_volume},
          {"configMap", {{"name", name}, {"defaultMode", 0755}, {"items", std::move(items)}}}};
}

/// The smallest slice of one VM that auto-provisioning can make, with room for a pod's share.
std::optional<hardware::Device> provisioned_device(const Spec& spec, const Accelerators& share,
                                                   const access::Records& records) {
  std::optional<hardware::Device> smallest;
  if (share.counts.empty() || !records.resources) return smallest;
  for (const hardware::Device& device : hardware::all_devices()) {
    const auto asked = share.counts.find(device.resource());
    if (asked != share.counts.end() && records.autoprovisioned_chips(device.accelerator) &&
        device.vms_per_slice == 1 && device.chips() >= asked->second * spec.layout.tasks_per_pod &&
        (!smallest || device.chips() < smallest->chips()))
      smallest = device;
  }
  return smallest;
}

pod::Placement place(const Spec& spec, const Accelerators& share, const State& state) {
  pod::Placement placement{.gpu_setting = state.gpu_setting};
  std::map<std::string, int> tolerated = share.counts;
  tolerated.emplace(gpu_resource, 0);
  // Kueue sends a pod that it charges CPUs or memory to the nodes of the flavor that has those.
  const bool is_charged = spec.demand.millicpus > 0 || spec.demand.memory_kib > 0;
  const bool may_have_tpus = state.device ? state.device->kind == hardware::Kind::tpu
                                          : state.records.resources.has_value();
  if (is_charged && may_have_tpus) tolerated.emplace("google.com/tpu", 0);
  for (const auto& [resource, count] : tolerated) placement.tolerate(resource);
  placement.keep_to(state.pools);
  if (const auto& device = state.device) {
    placement.accept(state.records.capacity().value_or(access::Capacity()), device->kind);
    if (device->kind != hardware::Kind::cpu && !share.counts.contains(device->resource()))
      return placement;
    placement.select(*device);
    placement.gpus = device;
  } else if (const auto provisioned = provisioned_device(spec, share, state.records)) {
    placement.select(*provisioned);
    access::Capacity capacity = state.records.capacity().value_or(access::Capacity());
    if (!capacity.reservations.empty())
      capacity.reservations.resize(1);  // A pod can name only one.
    placement.provision_from(capacity, provisioned->kind);
  }
  return placement;
}

Json make_job(const Spec& spec, Json pod_template) {
  Json job = kube::object("batch/v1", "Job", spec.name, spec.queue.space);
  job["metadata"]["labels"] = {{kube::label::queue, spec.queue.name},
                               {kube::label::profile, profile},
                               {mode_label, "Slurm"}};
  if (spec.time_limit.count() > 0 && spec.layout.takes_turns())
    pod_template["spec"]["activeDeadlineSeconds"] = spec.time_limit.count();
  job["metadata"]["annotations"][script_annotation] = spec.script.path;
  job["spec"] = {{"completionMode", "Indexed"},
                 {"completions", spec.layout.pods()},
                 {"parallelism", spec.layout.pods_at_once},
                 {"template", std::move(pod_template)}};
  // No retries. The pods of an array fail one by one, and those of another job all together.
  job["spec"][spec.layout.is_array ? "backoffLimitPerIndex" : "backoffLimit"] = 0;
  if (spec.requeues) {
    Json& rule = job["spec"]["podFailurePolicy"]["rules"][0] = {{"action", "Ignore"}};
    rule["onPodConditions"][0] = {{"type", "DisruptionTarget"}, {"status", "True"}};
  }
  return job;
}

Json companion(const Spec& spec, const std::string& kind) {
  Json object = kube::object("v1", kind, spec.name, spec.queue.space);
  object["metadata"]["labels"] = {{kube::label::profile, profile}, {job_label, spec.name}};
  return object;
}

}  // namespace

Strings task_containers(const Layout& layout) {
  if (layout.tasks_per_pod == 1) return {task_container};
  Strings names;
  for (int index = 0; index < layout.tasks_per_pod; ++index) {
    names.push_back(fmt::format("{}-{}", task_container, index));
  }
  return names;
}

Objects make_objects(const Spec& spec, const Accelerators& share, const State& state,
                     std::span<const storage::Mount> mounts) {
  const pod::Placement placement = place(spec, share, state);
  Json pod = {{"containers", containers_of(spec, share)},
              {"volumes", Json::array({volume_of(spec.name)})},
              {"restartPolicy", "Never"},
              {"priorityClassName", spec.priority},
              {"subdomain", spec.name},
              {"dnsPolicy", "ClusterFirstWithHostNet"}};
  if (placement.gpus && state.needs.uses_account) pod["serviceAccountName"] = kube::service_account;
  Json pod_template =
      pod::make_template(std::move(pod), placement, mounts, task_containers(spec.layout));

  Objects objects{.job = make_job(spec, std::move(pod_template)),
                  .config_map = companion(spec, "ConfigMap"),
                  .service = companion(spec, "Service")};
  objects.config_map["data"] = {{"script", spec.script.text},
                                {variables_key, variables_file(spec, share.total())},
                                {"entrypoint.sh", data::text("scripts/batch_entrypoint.sh")},
                                {"srun", data::program("scripts/batch_srun.sh")},
                                {"scontrol", data::program("scripts/batch_scontrol.sh")}};
  objects.service["spec"] = {{"clusterIP", "None"},
                             {"publishNotReadyAddresses", true},
                             {"selector", {{"job-name", spec.name}}}};
  return objects;
}

}  // namespace xpk::batch
