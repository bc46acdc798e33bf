#include "xpk/batch/spec.hpp"

#include <numeric>
#include <ranges>

#include <fmt/format.h>

#include "steps.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/hardware/catalog.hpp"

namespace xpk::batch {
namespace {

void add_tasks_per_pod(Problems& problems, const Choices& choices, Layout& layout) {
  const std::vector<const Choice*> given = choices.find_all({"ntasks", "ntasks-per-node"});
  if (given.empty()) return;
  const int nodes = layout.pods_at_once;
  const Choice& per_pod = *given.back();
  const int count = check_number(problems, per_pod.origin, per_pod.value, {1, most_tasks_per_pod});
  // Beside --ntasks-per-node, --ntasks can only be Slurm's total.
  if (const Choice& total = *given.front();
      &total != &per_pod && parse_integer(trim(total.value)) != count * nodes) {
    problems.add(fmt::format("{} and {} disagree", total.origin, per_pod.origin),
                 fmt::format("{} of {} make {}. Leave --ntasks out, or correct --nodes.",
                             count_of(nodes, "node"), count_of(count, "task"), count * nodes));
  }
  layout.tasks_per_pod = count;
  layout.counts_all_tasks = per_pod.option == "ntasks-per-node";
  if (nodes > 1 && count > 1 && !layout.counts_all_tasks) {
    problems.note(
        fmt::format("{} counts the tasks of each pod here, and not of the whole job. "
                    "--ntasks-per-node says so plainly.",
                    per_pod.origin));
  }
}

Layout make_layout(Problems& problems, const Choices& choices) {
  Layout layout;
  const Choice* nodes = choices.find("nodes");
  const Choice* array = choices.find("array");
  if (nodes != nullptr) layout.pods_at_once = check_nodes(problems, *nodes);
  add_tasks_per_pod(problems, choices, layout);
  if (array == nullptr) {
    layout.ids.resize(static_cast<std::size_t>(layout.pods_at_once) * layout.tasks_per_pod);
    std::iota(layout.ids.begin(), layout.ids.end(), 0);
  } else {
    Array ids = check_array(problems, *array);
    layout.is_array = true;
    layout.ids = std::move(ids.ids);
    layout.pods_at_once = std::min(ids.at_once.value_or(layout.pods_at_once), layout.pods());
    if (layout.pods_at_once > most_pods_at_once) {
      refuse(problems, *array, fmt::format("At most {} pods can run at once.", most_pods_at_once));
    } else if (!ids.at_once && layout.pods_at_once == 1 && layout.pods() > 1) {
      problems.note("The array's pods run one at a time. End --array with %N to run N at once.");
    }
  }
  if (layout.tasks() > most_tasks) {
    refuse(problems, array == nullptr ? *nodes : *array,
           fmt::format("That makes {} tasks, and the limit is {}.", layout.tasks(), most_tasks));
  }
  return layout;
}

std::optional<Accelerators> accelerators_of_a_task(Problems& problems, const Choices& choices,
                                                   const Layout& layout) {
  std::optional<Accelerators> agreed;
  for (const Choice* choice :
       choices.find_all({"gpus-per-task", "gpus-per-node", "gres", "gpus"})) {
    Accelerators share = check_accelerators(problems, *choice);
    int tasks = choice->option == "gpus-per-task" ? 1 : layout.tasks_per_pod;
    if (choice->option == "gpus") tasks *= layout.pods_at_once;
    for (auto& [resource, count] : share.counts) {
      if (count % tasks != 0) {
        refuse(problems, *choice,
               fmt::format("Each task is a container with GPUs of its own. Give a multiple of {}.",
                           tasks));
      }
      count /= tasks;
    }
    if (agreed && agreed->counts != share.counts) {
      problems.add(fmt::format("{} and {} disagree", agreed->origin, share.origin),
                   "Keep one of them.");
    }
    if (!agreed || agreed->model.empty()) agreed = std::move(share);
  }
  return agreed;
}

void add_memory(Problems& problems, const Choice& choice, const Layout& layout, Demand& demand) {
  demand.memory_option = choice.option;
  demand.memory_kib = demand.given_kib = check_memory(problems, choice);
  if (choice.option == "mem") {
    demand.memory_kib = (demand.given_kib + layout.tasks_per_pod - 1) / layout.tasks_per_pod;
  } else if (choice.option == "mem-per-cpu") {
    if (demand.millicpus == 0) {
      problems.add(choice.origin + " needs --cpus-per-task", "Add it. Slurm's default is 1.");
    }
    constexpr std::int64_t milli = 1000;
    demand.memory_kib = demand.given_kib * (demand.millicpus / milli) +
                        demand.given_kib * (demand.millicpus % milli) / milli;
  } else if (choice.option == "mem-per-gpu") {
    if (!demand.accelerators || demand.accelerators->counts.empty()) {
      return problems.add(choice.origin + " needs --gpus-per-task", "Add it, or --gres.");
    }
    demand.memory_kib *= demand.accelerators->total();
  }
}

Demand make_demand(Problems& problems, const Choices& choices, const Layout& layout) {
  Demand demand{.accelerators = accelerators_of_a_task(problems, choices, layout)};
  if (const Choice* cpus = choices.find("cpus-per-task"))
    demand.millicpus = check_cpus(problems, *cpus);
  if (const Choice* memory =
          choices.find_one(problems, {"mem", "mem-per-task", "mem-per-cpu", "mem-per-gpu"})) {
    add_memory(problems, *memory, layout, demand);
  }
  return demand;
}

/// Empty if the option is not given.
std::string text_option(Problems& problems, const Choices& choices, std::string_view option) {
  const Choice* choice = choices.find(option);
  if (choice == nullptr) return "";
  if (choice->value.empty())
    problems.add(choice->origin + " is empty", "Give a value, or leave it out.");
  if (!is_text(choice->value)) problems.add(choice->origin + " is not UTF-8 text");
  return choice->value;
}

/// Of Slurm's kinds of dependency xpk has afterok, and it takes names where Slurm takes numbers.
Strings check_dependency(Problems& problems, const Choice& choice, bool is_lenient) {
  Strings names;
  for (const std::string_view term : split(choice.value, ',')) {
    const std::vector<std::string_view> words = split(term, ':');
    const bool has_numbers =
        std::ranges::any_of(words, [](auto word) { return parse_integer(trim(word)).has_value(); });
    if (lower(trim(words.front())) == "afterok" && words.size() > 1 && !has(term, '?') &&
        !has_numbers) {
      names.insert(names.end(), words.begin() + 1, words.end());
    } else if (is_lenient) {
      problems.note(
          fmt::format("{}: xpk does not support '{}'. It goes on without.", choice.origin, term));
    } else {
      refuse(problems, choice,
             "Give afterok:NAME, with the name of a batch job, a workload or a sweep.");
    }
  }
  return workload::check_after(problems, choice.origin, names, "");
}

/// Whether the pattern gives each task a file of its own.
bool names_the_task(std::string_view pattern, const Layout& layout) {
  if (has(pattern, '\\')) return false;
  const std::string plain = replace_all(pattern, "%%", "");
  return std::ranges::any_of(split(plain, '%') | std::views::drop(1), [&](std::string_view part) {
    const std::size_t letter = part.find_first_not_of("0123456789");
    return letter != std::string_view::npos &&
           has(std::string_view(layout.is_array ? "atjJ" : "at"), part[letter]);
  });
}

Files make_files(Problems& problems, const Choices& choices, const Layout& layout) {
  Files files{.input = text_option(problems, choices, "input"),
              .output = text_option(problems, choices, "output"),
              .error = text_option(problems, choices, "error")};
  if (files.output == "json" || files.output == "yaml") {
    problems.note("--output names a file here, as in Slurm. For a format, pass --output-format.");
  }
  const Choice* choice = choices.find("open-mode");
  const std::string mode = choice == nullptr ? "" : lower(trim(choice->value));
  if (choice != nullptr && mode != "append" && mode != "truncate") {
    refuse(problems, *choice, "Give append or truncate.");
  }
  // A task that truncated a shared file would wipe out what the others have written.
  const auto appends = [&](const std::string& pattern) {
    return mode == "append" ||
           (mode.empty() && layout.tasks() > 1 && !names_the_task(pattern, layout));
  };
  files.appends_output = appends(files.output);
  files.appends_error = appends(files.error);
  return files;
}

}  // namespace

std::string Layout::text() const {
  std::string text = fmt::format("{} in {}", count_of(tasks(), "task"), count_of(pods(), "pod"));
  if (tasks_per_pod > 1) text += fmt::format(" of {} containers", tasks_per_pod);
  if (pods_at_once < pods()) text += fmt::format(", {} at a time", count_of(pods_at_once, "pod"));
  return text;
}

Spec make_spec(Problems& problems, const Options& options, Script script,
               const Environment& environment, const ConfigValues& config) {
  TypedOptions typed = options.sbatch;
  for (const auto& [name, is_set] : options.sbatch_switches) {
    if (is_set) typed[name] = "";
  }
  const Choices choices(script.directives, environment, typed);
  Spec spec{.name = "",
            .title = text_option(problems, choices, "job-name"),
            .submitter = {},
            .script = std::move(script),
            .arguments = options.arguments,
            .surroundings = Surroundings::of_batch(problems, config, options.image),
            .start_folder = text_option(problems, choices, "chdir"),
            .queue = {.space = options.space},
            .layout = make_layout(problems, choices),
            .priority = options.priority};
  if (spec.title.empty()) spec.title = Path(spec.script.path).filename();
  if (!is_text(spec.script.path) || !std::ranges::all_of(spec.arguments, is_text)) {
    problems.add("the script's name or one of its arguments is not UTF-8 text");
  }
  check_steps(problems, spec.script, spec.layout);
  spec.files = make_files(problems, choices, spec.layout);
  spec.needs = storage::make_needs(problems, options.mounts, spec.queue.space);
  spec.needs.vms = spec.layout.pods_at_once;
  spec.needs.may_share_vms = true;
  spec.demand = make_demand(problems, choices, spec.layout);
  if (!options.device_type.empty())
    spec.device = hardware::check_device(problems, options.device_type);
  if (const Choice* time = choices.find("time")) spec.time_limit = check_time(problems, *time);
  if (const Choice* dependency = choices.find("dependency"))
    spec.gate.hold.after = check_dependency(problems, *dependency, options.ignores_unknown);
  const Choice* requeue = choices.find_one(problems, {"requeue", "no-requeue"});
  spec.requeues = requeue == nullptr || requeue->option == "requeue";
  if (const Choice* partition = choices.find("partition")) {
    problems.note(partition->origin +
                  " has no effect: --team picks the queue, and --device-type the hardware.");
  }
  return spec;
}

}  // namespace xpk::batch
