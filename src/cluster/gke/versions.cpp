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

bool picks_its_version(const Spec& spec) {
  return !spec.gke_version.empty() || spec.features.diagnostics ||
         spec.provisioning.provisioner == Provisioner::gcluster;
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
  if (cloud.cluster_is_new && !cloud.versions) return cloud.cluster.value().master_version;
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

std::string upgrade_version(const gcloud::Cluster& cluster, const gcloud::ServerConfig& config,
                            const std::string& wanted) {
  const std::string& master = cluster.master_version;
  const auto minor_of = [](const std::string& version) {
    const std::optional<Version> parsed = Version::parse(version);
    if (!parsed || parsed->numbers.size() < 2) refuse_reply(version, "GKE", "with a version");
    return parsed->numbers[1];
  };
  Strings versions = find_channel(config, cluster.channel).versions;
  std::erase_if(versions, [&](const std::string& version) { return !is_older(master, version); });
  versions.push_back(master);

  const auto series = [&](std::int64_t step) {
    return fmt::format("{}.{}", split(master, '.').front(), minor_of(master) + step);
  };
  std::string version = newest_match(versions, wanted.empty() ? series(0) : wanted);
  if (version.empty()) {
    throw Error(Fault::failure,
                fmt::format("cluster {} cannot be upgraded to {}", cluster.ref.name, wanted),
                fmt::format("Its control plane has {}, and cannot go back. Pass one of {}.", master,
                            some_of(versions)));
  }
  if (minor_of(version) > minor_of(master) + 1) {
    throw Error(
        Fault::failure,
        fmt::format("cluster {} has {}, and GKE skips no minor version", cluster.ref.name, master),
        fmt::format("Pass --gke-version={} first.", series(1)));
  }
  return version;
}

void check_gke_version(Problems& problems, const std::string& text) {
  if (text.empty() || (Version::parse(text) && text[0] != 'v')) return;
  problems.add(fmt::format("--gke-version cannot be '{}'", text),
               "Give a version, such as 1.33.5-gke.1200000, or 1.33 for its newest patch.");
}

}  // namespace xpk::cluster
