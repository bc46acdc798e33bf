#include "xpk/cluster/upgrade.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "xpk/base/version.hpp"
#include "xpk/cluster/changes.hpp"
#include "xpk/cluster/slices.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

plan::Plan plan_taint(std::string title, const kube::Context& context, Strings nodes,
                      const Strings& change) {
  if (nodes.empty()) return {};
  nodes.insert(nodes.begin(), {"taint", "nodes"});
  append(nodes, change);
  plan::Run run = kube::kubectl(context, nodes);
  run.tolerated = {plan::ErrorKind::not_found};
  return plan::Plan({{.title = std::move(title), .action = std::move(run)}});
}

}  // namespace

std::vector<gcloud::NodePool> outdated_pools(const gcloud::Cluster& cluster,
                                             const std::string& version) {
  std::vector<gcloud::NodePool> pools = cluster.pools;
  std::erase_if(pools, [&](const gcloud::NodePool& pool) {
    return pool.status == gcloud::status::stopping || !is_older(pool.version, version);
  });
  std::ranges::sort(pools, {},
                    [](const gcloud::NodePool& pool) { return natural_order(pool.name); });
  return pools;
}

plan::Plan plan_control_plane_upgrade(const gcloud::Cluster& cluster, const std::string& version) {
  if (cluster.master_version == version) return {};
  return plan::Plan({{.title = fmt::format("Upgrade the control plane from {} to {}",
                                           cluster.master_version, version),
                      .action = gcloud::upgrade_control_plane(cluster.ref, version),
                      .effect = plan::Effect::change}});
}

plan::Plan plan_pool_upgrade(const gcloud::ClusterRef& cluster, const gcloud::NodePool& pool,
                             const std::string& version, const std::set<std::string>& tenants) {
  plan::Plan plan({{.title = fmt::format("Upgrade node pool {} from {} to {}", pool.name,
                                         pool.version, version),
                    .action = gcloud::upgrade_node_pool(cluster, pool.name, version),
                    .effect = plan::Effect::change,
                    .loss = tenants.empty() ? ""
                                            : loss_of_nodes(pool, "gets new nodes",
                                                            {.tenants = {{pool.name, tenants}}})}});
  if (pool.has_accelerators && pool.reservation.empty())
    plan.note(
        "An upgrade makes a pool's VMs anew. Chips that are not reserved may not come back, so xpk "
        "stops at the first pool that fails.");
  return plan;
}

plan::Plan plan_hold(const kube::Context& context, std::span<const Node> nodes,
                     const std::string& pool) {
  Strings names;
  for (const Node& node : nodes) {
    // The controllers have to move among the nodes of the default pool.
    if (node.pool == pool && pool != kube::default_pool) names.push_back(node.name);
  }
  return plan_taint("Keep new pods off node pool " + pool, context, std::move(names),
                    {fmt::format("{}=true:NoSchedule", kube::upgrade_taint), "--overwrite"});
}

plan::Plan plan_end_of_holds(const kube::Context& context, std::span<const Node> nodes) {
  Strings names;
  for (const Node& node : nodes) {
    if (node.awaits_upgrade) names.push_back(node.name);
  }
  return plan_taint("Let pods onto the nodes again", context, std::move(names),
                    {fmt::format("{}-", kube::upgrade_taint)});
}

}  // namespace xpk::cluster
