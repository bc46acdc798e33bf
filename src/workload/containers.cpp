#include "xpk/workload/containers.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/hardware/gpu.hpp"

namespace xpk::workload {
namespace {

constexpr auto trace_folder = "/tmp/debugging";
constexpr auto signal_folder = "/shared-volume";

constexpr auto completion_index =
    "metadata.annotations['batch.kubernetes.io/job-completion-index']";
constexpr auto first_pod = "$(JOBSET_NAME)-$(REPLICATED_JOB_NAME)-0-0.$(JOBSET_NAME)";

Json from_field(const char* name, const std::string& path) {
  return {{"name", name}, {"valueFrom", {{"fieldRef", {{"fieldPath", path}}}}}};
}

/// What tells a pod who it is. These come first, so that all others can refer to them.
Json identity_variables(const Spec& spec) {
  Json list = Json::array({
      from_jobset_annotation("JOBSET_NAME", "jobset-name"),
      from_jobset_annotation("REPLICATED_JOB_NAME", "replicatedjob-name"),
  });
  if (spec.pathways) {
    list.push_back(from_jobset_label("PATHWAYS_HEAD", "coordinator"));
  } else if (spec.device.kind == hardware::Kind::gpu) {
    list.push_back(from_field("NODE_RANK", completion_index));
  } else if (spec.device.kind == hardware::Kind::cpu) {
    list.push_back(from_jobset_annotation("JOB_INDEX", "job-index"));
    list.push_back(from_field("JOB_COMPLETION_INDEX", completion_index));
  }
  return list;
}

/// What lets the processes of a workload find each other. TPU VMs are told by GKE.
Variables rendezvous_variables(const Spec& spec) {
  if (spec.pathways) {
    return {{"JAX_PLATFORMS", "proxy"},
            {"XCLOUD_ENVIRONMENT", "GCP"},
            {"JAX_BACKEND_TARGET", "grpc://$(PATHWAYS_HEAD):29000"}};
  }
  if (spec.device.kind == hardware::Kind::cpu) {
    return {{"PROCESSES_IN_JOB", std::to_string(spec.device.vms_per_slice)},
            {"JAX_PROCESS_COUNT", std::to_string(spec.vms())},
            {"JAX_COORDINATOR_ADDRESS", first_pod}};
  }
  if (spec.device.kind == hardware::Kind::tpu) return {};
  const std::string gpudirect = hardware::GpuFamily::of(spec.device).gpudirect;
  return {{"NNODES", std::to_string(spec.vms())},
          {"GPUS_PER_NODE", std::to_string(spec.device.chips_per_vm)},
          // Launch scripts expect this word where there is no GPUDirect.
          {"USE_GPUDIRECT", gpudirect.empty() ? "fastrak" : gpudirect},
          {"COMMAND", spec.command},
          {"JAX_COORDINATOR_PORT", "6002"},
          {"JAX_COORDINATOR_ADDRESS", first_pod}};
}

Variables default_variables(const Spec& spec) {
  Variables list = rendezvous_variables(spec);
  if (spec.debug.logs) append(list, debug_log_variables());
  if (!spec.debug.dump_url.empty()) list.push_back({"XLA_FLAGS", "--xla_dump_to=/tmp/xla_dump/"});
  return list;
}

Json from_secret(const SecretVariable& variable) {
  const Json source = {{"name", variable.secret}, {"key", variable.key}};
  return {{"name", variable.name}, {"valueFrom", {{"secretKeyRef", source}}}};
}

/// The user's variables replace ours of the same name. Those from Secrets come before the others,
/// which can then refer to them.
Json container_variables(const Spec& spec) {
  std::vector<Json> rest;
  std::ranges::transform(spec.secret_variables, std::back_inserter(rest), from_secret);
  std::ranges::transform(spec.variables, std::back_inserter(rest), literal);
  const auto name_in = [](const Json& entry) { return text_at(entry, "/name"); };
  Json list = identity_variables(spec);
  for (Json& entry : list) {
    const auto given = std::ranges::find(rest, name_in(entry), name_in);
    if (given == rest.end()) continue;
    entry = *given;
    rest.erase(given);
  }
  for (const Variable& variable : default_variables(spec)) {
    if (std::ranges::count(rest, variable.name, name_in) == 0) {
      list.push_back(literal(variable));
    }
  }
  for (Json& entry : rest) list.push_back(std::move(entry));
  return list;
}

/// Runs a script of data/scripts/. Users' text goes in its arguments, never into the script.
Json script_command(const char* shell, std::string_view script, const Strings& arguments) {
  Json command = Json::array({shell, "-c", escape_for_kubernetes(data::text(script)), "xpk"});
  for (const std::string& argument : arguments) command.push_back(escape_for_kubernetes(argument));
  return command;
}

Json mount(const std::string& volume, const std::string& path) {
  return {{"name", volume}, {"mountPath", path}};
}

Json stacktrace_sidecar() {
  Json traces = mount("tpu-stack-trace", trace_folder);
  traces["readOnly"] = true;
  return {
      {"name", "stacktrace-explorer"},
      {"image", data::json("pins.yaml").at("stacktrace_sidecar_image")},
      {"command", script_command("sh", "scripts/stacktraces.sh", {trace_folder, signal_folder})},
      {"volumeMounts", Json::array({traces, mount("shared-data", signal_folder)})},
  };
}

}  // namespace

Strings main_container_names(const Spec& spec) {
  if (spec.containers == 1) return {spec.container_name};
  Strings names;
  for (int number = 1; number <= spec.containers; ++number) {
    names.push_back(fmt::format("{}-{}", spec.container_name, number));
  }
  return names;
}

Json main_container(const Spec& spec) {
  Strings arguments = {spec.command, spec.debug.dump_url,
                       spec.debug.stacktrace_sidecar ? signal_folder : ""};
  if (spec.device.kind == hardware::Kind::gpu) {
    arguments.emplace_back("/usr/share/workload/workload_terminated");
  }
  if (!spec.requirements.empty()) {
    arguments.resize(4);
    append(arguments, {std::string(data::text("scripts/requirements.sh")), spec.requirements});
  }
  return {{"image", spec.image},
          {"command", script_command("bash", "scripts/wrapper.sh", arguments)},
          {"env", container_variables(spec)},
          {"securityContext", {{"privileged", true}}}};
}

Json containers_and_volumes(const Spec& spec) {
  Json main = main_container(spec);
  main["resources"]["limits"][spec.device.resource()] =
      spec.device.usable_per_vm() / spec.containers;
  if (spec.device.kind == hardware::Kind::gpu) main["imagePullPolicy"] = "Always";
  Json pod;
  for (const std::string& name : main_container_names(spec)) {
    main["name"] = name;
    pod["containers"].push_back(main);
  }
  if (!spec.device.has_gpudirect) {  // Else the family has its own.
    mount_everywhere(pod, {{"name", "dshm-2"}, {"emptyDir", {{"medium", "Memory"}}}}, "/dev/shm");
  }
  add_ramdisk(pod, spec);
  if (!spec.debug.stacktrace_sidecar) return pod;
  mount_everywhere(pod, {{"name", "tpu-stack-trace"}, {"emptyDir", Json::object()}}, trace_folder);
  mount_everywhere(pod, {{"name", "shared-data"}, {"emptyDir", Json::object()}}, signal_folder);
  pod["containers"].push_back(stacktrace_sidecar());
  return pod;
}

Json from_jobset_annotation(const char* name, std::string_view key) {
  return from_field(name, fmt::format("metadata.annotations['jobset.sigs.k8s.io/{}']", key));
}

Json from_jobset_label(const char* name, std::string_view key) {
  return from_field(name, fmt::format("metadata.labels['jobset.sigs.k8s.io/{}']", key));
}

Json literal(const Variable& variable) {
  return {{"name", variable.name},
          {"value", variable.is_verbatim ? replace_all(variable.value, "$", "$$")
                                         : escape_for_kubernetes(variable.value)}};
}

Variables debug_log_variables() {
  return {{"TPU_STDERR_LOG_LEVEL", "0"},
          {"TPU_MIN_LOG_LEVEL", "0"},
          {"TF_CPP_MIN_LOG_LEVEL", "0"},
          {"TPU_VMODULE", "real_program_continuator=1"}};
}

void mount_everywhere(Json& pod, const Json& volume, const std::string& path) {
  pod["volumes"].push_back(volume);
  for (Json& container : pod["containers"]) {
    container["volumeMounts"].push_back(mount(volume.at("name"), path));
  }
}

void add_ramdisk(Json& pod, const Spec& spec) {
  if (spec.ramdisk.directory.empty()) return;
  const std::string driver = fmt::format("{}-checkpoint.csi.storage.gke.io",
                                         spec.ramdisk.is_multi_tier ? "multitier" : "phase1");
  mount_everywhere(pod, {{"name", "cache"}, {"csi", {{"driver", driver}}}}, spec.ramdisk.directory);
}

}  // namespace xpk::workload
