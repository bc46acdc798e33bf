#include "xpk/batch/options.hpp"

#include <array>

#include <fmt/format.h>

namespace xpk::batch {

std::span<const Option> sbatch_options() {
  static constexpr auto options = std::to_array<Option>({
      {"array", 'a', "SBATCH_ARRAY_INX", "IDS",
       "The task ids, such as 0,6,16-32:4. With %3 at the end, 3 pods run at once."},
      {"nodes", 'N', "", "N", "How many pods run at once. Else 1."},
      {"ntasks", 'n', "", "N", "How many tasks each pod has, a container for each. Else 1."},
      {"ntasks-per-node", 0, "", "N", "The same. Beside it, --ntasks is the job's total."},
      {"cpus-per-task", 'c', "", "N", "The CPUs that a task asks for."},
      {"gpus-per-task", 0, "SBATCH_GPUS_PER_TASK", "[TYPE:]N",
       "The GPUs of a task. TYPE is a model, or a resource such as google.com/tpu."},
      {"gpus-per-node", 0, "SBATCH_GPUS_PER_NODE", "[TYPE:]N",
       "The GPUs of a pod, divided among its tasks. Else all that a VM has."},
      {"gres", 0, "SBATCH_GRES", "gpu[:TYPE][:N]", "The same."},
      {"gpus", 'G', "SBATCH_GPUS", "[TYPE:]N", "The GPUs of all the pods that run at once."},
      {"mem", 0, "SBATCH_MEM_PER_NODE", "SIZE",
       "The memory limit of a pod, divided among its tasks. Megabytes, or with K, M, G or T."},
      {"mem-per-task", 0, "", "SIZE", "The memory that a task asks for."},
      {"mem-per-cpu", 0, "SBATCH_MEM_PER_CPU", "SIZE", "The same, for each of its CPUs."},
      {"mem-per-gpu", 0, "SBATCH_MEM_PER_GPU", "SIZE", "The same, for each of its GPUs."},
      {"time", 't', "SBATCH_TIMELIMIT", "TIME",
       "The job's time limit: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. 0 is none."},
      {"dependency", 'd', "", "afterok:NAME",
       "Hold the job until these batch jobs, workloads or sweeps have succeeded. Colons join "
       "several."},
      {"job-name", 'J', "SBATCH_JOB_NAME", "NAME",
       "The value of %x and SLURM_JOB_NAME. Else the script's name."},
      {"chdir", 'D', "", "FOLDER", "Where in the container the script starts."},
      {"output", 'o', "SBATCH_OUTPUT", "PATTERN",
       "Copy the output to this file in the container, such as %x-%a.out."},
      {"error", 'e', "SBATCH_ERROR", "PATTERN",
       "Copy standard error to this file, and not to that of --output."},
      {"input", 'i', "SBATCH_INPUT", "PATTERN", "Read standard input from this file there."},
      {"open-mode", 0, "SBATCH_OPEN_MODE", "MODE",
       "append or truncate. Else only a file that tasks share is appended to."},
      {"partition", 'p', "SBATCH_PARTITION", "NAME",
       "Accepted. --team picks the queue, and --device-type the pool."},
      {"requeue", 0, "SBATCH_REQUEUE", "",
       "Start a pod again if it loses its node, which is the default."},
      {"no-requeue", 0, "SBATCH_NO_REQUEUE", "", "Count that as a failure."},
  });
  return options;
}

Choices::Choices(std::vector<Choice> directives, const Environment& environment,
                 const TypedOptions& typed)
    : choices_(std::move(directives)) {
  for (const Option& option : sbatch_options()) {
    const std::string variable(option.variable);
    if (const std::string value = environment.get(variable); !trim(value).empty()) {
      choices_.push_back({std::string(option.name), value, Choice::Source::environment, variable});
    }
  }
  for (const auto& [name, value] : typed) {
    if (value) choices_.push_back({name, *value, Choice::Source::command_line, "--" + name});
  }
}

const Choice* Choices::find(std::string_view option) const {
  const auto last = std::ranges::find(choices_.rbegin(), choices_.rend(), option, &Choice::option);
  return last == choices_.rend() ? nullptr : &*last;
}

std::vector<const Choice*> Choices::find_all(
    std::initializer_list<std::string_view> options) const {
  std::vector<const Choice*> found;
  for (const std::string_view option : options) {
    const Choice* choice = find(option);
    if (choice == nullptr) continue;
    std::erase_if(found, [&](const Choice* other) { return other->source < choice->source; });
    if (found.empty() || found.front()->source == choice->source) found.push_back(choice);
  }
  return found;
}

const Choice* Choices::find_one(Problems& problems,
                                std::initializer_list<std::string_view> options) const {
  const std::vector<const Choice*> found = find_all(options);
  if (found.size() > 1) {
    problems.add(fmt::format("{} and {} exclude each other", found[0]->origin, found[1]->origin),
                 "Keep one of them.");
  }
  return found.empty() ? nullptr : found.front();
}

}  // namespace xpk::batch
