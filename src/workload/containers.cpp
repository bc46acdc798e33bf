#include "xpk/workload/containers.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"

namespace xpk::workload {
namespace {

constexpr auto trace_folder = "/tmp/debugging";
constexpr auto signal_folder = "/shared-volume";

Json from_annotation(const char* name, std::string_view annotation) {
  const std::string path = fmt::format("metadata.annotations['{}']", annotation);
  return {{"name", name}, {"valueFrom", {{"fieldRef", {{"fieldPath", path}}}}}};
}

Json literal(const Variable& variable) {
  return {{"name", variable.name}, {"value", escape_for_kubernetes(variable.value)}};
}

/// What tells a pod who it is. These come first, so that all others can refer to them.
Json identity_variables(const Spec& spec) {
  Json list = Json::array({
      from_annotation("JOBSET_NAME", "jobset.sigs.k8s.io/jobset-name"),
      from_annotation("REPLICATED_JOB_NAME", "jobset.sigs.k8s.io/replicatedjob-name"),
  });
  if (spec.device.kind == hardware::Kind::cpu) {
    list.push_back(from_annotation("JOB_INDEX", "jobset.sigs.k8s.io/job-index"));
    list.push_back(
        from_annotation("JOB_COMPLETION_INDEX", "batch.kubernetes.io/job-completion-index"));
  }
  return list;
}

Variables default_variables(const Spec& spec) {
  Variables list;
  if (spec.device.kind == hardware::Kind::cpu) {
    list = {
        {"PROCESSES_IN_JOB", std::to_string(spec.device.vms_per_slice)},
        {"JAX_PROCESS_COUNT", std::to_string(spec.vms())},
        {"JAX_COORDINATOR_ADDRESS", "$(JOBSET_NAME)-$(REPLICATED_JOB_NAME)-0-0.$(JOBSET_NAME)"},
    };
  }
  if (spec.debug.logs) {
    append(list, Variables{{"TPU_STDERR_LOG_LEVEL", "0"},
                           {"TPU_MIN_LOG_LEVEL", "0"},
                           {"TF_CPP_MIN_LOG_LEVEL", "0"},
                           {"TPU_VMODULE", "real_program_continuator=1"}});
  }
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

int resource_limit(const Spec& spec) {
  const int chips = spec.device.chips_per_vm;
  // The node's own services need the rest of its CPUs.
  if (spec.device.kind == hardware::Kind::cpu) return std::max(1, chips * 95 / 100);
  return chips / spec.containers;
}

Json mount(const char* volume, const char* path) { return {{"name", volume}, {"mountPath", path}}; }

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

Json containers_and_volumes(const Spec& spec) {
  const bool has_sidecar = spec.debug.stacktrace_sidecar;
  Json volumes = Json::array({{{"name", "dshm-2"}, {"emptyDir", {{"medium", "Memory"}}}}});
  Json mounts = Json::array({mount("dshm-2", "/dev/shm")});
  if (has_sidecar) {
    for (const auto& [name, path] :
         {std::pair("tpu-stack-trace", trace_folder), std::pair("shared-data", signal_folder)}) {
      volumes.push_back({{"name", name}, {"emptyDir", Json::object()}});
      mounts.push_back(mount(name, path));
    }
  }
  Json main = {
      {"image", spec.image},
      {"command",
       script_command("bash", "scripts/wrapper.sh",
                      {spec.command, spec.debug.dump_url, has_sidecar ? signal_folder : ""})},
      {"env", container_variables(spec)},
      {"securityContext", {{"privileged", true}}},
      {"resources", {{"limits", {{spec.device.resource(), resource_limit(spec)}}}}},
      {"volumeMounts", std::move(mounts)},
  };
  Json containers = Json::array();
  for (const std::string& name : main_container_names(spec)) {
    main["name"] = name;
    containers.push_back(main);
  }
  if (has_sidecar) containers.push_back(stacktrace_sidecar());
  return {{"containers", std::move(containers)}, {"volumes", std::move(volumes)}};
}

}  // namespace xpk::workload
