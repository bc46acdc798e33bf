#include "xpk/cluster/gke/versions.hpp"

#include <fmt/format.h>

#include "xpk/base/version.hpp"
#include "xpk/cluster/gke/arguments.hpp"

namespace xpk::cluster {
namespace {

std::string unchecked_version(const Spec& spec) {
  return spec.gke_version.empty() ? "<GKE_VERSION>" : spec.gke_version;
}

gcloud::Channel find_channel(const gcloud::ServerConfig& config, std::string_view name) {
  for (const auto& [key, channel] : config.channels) {
    if (lower(key) == lower(name)) return channel;
  }
  return {.versions = config.node_versions};
}

/// The newest of `versions` that is, or starts with, the user's. Any will do if there is none.
std::string newest_match(const Strings& versions, const std::string& wanted) {
  std::string newest;
  for (const std::string& version : versions) {
    const bool matches = wanted.empty() || version == wanted || version.starts_with(wanted + ".") ||
                         version.starts_with(wanted + "-");
    if (matches && (newest.empty() || is_older(newest, version))) newest = version;
  }
  return newest;
}

}  // namespace

std::string channel_of(const Spec& spec) {
  return lower(value_of(spec.cluster_arguments, "--release-channel")
                   .value_or(spec.gke_version.empty() ? "rapid" : "regular"));
}

std::string master_version(const Spec& spec, const Cloud& cloud) {
  if (!cloud.versions) return unchecked_version(spec);
  const gcloud::Channel channel = find_channel(*cloud.versions, channel_of(spec));
  if (spec.gke_version.empty() && !channel.default_version.empty()) return channel.default_version;
  std::string version = newest_match(channel.versions, spec.gke_version);
  if (!version.empty()) return version;
  throw Error(Fault::failure,
              fmt::format("GKE's {} channel has no version {} in {}", channel_of(spec),
                          spec.gke_version, cloud.place.region),
              fmt::format("It has {}.", some_of(channel.versions)));
}

std::string node_version(const Spec& spec, const Cloud& cloud) {
  if (!cloud.versions || !cloud.cluster) return unchecked_version(spec);
  const std::string& master = cloud.cluster->master_version;
  Strings versions = find_channel(*cloud.versions, cloud.cluster->channel).versions;
  std::erase_if(versions, [&](const std::string& version) { return is_older(master, version); });
  std::string version = newest_match(versions, spec.gke_version);
  if (!version.empty()) return version;
  if (spec.gke_version.empty() || !newest_match({master}, spec.gke_version).empty()) return master;
  throw Error(Fault::failure,
              fmt::format("new node pools of cluster {} cannot have version {}", spec.name,
                          spec.gke_version),
              fmt::format("Its control plane has {}. Leave --gke-version out{}.", master,
                          versions.empty() ? "" : ", or pass one of " + some_of(versions)));
}

}  // namespace xpk::cluster
