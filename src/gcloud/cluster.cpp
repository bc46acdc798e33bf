#include "xpk/gcloud/cluster.hpp"

#include <cctype>

#include "xpk/gcloud/call.hpp"

namespace xpk::gcloud {
namespace {

Strings strings_at(const Json& reply, std::string_view path) {
  Strings strings;
  for (const Json& item : at(reply, path)) strings.push_back(text_at(item, ""));
  return strings;
}

std::string status_message_of(const Json& reply) {
  const std::string condition = text_at(reply, "/conditions/0/message");
  return condition.empty() ? text_at(reply, "/statusMessage") : condition;
}

/// "gcsFuseCsiDriverConfig" is the add-on GcsFuseCsiDriver.
Strings enabled_addons(const Json& reply) {
  Strings addons;
  for (const auto& [key, config] : at(reply, "/addonsConfig").items()) {
    if (!flag_at(config, "/enabled")) continue;
    std::string& name = addons.emplace_back(key.substr(0, key.rfind("Config")));
    name[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[0])));
  }
  return addons;
}

std::multimap<std::string, std::string> settings_of(const Json& pool) {
  std::multimap<std::string, std::string> settings = {
      {"--service-account", text_at(pool, "/config/serviceAccount")},
      {"--disk-size", std::to_string(number_at(pool, "/config/diskSizeGb"))},
      {"--disk-type", text_at(pool, "/config/diskType")},
      {"--image-type", text_at(pool, "/config/imageType")},
      {"--boot-disk-kms-key", text_at(pool, "/config/bootDiskKmsKey")},
      {"--max-pods-per-node", std::to_string(number_at(pool, "/maxPodsConstraint/maxPodsPerNode"))},
      {"--tags", ""},
      {"--node-labels", ""}};
  for (const std::string& tag : strings_at(pool, "/config/tags")) settings.emplace("--tags", tag);
  for (const auto& [key, value] : at(pool, "/config/labels").items())
    settings.emplace("--node-labels", key + "=" + text_at(value, ""));
  return settings;
}

/// GKE keeps a pool that it cannot fill in PROVISIONING, and fills it some day. It has failed all
/// the same.
std::string status_of_pool(const Json& reply) {
  const std::string given = text_at(reply, "/status");
  return given == status::provisioning && tells_of_no_capacity(status_message_of(reply))
             ? status::error
             : given;
}

std::string end_of_exclusions(const Json& reply) {
  std::string last;
  for (const Json& window : at(reply, "/maintenancePolicy/window/maintenanceExclusions")) {
    const bool lasts =
        text_at(window, "/maintenanceExclusionOptions/endTimeBehavior") == "UNTIL_END_OF_SUPPORT";
    last = std::max(last, lasts ? "9999" : text_at(window, "/endTime"));
  }
  return last;
}

/// GKE has moved these settings, and a cluster may have them in either place.
void parse_network(const Json& reply, Cluster& cluster) {
  const Json& old = at(reply, "/privateClusterConfig");
  const Json& endpoints = at(reply, "/controlPlaneEndpointsConfig/ipEndpointsConfig");
  if (const std::string network = text_at(reply, "/networkConfig/network"); !network.empty()) {
    cluster.network = network;
  } else if (reply.contains("network")) {
    cluster.network = text_at(reply, "/network");
  }
  cluster.is_private = flag_at(old, "/enablePrivateNodes") ||
                       flag_at(reply, "/networkConfig/defaultEnablePrivateNodes");
  cluster.has_private_endpoint =
      flag_at(old, "/enablePrivateEndpoint") || at(endpoints, "/enablePublicEndpoint") == false;
  cluster.has_global_access =
      flag_at(old, "/masterGlobalAccessConfig/enabled") || flag_at(endpoints, "/globalAccess");
  const Json& networks = endpoints.contains("authorizedNetworksConfig")
                             ? endpoints["authorizedNetworksConfig"]
                             : at(reply, "/masterAuthorizedNetworksConfig");
  cluster.limits_networks = flag_at(networks, "/enabled");
  for (const Json& block : at(networks, "/cidrBlocks")) {
    cluster.authorized_networks.push_back(text_at(block, "/cidrBlock"));
  }
}

}  // namespace

NodePool NodePool::parse(const Json& reply) {
  Strings subnets;
  for (const Json& extra : at(reply, "/networkConfig/additionalNodeNetworkConfigs")) {
    subnets.push_back(text_at(extra, "/subnetwork"));
  }
  Strings groups;
  for (const std::string& url : strings_at(reply, "/instanceGroupUrls"))
    groups.emplace_back(split(url, '/').back());
  const std::string machine_type = text_at(reply, "/config/machineType");
  return {
      .name = text_at(reply, "/name"),
      .status = status_of_pool(reply),
      .status_message = status_message_of(reply),
      .zones = strings_at(reply, "/locations"),
      .machine_type = machine_type,
      .nodes_per_zone = static_cast<int>(number_at(reply, "/initialNodeCount")),
      .autoscales = flag_at(reply, "/autoscaling/enabled"),
      .most_per_zone = static_cast<int>(number_at(reply, "/autoscaling/maxNodeCount")),
      .instance_groups = std::move(groups),
      .has_accelerators = !at(reply, "/config/accelerators").empty() ||
                          contains(machine_type, "tpu") || machine_type.starts_with("ct"),
      .topology = text_at(reply, "/placementPolicy/tpuTopology"),
      .policy = text_at(reply, "/placementPolicy/policyName"),
      .spot = flag_at(reply, "/config/spot"),
      .flex_start = flag_at(reply, "/config/flexStart"),
      .reservation = text_at(reply, "/config/reservationAffinity/values/0"),
      .version = text_at(reply, "/version"),
      .is_autoprovisioned = flag_at(reply, "/autoscaling/autoprovisioned"),
      .has_identity = text_at(reply, "/config/workloadMetadataConfig/mode") == "GKE_METADATA",
      .is_compact = text_at(reply, "/placementPolicy/type") == "COMPACT",
      .extra_subnets = std::move(subnets),
      .lacks_exclusion = !at(reply, "/maintenancePolicy").contains("exclusionUntilEndOfSupport"),
      .settings = settings_of(reply),
  };
}

std::string NodePool::label(std::string_view key) const {
  const std::string start = std::string(key) + "=";
  for (const auto& [flag, value] : settings) {
    if (flag == "--node-labels" && value.starts_with(start)) return value.substr(start.size());
  }
  return "";
}

Cluster Cluster::parse(const std::string& project, const Json& reply) {
  const std::string channel = text_at(reply, "/releaseChannel/channel");
  Cluster cluster{
      .ref = {.project = project,
              .location = text_at(reply, "/location"),
              .name = text_at(reply, "/name")},
      .status = text_at(reply, "/status"),
      .status_message = status_message_of(reply),
      .master_version = text_at(reply, "/currentMasterVersion"),
      .channel = channel == "UNSPECIFIED" ? "" : channel,
      .has_dns_endpoint =
          flag_at(reply, "/controlPlaneEndpointsConfig/dnsEndpointConfig/allowExternalTraffic"),
      .node_count = static_cast<int>(number_at(reply, "/currentNodeCount")),
      .has_identity = !text_at(reply, "/workloadIdentityConfig/workloadPool").empty(),
      .addons = enabled_addons(reply),
      .has_legacy_lustre_port =
          flag_at(reply, "/addonsConfig/lustreCsiDriverConfig/enableLegacyLustrePort"),
      .has_slice_controller = flag_at(reply, "/addonsConfig/sliceControllerConfig/enabled"),
      .autoscaling = at(reply, "/autoscaling"),
      .excluded_until = end_of_exclusions(reply),
      .optimizes_utilization =
          text_at(reply, "/autoscaling/autoscalingProfile") == "OPTIMIZE_UTILIZATION",
      .has_diagnostics = flag_at(reply, "/managedMachineLearningDiagnosticsConfig/enabled"),
      .toolkit_deployment = text_at(reply, "/resourceLabels/ghpc_deployment"),
      .zones = strings_at(reply, "/locations"),
  };
  for (const auto& [key, value] : at(reply, "/resourceLabels").items())
    cluster.labels[key] = text_at(value, "");
  parse_network(reply, cluster);
  if (flag_at(reply, "/autoscaling/enableNodeAutoprovisioning")) {
    for (const Json& limit : at(reply, "/autoscaling/resourceLimits")) {
      cluster.autoprovisioning[text_at(limit, "/resourceType")] = {
          .least = number_at(limit, "/minimum"), .most = number_at(limit, "/maximum")};
    }
  }
  for (const Json& pool : at(reply, "/nodePools")) cluster.pools.push_back(NodePool::parse(pool));
  return cluster;
}

std::string Cluster::label(const std::string& key) const {
  const auto found = labels.find(key);
  return found == labels.end() ? "" : found->second;
}

std::string Cluster::moved_from(const Place& named) const {
  const std::string asked = label(asked_zone_label);
  if (region_of(asked) != named.region) return "";
  const bool has_left_the_region = region_of(ref.location) != named.region;
  for (const NodePool& pool : pools) {
    if (!pool.name.starts_with(ref.name + "-np-") || pool.zones.empty()) continue;
    return has_left_the_region || (named.zone == asked && pool.zones.front() != asked)
               ? pool.zones.front()
               : "";
  }
  return has_left_the_region && !zones.empty() ? zones.front() : "";
}

bool is_in_transition(std::string_view status) {
  return status == status::provisioning || status == status::stopping;
}

ServerConfig ServerConfig::parse(const Json& reply) {
  ServerConfig config{.node_versions = strings_at(reply, "/validNodeVersions")};
  for (const Json& channel : at(reply, "/channels")) {
    config.channels[text_at(channel, "/channel")] = {
        .default_version = text_at(channel, "/defaultVersion"),
        .versions = strings_at(channel, "/validVersions"),
    };
  }
  return config;
}

}  // namespace xpk::gcloud
