#include "named.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/flow/history.hpp"

namespace xpk::commands {

std::optional<std::string> one_name(Problems& problems, const std::optional<std::string>& operand,
                                    const std::optional<std::string>& flag) {
  if (operand && flag && operand != flag)
    problems.add(fmt::format("two workloads are named, {} and {}", *operand, *flag), "Give one.");
  return operand ? operand : flag;
}

Choice cluster_of_last_run(Session& session, Choice typed, const std::string& name) {
  if (session.chooser(typed).has_a_cluster()) return typed;
  const std::optional<history::Entry> last = flow::last_run(session.run(), name);
  if (!last) return typed;
  const history::Place& place = last->place;
  CommonOptions& common = session.common();
  typed.cluster = place.cluster;
  if (!place.gke) typed.context = place.context.name;
  if (place.gke && common.project.empty()) common.project = place.gke->project;
  if (place.gke && common.zone.empty())
    common.zone = place.zone.empty() ? place.gke->location : place.zone;
  if (!typed.team && !typed.space) (place.team.empty() ? typed.space : typed.team) = place.space;

  // Few commands look in the history, so those that are suggested need the flags.
  Hints& hints = session.hints();
  hints.set("--cluster", typed.cluster);
  hints.set("--context", typed.context);
  hints.set("--project", common.project);
  hints.set("--zone", common.zone);
  hints.set("--team", typed.team.value_or(""));
  hints.set("--namespace", typed.space.value_or(""));
  return typed;
}

void NamedWorkload::bind(Flags& flags) {
  flags.section("Workload");
  flags.add(may_be_past ? "WORKLOAD RUN" : "WORKLOAD", operand, "The workload.");
  flags.add("--workload WORKLOAD", flag, "Another way to name it.");
  InNamespace::bind(flags);
  flags.section("Workload");
}

std::pair<flow::Backend&, monitor::Subject> NamedWorkload::begin(Session& session) const {
  Problems& problems = session.problems();
  const std::optional<std::string> name = one_name(problems, operand, flag);
  if (name) {
    check_name(problems, "the workload's name", *name);
  } else {
    problems.add("no workload is named", "Give its name. `xpk workload list` shows them.");
  }
  flow::Backend& backend =
      session.begin(may_be_past && name ? cluster_of_last_run(session, target, *name) : target);
  return {backend,
          {.link = backend.assumed_link(), .space = backend.target().space, .name = *name}};
}

}  // namespace xpk::commands
