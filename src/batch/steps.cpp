#include "steps.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"

namespace xpk::batch {
namespace {

/// What the text of a call of srun shows.
struct JobStep {
  std::int64_t nodes = 0;  ///< 0 unless it is given as a number.
  std::int64_t tasks = 0;
  std::int64_t tasks_per_node = 0;
  bool names_nodes = false;
  bool asks_for_a_name = false;  ///< Whether its command is `hostname`, which any task can answer.
  bool is_in_background = false;

  static JobStep parse(std::string_view text) {
    std::string line(text.substr(0, text.find(" #")));
    std::ranges::replace_if(line, [](char c) { return has(std::string_view("\t\n\\`"), c); }, ' ');
    std::erase_if(line, [](char c) { return c == '"' || c == '\''; });
    std::vector<std::string_view> words = split(line, ' ');
    std::erase(words, "");
    JobStep step{.is_in_background = std::ranges::any_of(words, [](std::string_view word) {
                   return word.ends_with('&') && !word.ends_with("&&");
                 })};
    words.resize(words.size() +
                 2);  // So that every option has a next word, and an empty one ends them.
    std::size_t index = 0;
    while (words[index].starts_with('-')) index += step.read_option(words[index], words[index + 1]);
    step.asks_for_a_name = split(split(words[index], ')').front(), '/').back() == "hostname";
    return step;
  }

  /// Gives the number of words that it takes.
  std::size_t read_option(std::string_view word, std::string_view next) {
    const bool is_long = word.starts_with("--");
    // Letters can be joined, and the first that is no switch takes the rest.
    const std::size_t start =
        is_long ? 2 : std::min(word.find_first_not_of("EHlOQsuvXZ", 1), word.size());
    const std::size_t end = std::min(is_long ? word.find('=') : start + 1, word.size());
    const std::string_view name = word.substr(start, end - start);
    const bool is_attached = end < word.size();
    const bool may_stand_alone = name.empty() || name == "I" || name == "k" || name == "K";
    if (!is_attached && (may_stand_alone || next.starts_with('-') || is_a_switch(word))) return 1;
    const std::string_view value = is_attached ? word.substr(end + (is_long ? 1 : 0)) : next;
    const std::int64_t number = parse_integer(value).value_or(0);
    if (name == "N" || name == "nodes") nodes = number;
    if (name == "n" || name == "ntasks") tasks = number;
    if (name == "ntasks-per-node") tasks_per_node = number;
    if (name == "w" || name == "nodelist") names_nodes = !contains(value, "NODELIST");
    return is_attached ? 1 : 2;
  }

  /// The script has the list of them, as patterns of a `case`.
  static bool is_a_switch(std::string_view word) {
    const std::string_view script = data::text("scripts/batch_srun.sh");
    return word.starts_with("--no-") ||
           std::ranges::any_of(lines(script), [&](std::string_view line) {
             return line.ends_with(") ;;") && has(split(split(line, ')').front(), ' '), word);
           });
  }
};

}  // namespace

void check_steps(Problems& problems, const Script& script, const Layout& layout) {
  if (!script.is_for_a_shell()) return;
  const int nodes = layout.is_array ? 1 : layout.pods_at_once;
  const int tasks = layout.is_array ? 1 : layout.tasks();
  const std::string of_the_total =
      layout.slurm_ntasks() < tasks
          ? fmt::format(
                " The job has {}, because its --ntasks counts those of each pod: add "
                "--ntasks-per-node to make it the total.",
                count_of(tasks, "task"))
          : "";
  const std::vector<Call> calls = calls_in(script.text);
  for (const Call& call : calls) {
    if (call.program != "srun") continue;
    const JobStep step = JobStep::parse(call.rest);
    const std::string place = fmt::format("{}:{}: srun", script.path, call.line);
    const bool is_for_all_tasks = step.tasks == 0 || step.tasks == tasks ||
                                  (layout.is_array && step.tasks == layout.slurm_ntasks());
    const bool is_for_some = (step.names_nodes && nodes > 1) ||
                             (step.nodes != 0 && step.nodes < nodes) || !is_for_all_tasks ||
                             (!layout.is_array && step.tasks_per_node != 0 &&
                              step.tasks_per_node < layout.tasks_per_pod);
    if (step.nodes > nodes || (!is_for_all_tasks && step.tasks > tasks)) {
      problems.add(fmt::format("{} asks for more than the job's {} and {}", place,
                               count_of(nodes, "node"), count_of(tasks, "task")),
                   "Give the job as many, with --nodes and --ntasks-per-node.");
    } else if (is_for_some && !step.asks_for_a_name && !step.is_in_background &&
               &call != &calls.back()) {
      problems.add(
          place + " is for some of the tasks, and the others cannot wait for it",
          "The whole script runs in each task. If they need neither its end nor its output, "
          "end the line with &. Else run it in a job of its own." +
              of_the_total);
    }
  }
}

}  // namespace xpk::batch
