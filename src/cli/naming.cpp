#include "xpk/cli/naming.hpp"

#include <cctype>
#include <cstring>

#include "xpk/base/checks.hpp"
#include "xpk/kube/kubeconfig.hpp"
#include "xpk/local/kind_cluster.hpp"
#include "xpk/local/site.hpp"

namespace xpk::cli {
namespace {

/// The cluster's name in a context that gcloud or xpk wrote, else the context's own, fit for a
/// ConfigMap.
std::string cluster_of_context(const std::string& context) {
  if (context.starts_with(access::local_prefix))
    return context.substr(std::strlen(access::local_prefix));
  std::string name = lower(context.starts_with("gke_") ? split(context, '_').back() : context);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return name;
}

}  // namespace

Naming::Value Naming::first_of(const Value& flag, const std::string& variable,
                               const std::string& key) const {
  for (const Value& value : {flag, Value{variable, environment_.get(variable)},
                             Value{"the setting " + key, config_.find(key).value_or("")}}) {
    if (!trim(value.text).empty()) return {value.source, std::string(trim(value.text))};
  }
  return {};
}

std::string Naming::project() const {
  const Value project = first_of({"--project", common_.project}, "XPK_PROJECT", "project-id");
  if (!project.text.empty()) gcloud::check_project(problems_, project.source, project.text);
  return project.text;
}

std::string Naming::location() const {
  const Value zone = first_of({"--zone", common_.zone}, "XPK_ZONE", "zone");
  if (!zone.text.empty()) gcloud::check_location(problems_, zone.source, zone.text);
  return zone.text;
}

/// The variable and the setting name a cluster on GKE, so they do not count here.
access::Target Naming::kind_target(const TargetOptions& options) const {
  if (options.is_local || !options.context.empty()) {
    problems_.add(std::string(options.is_local ? "--local" : "--context") +
                      " and --kind-cluster contradict each other",
                  "Pass only one of them.");
  }
  std::string name(trim(options.cluster));
  if (!name.empty()) {
    check_name(problems_, "--cluster", name);
  } else if (options.flag_only) {
    problems_.add("--cluster is required", "To delete, xpk takes the cluster from the flag alone.");
  } else {
    // A current context of another sort could be a real cluster, so it is never taken.
    const std::string current =
        kube::Kubeconfig::read(kube::kubeconfig_files(environment_)).current;
    name = current.starts_with(local::kind_prefix) ? current.substr(std::strlen(local::kind_prefix))
                                                   : local::default_kind_cluster;
  }
  return {.cluster = name, .context = local::kind_prefix + name};
}

access::Target Naming::target(const TargetOptions& options) const {
  access::Target target = named_target(options);
  if (!target.is_local || environment_.get("HOME").empty()) return target;
  const std::string site = target.context.substr(std::strlen(access::local_prefix));
  if (is_dns_label(site))
    target.agent_folder = local::Site::named(environment_, site).link().agent_folder;
  return target;
}

access::Target Naming::named_target(const TargetOptions& options) const {
  if (options.is_kind) return kind_target(options);
  Value cluster = {"--cluster", std::string(trim(options.cluster))};
  const bool is_local_context = options.context.starts_with(access::local_prefix);
  if (options.is_local && !options.context.empty()) {
    problems_.add("--local and --context contradict each other", "Pass only one of them.");
  }
  if (!options.context.empty() && cluster.text.empty()) {
    return {.cluster = cluster_of_context(options.context),
            .context = options.context,
            .is_local = is_local_context};
  }
  if (!options.flag_only) cluster = first_of(cluster, "XPK_CLUSTER", "cluster-name");
  if (cluster.text.empty()) {
    problems_.add("--cluster is required",
                  options.flag_only
                      ? "To delete, xpk takes the cluster from the flag alone."
                      : "Pass it, or make one the default: xpk config set cluster-name NAME");
  } else {
    check_name(problems_, cluster.source, cluster.text);
  }
  if (!options.is_local)
    return {.cluster = cluster.text, .context = options.context, .is_local = is_local_context};
  const kube::Context context = local::Site::named(environment_, cluster.text).context();
  return {.cluster = cluster.text,
          .context = context.name,
          .is_local = true,
          .kubeconfig = context.kubeconfig};
}

}  // namespace xpk::cli
