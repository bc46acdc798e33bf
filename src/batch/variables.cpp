#include "xpk/batch/variables.hpp"

#include <fmt/format.h>

#include "xpk/batch/names.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::batch {
namespace {

using Assignments = std::vector<std::pair<std::string_view, std::string>>;

/// The ids as runs of equal steps, each "FIRST COUNT STEP".
Strings runs_of(std::span<const int> ids) {
  Strings words;
  while (!ids.empty()) {
    const int step = ids.size() > 1 ? ids[1] - ids[0] : 1;
    std::size_t count = 1;
    while (count < ids.size() && ids[count] - ids[count - 1] == step) ++count;
    append(words, {std::to_string(ids[0]), std::to_string(count), std::to_string(step)});
    ids = ids.subspan(count);
  }
  return words;
}

/// The distance between the ids if it is always the same, else 1.
int step_of(std::span<const int> ids) {
  const int step = ids.size() > 1 ? ids[1] - ids[0] : 1;
  const auto differs = [&](int id, int next) { return next - id != step; };
  return std::ranges::adjacent_find(ids, differs) == ids.end() ? step : 1;
}

/// In whole units, rounded up, because scripts calculate with them. Empty for zero.
std::string in_units(std::int64_t amount, std::int64_t unit = 1) {
  return amount == 0 ? "" : std::to_string((amount + unit - 1) / unit);
}

Assignments resource_variables(const Spec& spec, int gpus) {
  const Demand& demand = spec.demand;
  const std::int64_t tasks = spec.layout.tasks_per_pod;
  const auto megabytes_of = [&](std::string_view option) {
    return in_units(demand.memory_option == option ? demand.given_kib : 0, 1024);
  };
  // Slurm gives a task one CPU unless it asks for more.
  const std::string pod_cpus =
      in_units((demand.millicpus == 0 ? 1000 : demand.millicpus) * tasks, 1000);
  const bool has_both = gpus > 0 && demand.millicpus > 0;
  return {
      {"SLURM_CPUS_PER_TASK", in_units(demand.millicpus, 1000)},
      {"SLURM_CPUS_ON_NODE", pod_cpus},
      {"SLURM_JOB_CPUS_PER_NODE", pod_cpus},
      {"SLURM_CPUS_PER_GPU", has_both ? std::to_string(demand.millicpus / 1000 / gpus) : ""},
      {"SLURM_MEM_PER_CPU", megabytes_of("mem-per-cpu")},
      {"SLURM_MEM_PER_GPU", megabytes_of("mem-per-gpu")},
      {"SLURM_MEM_PER_NODE",
       in_units(demand.memory_option == "mem" ? demand.given_kib : demand.memory_kib * tasks,
                1024)},
      {"SLURM_GPUS", in_units(gpus * tasks)},
      {"SLURM_GPUS_ON_NODE", in_units(gpus * tasks)},
      {"SLURM_GPUS_PER_NODE", in_units(gpus * tasks)},
      {"SLURM_GPUS_PER_TASK", in_units(gpus)},
  };
}

Assignments job_variables(const Spec& spec) {
  const Layout& layout = spec.layout;
  Strings hosts;
  for (int pod = 0; pod < layout.pods_at_once; ++pod) {
    hosts.push_back(fmt::format("{0}-{1}.{0}", spec.name, pod));
  }
  const std::string tasks = std::to_string(layout.tasks_per_pod);
  const std::string ntasks = std::to_string(layout.slurm_ntasks());
  const std::string task_name = fmt::format("{}_{}", spec.queue.space, profile);
  const auto& [user, time] = spec.submitter;
  const auto in_an_array = [&](int number) {
    return layout.is_array ? std::to_string(number) : "";
  };
  return {
      {"SLURM_JOB_NAME", spec.title},
      {"SLURM_ARRAY_TASK_COUNT", in_an_array(layout.tasks())},
      {"SLURM_ARRAY_TASK_MIN", in_an_array(layout.ids.front())},
      {"SLURM_ARRAY_TASK_MAX", in_an_array(layout.ids.back())},
      {"SLURM_ARRAY_TASK_STEP", in_an_array(step_of(layout.ids))},
      {"SLURM_NTASKS", ntasks},
      {"SLURM_NPROCS", ntasks},
      {"SLURM_NTASKS_PER_NODE", tasks},
      {"SLURM_TASKS_PER_NODE", tasks},
      {"SLURM_NNODES", std::to_string(layout.pods_at_once)},
      {"SLURM_JOB_NUM_NODES", std::to_string(layout.pods_at_once)},
      {"SLURM_JOB_NODELIST", join(hosts, ",")},
      {"SLURM_JOB_FIRST_NODE", hosts.front()},
      {"SLURM_SUBMIT_DIR", scripts_folder},
      {"USER_ID", user},
      {"TIMESTAMP", time},
      {"PROFILE", task_name},
      {"TASK_NAME", task_name},
      {"TASK_ID", fmt::format("{}_{}_{}", user, time, task_name)},
  };
}

}  // namespace

std::string variables_file(const Spec& spec, int gpus) {
  std::string text;
  for (const Assignments& group : {job_variables(spec), resource_variables(spec, gpus)}) {
    for (const auto& [name, value] : group) {
      if (!value.empty() || !name.starts_with("SLURM_"))
        text += fmt::format("export {}={}\n", name, shell_quote(value));
    }
  }
  const Files& files = spec.files;
  const auto yes_if = [](bool holds) { return holds ? "yes" : "''"; };
  const Assignments settings = {
      {"runs", "(" + join(runs_of(spec.layout.ids), " ") + ")"},
      {"tasks", std::to_string(spec.layout.tasks())},
      {"is_array", yes_if(spec.layout.is_array)},
      {"interpreter", "(" + shell_join(spec.script.interpreter) + ")"},
      {"arguments", "(" + shell_join(spec.arguments) + ")"},
      {"start_folder", shell_quote(spec.start_folder)},
      {"input", shell_quote(files.input)},
      {"output", shell_quote(files.output)},
      {"error", shell_quote(files.error)},
      {"appends_output", yes_if(files.appends_output)},
      {"appends_error", yes_if(files.appends_error)},
  };
  for (const auto& [name, value] : settings) text += fmt::format("xpk_{}={}\n", name, value);
  return text;
}

}  // namespace xpk::batch
