#include "xpk/cluster/gke/upgrades.hpp"

#include "xpk/base/data.hpp"
#include "xpk/base/time.hpp"
#include "xpk/gcloud/container.hpp"

namespace xpk::cluster {
namespace {

constexpr auto exclusion_flag = "--add-maintenance-exclusion-until-end-of-support";

/// Whether the user's gcloud takes that flag for `clusters` or for `node-pools`.
bool can_exclude(const Spec& spec, const char* noun) {
  static const Json releases = data::json("gcloud.yaml").at("first_release_with_exclusions");
  return spec.gcloud_version >= releases.at(noun).get<int>();
}

bool is_deployed(const Spec& spec) {
  return spec.provisioning.provisioner == Provisioner::gcluster;
}

bool has_accelerators_to_guard(const Spec& spec) {
  return (spec.scope == Scope::whole || is_deployed(spec)) &&
         spec.device.kind != hardware::Kind::cpu;
}

bool is_in_a_channel(const gcloud::Cluster& cluster) {
  return !cluster.channel.empty() && lower(cluster.channel) != "none";
}

Strings cluster_exclusion(const Spec& spec, WallTime now) {
  Strings flags = {"--add-maintenance-exclusion-scope=no_minor_or_node_upgrades"};
  if (can_exclude(spec, "clusters")) {
    append(flags, {"--add-maintenance-exclusion-name=xpk", exclusion_flag});
    return flags;
  }
  const std::string end = format_time(now + std::chrono::days(90));
  append(flags, {"--add-maintenance-exclusion-name=xpk-" + end.substr(0, end.find('T')),
                 "--add-maintenance-exclusion-end=" + end});
  return flags;
}

}  // namespace

Strings upgrade_flags(const Spec& spec, const gcloud::Cluster& cluster) {
  if (!has_accelerators_to_guard(spec)) return {};
  // GKE takes the one only outside a release channel, and the other only in one.
  if (!is_in_a_channel(cluster)) return {"--no-enable-autoupgrade"};
  return can_exclude(spec, "node-pools") ? Strings{exclusion_flag} : Strings();
}

plan::StepIds add_exclusions(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                             const PoolChanges& pools, plan::StepIds after) {
  if (!cloud.cluster || !has_accelerators_to_guard(spec) || !is_in_a_channel(*cloud.cluster))
    return after;
  const gcloud::Cluster& cluster = *cloud.cluster;
  plan::Chain steps{plan, std::move(after)};
  if (spec.autoprovisioning || is_deployed(spec) || !can_exclude(spec, "node-pools")) {
    const WallTime now = wall_time();
    if (cluster.excluded_until < format_time(now + std::chrono::days(30))) {
      steps.add("Keep GKE from upgrading the cluster's nodes",
                gcloud::update_cluster(cluster.ref, cluster_exclusion(spec, now)),
                plan::Effect::change);
    }
    return steps.last;
  }
  plan::StepIds updates = steps.last;
  for (const gcloud::NodePool& pool : pools.staying()) {
    if (!pool.lacks_exclusion) continue;
    updates.push_back(
        plan.add({.title = "Keep GKE from upgrading node pool " + pool.name,
                  .action = gcloud::update_node_pool(cluster.ref, pool.name, {exclusion_flag}),
                  .effect = plan::Effect::change,
                  .after = steps.last}));
  }
  return updates == steps.last ? updates
                               : plan.gather("Wait for those settings", std::move(updates));
}

}  // namespace xpk::cluster
