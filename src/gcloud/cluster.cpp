#include "xpk/gcloud/cluster.hpp"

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

}  // namespace

NodePool NodePool::parse(const Json& reply) {
  return {
      .name = text_at(reply, "/name"),
      .status = text_at(reply, "/status"),
      .status_message = status_message_of(reply),
      .zones = strings_at(reply, "/locations"),
      .machine_type = text_at(reply, "/config/machineType"),
      .nodes_per_zone = static_cast<int>(number_at(reply, "/initialNodeCount")),
      .autoscales = flag_at(reply, "/autoscaling/enabled"),
      .topology = text_at(reply, "/placementPolicy/tpuTopology"),
      .policy = text_at(reply, "/placementPolicy/policyName"),
      .spot = flag_at(reply, "/config/spot"),
      .flex_start = flag_at(reply, "/config/flexStart"),
      .reservation = text_at(reply, "/config/reservationAffinity/values/0"),
  };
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
  };
  for (const Json& pool : at(reply, "/nodePools")) cluster.pools.push_back(NodePool::parse(pool));
  return cluster;
}

bool is_in_transition(std::string_view status) {
  return status == "PROVISIONING" || status == "STOPPING";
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
