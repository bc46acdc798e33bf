#include <fmt/format.h>

#include "xpk/batch/names.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/flow/history.hpp"
#include "xpk/storage/record.hpp"

namespace xpk::commands {
namespace {

/// There are thousands, so while several families fit, they stand for theirs.
Strings device_names(std::string_view start) {
  const std::string typed = lower(start);
  Strings stems;
  for (const std::string& family : hardware::family_names(/*with_other_names=*/true)) {
    const std::string stem = family + "-";
    if (stem.starts_with(typed) || typed.starts_with(stem)) stems.push_back(stem);
  }
  if (stems.size() != 1) return stems;
  const std::string family = stems.front().substr(0, stems.front().size() - 1);
  Strings names;
  for (const hardware::Device& device : hardware::devices_of(family)) {
    // Of the names by topology, only those that have been started.
    const std::string name = family + device.name.substr(device.family.size());
    if (device.kind != hardware::Kind::tpu || device.name == device.device_type ||
        typed.size() > stems.front().size())
      names.push_back(name);
  }
  return names;
}

/// The rest of those names that have the prefix.
Strings after_prefix(const Strings& names, std::string_view prefix) {
  Strings rests;
  for (const std::string& name : names) {
    if (name.starts_with(prefix)) rests.push_back(name.substr(prefix.size()));
  }
  return rests;
}

/// The names of a cluster's objects, and of the sweeps in their labels if those are shown.
/// None unless it answers before the user would give up.
Strings names_of(const Strings& selection, const backend::Chooser& chooser, Session& session) {
  constexpr std::chrono::seconds patience{2};
  const std::optional<kube::Context> cluster = chooser.known_context();
  if (!cluster) return {};
  Strings arguments = {"get", "--no-headers", "--namespace=" + chooser.choose()->target().space};
  append(arguments, selection);
  // Not through the executor, which would retry, keep a log and show progress.
  const auto runner = process::make_system_runner(session.run().programs_environment());
  runner->start({.argv = kube::kubectl(*cluster, arguments).argv, .time_limit = patience});
  const auto finished = runner->wait(runner->now() + patience);
  runner->stop_all();
  Strings names;
  if (!finished || !finished->result.succeeded()) return names;
  const std::string sweep_mark = fmt::format("{}=", kube::label::sweep);
  for (const std::string_view row : lines(finished->result.out)) {
    names.emplace_back(split(row, ' ').front());
    const std::size_t label = row.find(sweep_mark);
    if (label == std::string_view::npos) continue;
    const std::string sweep(trim(split(row.substr(label + sweep_mark.size()), ',').front()));
    if (!has(names, sweep)) names.push_back(sweep);
  }
  return names;
}

/// Of the workloads that the cluster has or had. With no cluster, of all in the user's history.
Strings names_of_runs(const backend::Chooser& chooser, Session& session) {
  const history::Store history = flow::history_of(session.run());
  if (!chooser.has_a_cluster()) return history.names(std::nullopt);
  const std::optional<kube::Context> context = chooser.known_context();
  if (!context) return {};
  const std::string space = chooser.choose()->target().space;
  Strings names = names_of({kube::jobsets, "--show-labels"}, chooser, session);
  for (const std::string& name :
       history.names(history::Place{.cluster = "", .space = space, .context = *context})) {
    if (!has(names, name)) names.push_back(name);
  }
  return names;
}

}  // namespace

Strings values_for(const Flag& flag, std::string_view start, std::span<const argv::Setting> typed,
                   Session& session) {
  const std::string& kind = flag.placeholder;
  std::map<std::string, std::string> given;
  for (const argv::Setting& setting : typed) given[setting.flag->name] = setting.value;
  Choice choice{
      .project = given["--project"], .zone = given["--zone"], .is_kind = kind == "KIND_CLUSTER"};
  Flags naming;
  bind(naming, choice);
  if (kind != "TEAM")
    bind_team(naming, choice,
              kind == "STORAGE" ? Choice::Reach::team : Choice::Reach::any_namespace);
  if (kind != "TEAM") bind_namespace(naming, choice);
  for (const auto& [name, value] : given) {
    if (const Flag* same = naming.find(name))
      argv::store(naming, std::array{argv::Setting{same, value}});
  }
  const auto chooser = [&] {
    return backend::Chooser{session.problems(), choice, session.environment(),
                            session.config().values()};
  };
  const auto objects = [&](const Strings& selection) {
    return names_of(selection, chooser(), session);
  };
  if (kind == "DEVICE_TYPE") return device_names(start);
  if (kind == "CLUSTER" || kind == "KIND_CLUSTER") return chooser().known_clusters();
  if (kind == "WORKLOAD") return objects({kube::jobsets, "--show-labels"});
  if (kind == "RUN") return names_of_runs(chooser(), session);
  if (kind == "STORAGE") {
    if (chooser().choose()->target().space == kube::default_namespace)
      return objects({storage::records_resource});
    return after_prefix(objects({"configmaps"}), storage::config_map_prefix);
  }
  if (kind == "TEAM")
    return after_prefix(objects({fmt::format("clusterqueues.{}", kube::kueue_group),
                                 fmt::format("--selector={}", kube::label::team)}),
                        queueing::Team{.name = ""}.queue().cluster_queue);
  if (kind == "POOL") {
    Strings pools = objects({fmt::format("resourceflavors.{}", kube::kueue_group)});
    std::erase_if(pools, [](const std::string& name) { return !access::Pool::assumed(name); });
    return pools;
  }
  if (kind == "JOB")
    return objects(
        {"jobs.batch", fmt::format("--selector={}={}", kube::label::profile, batch::profile)});
  if (kind == "CONTEXT") {
    Strings names;
    for (const auto& [name, space] :
         kube::Kubeconfig::read(kube::kubeconfig_files(session.environment())).namespaces)
      names.push_back(name);
    return names;
  }
  if (!has(kind, '|')) return flag.choices.empty() ? flag.suggestions : flag.choices;
  const std::vector<std::string_view> words = split(kind, '|');
  return {words.begin(), words.end()};
}

}  // namespace xpk::commands
