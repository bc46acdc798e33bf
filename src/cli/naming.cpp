#include "xpk/cli/naming.hpp"

#include <cctype>

#include "xpk/base/checks.hpp"

namespace xpk::cli {
namespace {

/// The cluster's name in a context that gcloud wrote, else the context's own, fit for a ConfigMap.
std::string cluster_of_context(const std::string& context) {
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

access::Target Naming::target(const TargetOptions& options) const {
  Value cluster = {"--cluster", std::string(trim(options.cluster))};
  if (!options.context.empty() && cluster.text.empty()) {
    return {.cluster = cluster_of_context(options.context), .context = options.context};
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
  return {.cluster = cluster.text, .context = options.context};
}

}  // namespace xpk::cli
