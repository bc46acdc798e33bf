#include "xpk/cluster/gke/scaling.hpp"

#include <fmt/format.h>

#include "xpk/cluster/changes.hpp"
#include "xpk/gcloud/container.hpp"

namespace xpk::cluster {
namespace {

Strings autoscaler_flags(const Spec& spec) {
  return {"--enable-autoscaling", "--min-nodes=0",
          fmt::format("--max-nodes={}", spec.device.vms_per_slice), "--location-policy=ANY"};
}

}  // namespace

void check_scaling_is_possible(Problems& problems, const Spec& spec) {
  if (!spec.scales_to_zero) return;
  const auto refuse = [&](std::string_view other, std::string reason) {
    problems.add(fmt::format("--scale-to-zero does not work with {}", other), std::move(reason));
  };
  if (spec.slicing != access::Slicing::none)
    refuse("slicing",
           "Kueue then admits a job only to nodes that exist, so none would ever be asked for.");
  if (!spec.features.ray_version.empty()) refuse("Ray", "Its workers keep all nodes busy.");
  if (spec.scope == Scope::toolkit || spec.provisioning.provisioner == Provisioner::gcluster)
    refuse("Cluster Toolkit",
           "The pools are its blueprint's. `xpk cluster stop` releases their nodes.");
}

Strings scaling_flags(const Spec& spec) {
  // Only a full pool shows a failover that the zone has the chips.
  Strings flags = {
      fmt::format("--num-nodes={}", spec.is_searching() ? spec.device.vms_per_slice : 0)};
  append(flags, autoscaler_flags(spec));
  return flags;
}

bool stops_scaling(const gcloud::NodePool& pool, const Spec& spec) {
  return pool.autoscales && !spec.scales_to_zero && !spec.keeps.scaling;
}

plan::StepIds add_scaling(Draft& draft, const Spec& spec, const Cloud& cloud,
                          const PoolChanges& pools, const plan::StepIds& after) {
  if (spec.scope != Scope::whole || spec.is_flex() || spec.autoprovisioning) return {};
  const int vms = spec.device.vms_per_slice;
  plan::StepIds steps;
  for (const gcloud::NodePool& pool : pools.staying()) {
    const gcloud::ClusterRef& cluster = cloud.cluster.value().ref;
    plan::Chain updates{draft.plan, after};
    if (spec.scales_to_zero && (!pool.autoscales || pool.most_per_zone != vms)) {
      updates.add(
          fmt::format("Let node pool {} scale between 0 and {}", pool.name, count_of(vms, "VM")),
          gcloud::update_node_pool(cluster, pool.name, autoscaler_flags(spec)),
          plan::Effect::change);
    } else if (stops_scaling(pool, spec)) {
      // In this order, a run that is cut short leaves the sign that there is more to do.
      const std::string size = count_of(vms, "VM");
      updates.last = {
          draft.plan.add({.title = fmt::format("Fill node pool {} with {}", pool.name, size),
                          .action = gcloud::resize_node_pool(cluster, pool.name, vms),
                          .effect = plan::Effect::change,
                          .after = after,
                          .loss = pool.most_per_zone > vms
                                      ? loss_of_nodes(pool, "may shrink to " + size, draft.contents)
                                      : ""})};
      updates.add(fmt::format("Keep node pool {} at that size", pool.name),
                  gcloud::update_node_pool(cluster, pool.name, {"--no-enable-autoscaling"}),
                  plan::Effect::change);
    } else {
      continue;
    }
    append(steps, updates.last);
  }
  return steps;
}

}  // namespace xpk::cluster
