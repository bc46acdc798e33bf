#include "steps.hpp"

#include <fmt/format.h>

namespace xpk::batch {
namespace {

/// What the text of a call of srun shows.
struct JobStep {
  std::int64_t nodes = 0;  ///< 0 unless it is given as a number.
  std::int64_t tasks = 0;
  bool names_nodes = false;
  bool asks_for_a_name = false;  ///< Whether its command is `hostname`, which any task can answer.
  bool is_in_background = false;

  static JobStep parse(std::string_view text) {
    std::string line(text.substr(0, text.find(" #")));
    std::ranges::replace_if(line, [](char c) { return has(std::string_view("\t\n\\"), c); }, ' ');
    std::erase_if(line, [](char c) { return c == '"' || c == '\''; });
    std::vector<std::string_view> words = split(line, ' ');
    std::erase(words, "");
    JobStep step{.is_in_background = trim(line).ends_with('&') && !trim(line).ends_with("&&")};
    for (std::size_t index = 0; index < words.size(); ++index) {
      const std::string_view word = words[index];
      step.asks_for_a_name = split(word, ')').front() == "hostname";
      // The command's own options follow it. An option's value follows one that has none attached.
      const std::string_view last = index == 0 ? "" : words[index - 1];
      const bool may_be_a_value = (last.starts_with("--") && !has(last, '=')) ||
                                  (last.starts_with('-') && last.size() == 2);
      if (step.asks_for_a_name || (!word.starts_with('-') && !may_be_a_value)) break;
      step.read_option(word, index + 1 < words.size() ? words[index + 1] : "");
    }
    return step;
  }

  void read_option(std::string_view word, std::string_view next) {
    const bool is_long = word.starts_with("--");
    const std::string_view name = word.substr(0, is_long ? word.find('=') : 2);
    const std::string_view value =
        name == word ? next : word.substr(name.size() + (is_long ? 1 : 0));
    if (name == "-N" || name == "--nodes") nodes = parse_integer(value).value_or(0);
    if (name == "-n" || name == "--ntasks") tasks = parse_integer(value).value_or(0);
    if (name == "-w" || name == "--nodelist") names_nodes = !contains(value, "NODELIST");
  }
};

}  // namespace

void check_steps(Problems& problems, const Script& script, const Layout& layout) {
  if (!script.is_for_a_shell()) return;
  const int nodes = layout.is_array ? 1 : layout.pods_at_once;
  const int tasks = layout.is_array ? 1 : layout.tasks();
  const std::vector<Call> calls = calls_in(script.text);
  for (const Call& call : calls) {
    if (call.program != "srun") continue;
    const JobStep step = JobStep::parse(call.rest);
    const std::string place = fmt::format("{}:{}: srun", script.path, call.line);
    const bool is_for_all_tasks =
        step.tasks == 0 || step.tasks == tasks || step.tasks == layout.slurm_ntasks();
    const bool is_for_some = (step.names_nodes && nodes > 1) ||
                             (step.nodes != 0 && step.nodes < nodes) || !is_for_all_tasks;
    if (step.nodes > nodes || (!is_for_all_tasks && step.tasks > tasks)) {
      problems.add(fmt::format("{} asks for more than the job's {} and {}", place,
                               count_of(nodes, "node"), count_of(tasks, "task")),
                   "Give the job as many, with --nodes and --ntasks-per-node.");
    } else if (is_for_some && !step.asks_for_a_name && !step.is_in_background &&
               &call != &calls.back()) {
      problems.add(
          place + " is for some of the tasks, and the others cannot wait for it",
          "The whole script runs in each task. If they need neither its end nor its output, "
          "end the line with &. Else run it in a job of its own.");
    }
  }
}

}  // namespace xpk::batch
