#include <fmt/format.h>

#include "completion.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/cli/naming.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/local/kind_cluster.hpp"
#include "xpk/local/site.hpp"
#include "xpk/storage/record.hpp"

namespace xpk::cli {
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

/// The cluster that a half-typed command line is about, found without gcloud.
class Whereabouts {
 public:
  Whereabouts(std::span<const Setting> typed, Session& session)
      : typed_(typed), session_(session) {}

  Strings contexts() const {
    Strings names;
    for (const auto& [name, space] :
         kube::Kubeconfig::read(kube::kubeconfig_files(session_.environment())).namespaces)
      names.push_back(name);
    return names;
  }

  Strings clusters(bool of_kind) const {
    Strings names;
    if (value("--local") == "true") {
      for (const local::Site& site : local::Site::all(session_.environment()))
        names.push_back(site.name);
    } else if (of_kind || value("--kind-cluster") == "true") {
      for (const std::string& context : contexts()) {
        if (context.starts_with(local::kind_prefix))
          names.push_back(context.substr(context.find('-') + 1));
      }
    } else {
      for (const gcloud::ClusterRef& cluster : on_gke()) {
        if (!has(names, cluster.name)) names.push_back(cluster.name);
      }
    }
    return names;
  }

  /// The names of its objects. None unless it answers before the user would give up.
  Strings names_of(const Strings& selection) const {
    constexpr std::chrono::seconds patience{2};
    const std::optional<kube::Context> cluster = context();
    if (!cluster) return {};
    const std::string space = value("--namespace");
    Strings arguments = {"get", "--no-headers",
                         "--namespace=" + (space.empty() ? kube::default_namespace : space)};
    append(arguments, selection);
    // Not through the executor, which would retry, keep a log and show progress.
    const auto runner = process::make_system_runner(session_.programs_environment());
    runner->start({.argv = kube::kubectl(*cluster, arguments).argv, .time_limit = patience});
    const auto finished = runner->wait(runner->now() + patience);
    runner->stop_all();
    Strings names;
    if (!finished || !finished->result.succeeded()) return names;
    for (const std::string_view row : lines(finished->result.out))
      names.emplace_back(split(row, ' ').front());
    return names;
  }

 private:
  std::string value(std::string_view flag) const {
    std::string last;
    for (const Setting& setting : typed_) {
      if (setting.flag->name == flag) last = setting.value;
    }
    return last;
  }

  /// Those that the kubeconfig has, in the project and the place if these are known.
  std::vector<gcloud::ClusterRef> on_gke() const {
    Problems unused;
    const CommonOptions common{.project = value("--project"), .zone = value("--zone")};
    const Naming naming(common, session_.environment(), session_.config(), unused);
    const std::string project = naming.project();
    const std::string place = naming.location();
    std::vector<gcloud::ClusterRef> clusters;
    for (const std::string& context : contexts()) {
      const std::vector<std::string_view> parts = split(context, '_');
      if (parts.size() != 4 || parts[0] != "gke" || (!project.empty() && parts[1] != project) ||
          (!place.empty() && !has(gcloud::Place::at(project, place).locations(), parts[2]))) {
        continue;
      }
      clusters.push_back({std::string(parts[1]), std::string(parts[2]), std::string(parts[3])});
    }
    return clusters;
  }

  std::optional<kube::Context> context() const {
    Problems problems;
    const access::Target target =
        Naming(session_.common(), session_.environment(), session_.config(), problems)
            .target({.cluster = value("--cluster"),
                     .context = value("--context"),
                     .is_local = value("--local") == "true",
                     .is_kind = value("--kind-cluster") == "true"});
    problems.raise(Fault::usage);
    if (!target.context.empty()) return access::Link::assumed(target).context;
    std::vector<gcloud::ClusterRef> clusters = on_gke();
    std::erase_if(clusters, [&](const auto& cluster) { return cluster.name != target.cluster; });
    if (clusters.size() != 1) return std::nullopt;
    return kube::Context{.name = clusters.front().context()};
  }

  std::span<const Setting> typed_;
  Session& session_;
};

}  // namespace

Strings values_for(const Flag& flag, std::string_view start, std::span<const Setting> typed,
                   Session& session) {
  const std::string& kind = flag.placeholder;
  const Whereabouts whereabouts(typed, session);
  if (kind == "DEVICE_TYPE") return device_names(start);
  if (kind == "CLUSTER" || kind == "KIND_CLUSTER") return whereabouts.clusters(kind != "CLUSTER");
  if (kind == "CONTEXT") return whereabouts.contexts();
  if (kind == "WORKLOAD") return whereabouts.names_of({kube::jobsets});
  if (kind == "STORAGE") return whereabouts.names_of({storage::records_resource});
  if (kind == "JOB") {
    return whereabouts.names_of(
        {"jobs.batch", fmt::format("--selector={}={}", kube::label::profile, batch::profile)});
  }
  if (!has(kind, '|')) return flag.choices.empty() ? flag.suggestions : flag.choices;
  const std::vector<std::string_view> words = split(kind, '|');
  return {words.begin(), words.end()};
}

}  // namespace xpk::cli
