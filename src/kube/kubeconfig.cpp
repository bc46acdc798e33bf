#include "xpk/kube/kubeconfig.hpp"

#include "xpk/base/text.hpp"
#include "xpk/base/yaml.hpp"

namespace xpk::kube {

Kubeconfig Kubeconfig::read(const std::vector<Path>& files) {
  Kubeconfig merged;
  for (const Path& file : files) {
    if (!std::filesystem::exists(file)) continue;
    const Json config = parse_yaml(read_text_file(file), file.string());
    if (merged.current.empty()) merged.current = text_at(config, "/current-context");
    for (const Json& cluster : at(config, "/clusters")) {
      merged.servers.try_emplace(text_at(cluster, "/name"), text_at(cluster, "/cluster/server"));
    }
    for (const Json& context : at(config, "/contexts")) {
      merged.namespaces.try_emplace(text_at(context, "/name"),
                                    text_at(context, "/context/namespace"));
    }
  }
  return merged;
}

std::vector<Path> kubeconfig_files(const Environment& environment) {
  const std::string listed = environment.get("KUBECONFIG");
  std::vector<Path> files;
  for (const std::string_view file : split(listed, ':')) {
    if (!file.empty()) files.emplace_back(file);
  }
  if (files.empty()) files.push_back(environment.home() / ".kube/config");
  return files;
}

std::optional<std::string> plugin_limits_of_kuberc(const Environment& environment) {
  Path file = environment.get("KUBERC");
  if (file.empty()) file = Path(environment.get("HOME")) / ".kube/kuberc";
  std::error_code unreachable;
  if (file == "off" || !std::filesystem::is_regular_file(file, unreachable)) return std::nullopt;

  std::vector<Json> limits;
  for (Json& document : parse_yaml_stream(read_text_file(file), file.string())) {
    if (!document.contains("credentialPluginPolicy")) continue;
    document.erase("defaults");
    limits.push_back(std::move(document));
  }
  return limits.empty() ? std::nullopt : std::optional(to_yaml_stream(limits));
}

}  // namespace xpk::kube
