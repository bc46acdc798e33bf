#include "xpk/backend/choice.hpp"

#include <fmt/format.h>

#include "xpk/backend/kind/kind.hpp"
#include "xpk/backend/local/crds.hpp"
#include "xpk/backend/local/local.hpp"
#include "xpk/base/checks.hpp"

namespace xpk::backend {
namespace {

struct Value {
  std::string source;
  std::string text;
};

Value first_of(const Chooser& chooser, const Value& flag, const std::string& variable,
               const std::string& key) {
  const auto setting = chooser.settings.find(key);
  for (const Value& value :
       {flag, Value{variable, chooser.environment.get(variable)},
        Value{"the setting " + key, setting == chooser.settings.end() ? "" : setting->second}}) {
    if (!trim(value.text).empty()) return {value.source, std::string(trim(value.text))};
  }
  return {};
}

kube::Kubeconfig kubeconfig_of(const Chooser& chooser) {
  return kube::Kubeconfig::read(kube::kubeconfig_files(chooser.environment));
}

/// The cluster's name in a context that gcloud or xpk wrote, else the context's own, fit for a
/// ConfigMap.
std::string cluster_of_context(const std::string& context) {
  if (context.starts_with(local::context_prefix))
    return context.substr(local::context_prefix.size());
  std::string name = lower(context.starts_with("gke_") ? split(context, '_').back() : context);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return name;
}

std::string name_cluster(const Chooser& chooser) {
  const Choice& choice = chooser.choice;
  Value cluster = {"--cluster", std::string(trim(choice.cluster))};
  if (!choice.needs_a_cluster) return "";
  if (cluster.text.empty() && choice.is_kind && !choice.flag_only) {
    // A current context of another sort could be a real cluster, so it is never taken.
    const std::string current = kubeconfig_of(chooser).current;
    return current.starts_with(kind_prefix) ? current.substr(current.find('-') + 1)
                                            : default_kind_cluster;
  }
  if (cluster.text.empty() && !choice.context.empty()) return cluster_of_context(choice.context);
  if (!choice.flag_only) cluster = first_of(chooser, cluster, "XPK_CLUSTER", "cluster-name");
  if (cluster.text.empty()) {
    chooser.problems.add(
        "--cluster is required",
        choice.flag_only ? "To delete, xpk takes the cluster from the flag alone."
                         : "Pass it, or make one the default: xpk config set cluster-name NAME");
  } else {
    check_name(chooser.problems, cluster.source, cluster.text);
  }
  return cluster.text;
}

std::unique_ptr<flow::Backend> choose_local(const Chooser& chooser, const std::string& cluster) {
  const Choice& choice = chooser.choice;
  const std::string name = choice.is_local ? cluster : cluster_of_context(choice.context);
  const bool may_exist = !chooser.environment.get("HOME").empty() && is_dns_label(name);
  const local::Site site =
      choice.is_local || may_exist ? local::Site::named(chooser.environment, name) : local::Site();
  local::StartOptions options{.runs = choice.runs, .controllers = choice.controllers};
  if (choice.controllers && (trim(*choice.controllers).empty() || !is_text(*choice.controllers)))
    chooser.problems.add("--controllers needs a folder, or the word built-in");
  if (choice.crds) options.crds = local::check_crds(chooser.problems, *choice.crds);
  if (choice.port)
    options.port = check_number(chooser.problems, "--port", *choice.port, {1, UINT16_MAX});
  return std::make_unique<local::Local>(
      access::Target{
          .cluster = cluster,
          .context = choice.is_local ? site.context() : kube::Context{.name = choice.context},
          .abilities = site.abilities(may_exist && site.runs_pods())},
      site, std::move(options));
}

std::unique_ptr<flow::Backend> choose_kind(const Chooser& chooser) {
  const Choice& choice = chooser.choice;
  Problems& problems = chooser.problems;
  Strings kinds;
  if (choice.is_local) kinds.emplace_back("--local");
  if (!choice.context.empty()) kinds.emplace_back("--context");
  if (choice.is_kind) kinds.emplace_back("--kind-cluster");
  if (kinds.size() > 1)
    problems.add(fmt::format("{} and {} contradict each other", kinds.front(), kinds.back()),
                 "Pass only one of them.");
  if (!choice.is_local && (choice.crds || choice.port || choice.runs || choice.controllers)) {
    problems.add(
        choice.runs ? "--run needs --local" : "--controllers, --crds and --port need --local",
        "Without it, the cluster would be a real one.");
  }
  const std::string cluster = name_cluster(chooser);
  if (choice.is_kind) return std::make_unique<Kind>(cluster);
  if (choice.is_local || choice.context.starts_with(local::context_prefix))
    return choose_local(chooser, cluster);
  if (!choice.context.empty()) return std::make_unique<Context>(cluster, choice.context);
  std::string its_project = chooser.project();  // Its problem comes before that of the zone.
  auto gke = std::make_unique<Gke>(cluster, std::move(its_project), chooser.location(),
                                   choice.provisioning);
  gke->needs_a_zone = choice.needs_a_zone;
  return gke;
}

std::string namespace_of_context(const Chooser& chooser) {
  const Environment& environment = chooser.environment;
  if (chooser.choice.context.empty() || chooser.choice.reach != Choice::Reach::any_namespace ||
      (environment.get("HOME") + environment.get("KUBECONFIG")).empty())
    return "";
  return kubeconfig_of(chooser).namespaces[chooser.choice.context];
}

/// --namespace beats a team that only the environment or the settings name.
void aim(const Chooser& chooser, flow::Backend& backend) {
  const Choice& choice = chooser.choice;
  Value team = {"--team", std::string(trim(choice.team.value_or("")))};
  if (!choice.team && !choice.space) team = first_of(chooser, team, "XPK_TEAM", "team");
  if (choice.team || !team.text.empty()) {
    check_name(chooser.problems, team.source, team.text);
    if (choice.space && choice.space != team.text)
      chooser.problems.add("--team and --namespace contradict each other",
                           "A team's namespace has its name. Pass only one.");
    return backend.aim_at(team.text, team.text == kube::default_namespace ? "" : team.text);
  }
  const std::string space = choice.space ? *choice.space : namespace_of_context(chooser);
  if (choice.space && !is_dns_label(space))
    chooser.problems.add(
        fmt::format("--namespace cannot be '{}'", space),
        "A namespace has at most 63 lower-case letters, digits and inner hyphens.");
  if (!space.empty()) backend.aim_at(space, "");
}

/// Those that the kubeconfig has, in the project and the place if these are known.
std::vector<gcloud::ClusterRef> known_on_gke(const Chooser& chooser) {
  const std::string project = chooser.project();
  const std::string place = chooser.location();
  std::vector<gcloud::ClusterRef> clusters;
  for (const auto& [context, space] : kubeconfig_of(chooser).namespaces) {
    const std::vector<std::string_view> parts = split(context, '_');
    if (parts.size() != 4 || parts[0] != "gke" || (!project.empty() && parts[1] != project) ||
        (!place.empty() && !has(gcloud::Place::at(project, place).locations(), parts[2]))) {
      continue;
    }
    clusters.push_back({std::string(parts[1]), std::string(parts[2]), std::string(parts[3])});
  }
  return clusters;
}

}  // namespace

std::string Chooser::project() const {
  const Value project = first_of(*this, {"--project", choice.project}, "XPK_PROJECT", "project-id");
  if (!project.text.empty()) gcloud::check_project(problems, project.source, project.text);
  return project.text;
}

std::string Chooser::location() const {
  const Value zone = first_of(*this, {"--zone", choice.zone}, "XPK_ZONE", "zone");
  if (!zone.text.empty()) gcloud::check_location(problems, zone.source, zone.text);
  return zone.text;
}

std::unique_ptr<flow::Backend> Chooser::choose() const {
  std::unique_ptr<flow::Backend> backend = choose_kind(*this);
  if (choice.reach != Choice::Reach::cluster) aim(*this, *backend);
  return backend;
}

bool Chooser::has_a_cluster() const {
  return choice.is_local || choice.is_kind || !choice.context.empty() ||
         !first_of(*this, {"--cluster", choice.cluster}, "XPK_CLUSTER", "cluster-name")
              .text.empty();
}

Strings Chooser::known_clusters() const {
  Strings names;
  if (choice.is_local) {
    for (const local::Site& site : local::Site::all(environment)) names.push_back(site.name);
  } else if (choice.is_kind) {
    for (const auto& [context, space] : kubeconfig_of(*this).namespaces) {
      if (context.starts_with(kind_prefix)) names.push_back(context.substr(context.find('-') + 1));
    }
  } else {
    for (const gcloud::ClusterRef& cluster : known_on_gke(*this)) {
      if (!has(names, cluster.name)) names.push_back(cluster.name);
    }
  }
  return names;
}

std::optional<kube::Context> Chooser::known_context() const {
  const access::Target target = choose()->target();
  problems.raise(Fault::usage);
  if (!target.is_on_gke()) return target.context;
  std::vector<gcloud::ClusterRef> clusters = known_on_gke(*this);
  std::erase_if(clusters, [&](const auto& cluster) { return cluster.name != target.cluster; });
  if (clusters.size() != 1) return std::nullopt;
  return kube::Context{.name = clusters.front().context()};
}

}  // namespace xpk::backend
