#include "xpk/cluster/gke/autoprovisioning.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

using plan::Effect;

/// What the nodes that GKE makes are like, in the words of gcloud's file.
Json node_defaults(const gcloud::Cluster& cluster) {
  Json config = {
      {"management", {{"autoRepair", true}, {"autoUpgrade", true}}},
      {"scopes", Json::array({"https://www.googleapis.com/auth/devstorage.read_write"})}};
  const auto pool = std::ranges::find(cluster.pools, kube::default_pool, &gcloud::NodePool::name);
  if (pool != cluster.pools.end() && pool->settings.contains("--service-account")) {
    const std::string& account = pool->settings.find("--service-account")->second;
    if (has(account, '@')) config["serviceAccount"] = account;
  }
  const Json& live = at(cluster.autoscaling, "/autoprovisioningNodePoolDefaults");
  if (cluster.autoprovisioning.empty() && !has(text_at(live, "/serviceAccount"), '@'))
    return config;
  for (const char* key : {"serviceAccount", "minCpuPlatform", "bootDiskKmsKey", "diskSizeGb",
                          "diskType", "imageType", "shieldedInstanceConfig"}) {
    if (live.contains(key)) config[key] = live[key];
  }
  if (live.contains("oauthScopes")) config["scopes"] = live["oauthScopes"];
  if (live.contains("management")) {
    config["management"] = {{"autoRepair", flag_at(live, "/management/autoRepair")},
                            {"autoUpgrade", flag_at(live, "/management/autoUpgrade")}};
  }
  if (at(live, "/upgradeSettings").contains("maxSurge")) {
    config["upgradeSettings"] = {
        {"maxSurgeUpgrade", number_at(live, "/upgradeSettings/maxSurge")},
        {"maxUnavailableUpgrade", number_at(live, "/upgradeSettings/maxUnavailable")}};
  }
  return config;
}

/// The file replaces all the settings, so it repeats those that the cluster has.
Json autoprovisioning_config(const Spec& spec, const gcloud::ChipRange& chips, const Cloud& cloud) {
  const gcloud::Cluster& cluster = cloud.cluster.value();
  Json config = node_defaults(cluster);
  Json& zones = config["autoprovisioningLocations"] =
      at(cluster.autoscaling, "/autoprovisioningLocations");
  if (!has(zones, cloud.place.zone)) zones.push_back(cloud.place.zone);
  std::map<std::string, gcloud::ChipRange> limits = cluster.autoprovisioning;
  limits.insert({{"cpu", {1, 1'000'000}}, {"memory", {1, 10'000'000}}});
  limits[spec.device.accelerator] = chips;
  if (spec.is_leaving) limits.erase(spec.device.accelerator);
  for (const auto& [resource, range] : limits) {
    config["resourceLimits"].push_back(
        {{"resourceType", resource}, {"minimum", range.least}, {"maximum", range.most}});
  }
  return config;
}

}  // namespace

plan::StepIds add_autoprovisioning(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                                   const PoolChanges& pools, plan::StepIds after) {
  if (!cloud.cluster || !spec.autoprovisioning) return after;
  const gcloud::Cluster& cluster = *cloud.cluster;
  const gcloud::ChipRange& chips = *spec.autoprovisioning;
  const auto limit = cluster.autoprovisioning.find(spec.device.accelerator);
  plan::Chain updates{plan, std::move(after)};
  const bool has_limit = limit != cluster.autoprovisioning.end();
  if (spec.is_leaving && !has_limit) return updates.last;
  if (spec.is_leaving || !has_limit || limit->second != chips) {
    plan::Run run = gcloud::update_cluster(
        cluster.ref, {"--enable-autoprovisioning", "--autoprovisioning-config-file=-"});
    run.input = autoprovisioning_config(spec, chips, cloud).dump(2);
    updates.add(spec.is_leaving
                    ? "Stop GKE from provisioning " + spec.device.accelerator
                    : fmt::format("Let GKE provision {} to {} chips", chips.least, chips.most),
                std::move(run), Effect::change);
  }
  if (!cluster.optimizes_utilization) {
    updates.add("Make the autoscaler remove idle nodes soon",
                gcloud::update_cluster(cluster.ref, {"--autoscaling-profile=optimize-utilization"}),
                Effect::change);
  }

  Strings names = pools.added;
  for (const gcloud::NodePool& pool : pools.staying()) {
    if (!pool.is_autoprovisioned) names.push_back(pool.name);
  }
  plan::StepIds steps = updates.last;
  for (const std::string& name : names) {
    steps.push_back(plan.add({
        .title = "Hand node pool " + name + " to the autoscaler",
        .action = gcloud::update_node_pool(cluster.ref, name,
                                           {"--enable-autoprovisioning", "--enable-autoscaling"}),
        .effect = Effect::change,
        .after = updates.last,
    }));
  }
  return plan.gather("Wait for the autoscaler's pools", std::move(steps));
}

}  // namespace xpk::cluster
