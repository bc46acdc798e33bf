#include "xpk/backend/local/inventory.hpp"

#include <fmt/format.h>

#include "xpk/backend/local/nodes.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/cluster/changes.hpp"
#include "xpk/cluster/kept.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/cluster/kubernetes/flavors.hpp"
#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/cluster/kubernetes/queues.hpp"
#include "xpk/cluster/kubernetes/shares.hpp"
#include "xpk/cluster/neighbours.hpp"
#include "xpk/flow/rehearsal.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::backend::local {
namespace {

cluster::PoolChanges compare(cluster::Spec spec, std::span<const gcloud::NodePool> pools,
                             const std::set<std::string>& busy = {}) {
  spec.capacity.reset();  // Virtual nodes have none.
  cluster::PoolChanges changes = cluster::compare_pools(
      spec, {.project = "", .zone = zone, .region = ""}, pools, /*was_moving=*/false, busy);
  // Virtual nodes cost nothing, so a pool that is too large is simply made anew.
  std::erase_if(changes.resized, [&](const gcloud::NodePool& pool) {
    if (pool.nodes() < spec.device.vms_per_slice) return false;
    changes.removed.push_back(
        {.pool = pool, .reason = "it is to have " + count_of(spec.device.vms_per_slice, "VM")});
    changes.added.push_back(pool.name);
    return true;
  });
  return changes;
}

plan::StepIds add_pool_removals(cluster::Draft& draft, const Inventory& inventory,
                                const plan::StepIds& after) {
  const cluster::PoolChanges& pools = inventory.pools;
  // Pods outlive their nodes for a while, and would be taken for those of new nodes of the same
  // names.
  std::map<std::string, std::set<std::string>> evicted;
  for (const auto& [pool, reason] : pools.removed) {
    if (inventory.runs_pods || !draft.contents.tenants.contains(pool.name)) continue;
    for (const std::string& tenant : draft.contents.tenants.at(pool.name)) {
      const std::vector<std::string_view> parts = split(tenant, '/');
      if (is_dns_label(parts.back())) {
        evicted[std::string(parts.size() > 1 ? parts.front() : kube::default_namespace)].emplace(
            parts.back());
      }
    }
  }
  plan::StepIds released = after;
  for (const auto& [space, names] : evicted) {
    const plan::Plan release =
        flow::plan_release(draft.context, space, {names.begin(), names.end()});
    for (plan::Step step : release.steps()) {
      step.after = released;
      released = {draft.plan.add(std::move(step))};
    }
  }
  plan::StepIds steps;
  for (const auto& [pool, reason] : pools.removed) {
    const std::string selector =
        url_encode(fmt::format("{}={}", kube::label::node_pool, pool.name));
    steps.push_back(draft.plan.add({
        .title = "Delete node pool " + pool.name,
        .action = kube::kubectl(draft.context,
                                {"delete", "--raw=/api/v1/nodes?labelSelector=" + selector}),
        .effect = plan::Effect::destroy,
        .after = released,
        .loss = cluster::loss_of_nodes(pool, "is deleted, because " + reason, draft.contents),
    }));
  }
  return draft.plan.gather("Wait for the old node pools to go", std::move(steps));
}

std::vector<Json> missing_nodes(const cluster::Spec& spec, const Inventory& inventory) {
  std::vector<Json> nodes = default_nodes(spec);
  append(nodes, pathways_nodes(spec));
  for (const gcloud::NodePool& pool : inventory.pools.resized)
    append(nodes, slice_nodes(spec, pool.name));
  std::erase_if(
      nodes, [&](const Json& node) { return inventory.node_names.contains(kube::name_of(node)); });
  for (const std::string& pool : inventory.pools.added) append(nodes, slice_nodes(spec, pool));
  return nodes;
}

void require_few_nodes(const Inventory& inventory, std::int64_t more) {
  std::int64_t nodes = std::ssize(inventory.node_names) + more;
  for (const auto& [pool, reason] : inventory.pools.removed) nodes -= pool.nodes();
  if (more == 0 || nodes <= limits::local_nodes) return;
  throw Error(Fault::failure,
              fmt::format("all pools would have {} nodes, over a local cluster's limit of {}",
                          nodes, limits::local_nodes),
              "Ask for fewer slices, or remove a pool.");
}

plan::StepIds add_nodes(cluster::Draft& draft, std::span<const Json> nodes,
                        const plan::StepIds& after) {
  constexpr std::size_t per_call = 128;
  if (nodes.empty()) return after;
  plan::StepIds steps;
  while (!nodes.empty()) {
    const std::span<const Json> batch = nodes.first(std::min(per_call, nodes.size()));
    nodes = nodes.subspan(batch.size());
    Strings pools;
    for (const Json& node : batch) {
      if (const std::string pool = pool_of(node).name; !has(pools, pool)) pools.push_back(pool);
    }
    plan::Run run = kube::kubectl(draft.context, {"create", "--validate=false", "--filename=-"});
    run.objects.assign(batch.begin(), batch.end());
    run.retry = plan::Retry::if_refused;
    steps.push_back(
        draft.plan.add({.title = fmt::format("Add {} to {}", count_of(std::ssize(batch), "node"),
                                             some_of(pools, 3)),
                        .action = std::move(run),
                        .effect = plan::Effect::add,
                        .after = after}));
  }
  return steps;
}

}  // namespace

Inventory Inventory::assumed(const cluster::Spec& spec) {
  std::vector<gcloud::NodePool> pools;
  if (spec.is_leaving) pools.push_back(pool_of(slice_nodes(spec, spec.pool_name(0)).front()));
  return {.pools = compare(spec, pools), .contents = cluster::Contents::assumed(spec)};
}

Nodes observe_nodes(plan::Executor& executor, const kube::Context& context) {
  Nodes nodes;
  std::map<std::string, gcloud::NodePool> by_name;
  kube::visit_all(
      executor, context, cluster::Occupancy::collections().front(), [&] { by_name.clear(); },
      [&](const Json& node) {
        nodes.names.insert(kube::name_of(node));
        const gcloud::NodePool pool = pool_of(node);
        if (const auto [entry, is_new] = by_name.emplace(pool.name, pool); !is_new)
          ++entry->second.nodes_per_zone;
      });
  for (const auto& [name, pool] : by_name) nodes.pools.push_back(pool);
  return nodes;
}

Inventory Inventory::observe(plan::Executor& executor, const kube::Context& context,
                             cluster::Spec& spec) {
  Nodes nodes = observe_nodes(executor, context);
  cluster::keep_size(spec, nodes.pools);
  Inventory inventory{.node_names = std::move(nodes.names), .pools = compare(spec, nodes.pools)};
  inventory.contents = cluster::observe_contents(executor, context, spec, inventory.pools);
  std::set<std::string> busy;
  for (const auto& [pool, tenants] : inventory.contents.tenants) busy.insert(pool);
  inventory.pools = compare(spec, nodes.pools, busy);
  if (inventory.contents.kueue.version.empty())
    inventory.contents.kueue = access::KueueApi::newest();
  return inventory;
}

plan::Plan plan_contents(const cluster::Spec& spec, const Inventory& inventory,
                         const kube::Context& context) {
  cluster::require_room_among_pools(spec, inventory.contents);
  cluster::require_room_for_teams(spec, inventory.contents);
  const std::vector<Json> nodes = missing_nodes(spec, inventory);
  require_few_nodes(inventory, std::ssize(nodes));
  cluster::Draft draft{.context = context, .contents = inventory.contents};
  cluster::Supply supply{
      .vms = std::ssize(inventory.pools.kept) * spec.device.vms_per_slice,
      .has_pathways_pool = !spec.features.pathways_machine_type.empty() ||
                           inventory.node_names.contains(fmt::format("{}-0", kube::pathways_pool)),
      .machine = machine_size(spec.device.machine_type)};
  plan::StepIds last;
  if (std::ranges::any_of(inventory.pools.removed, [&](const auto& old) {
        return spec.pool.empty() && !cluster::has_hardware_of(old.pool, spec);
      }))
    draft.plan.note(cluster::advice_to_add(spec));
  if (!inventory.pools.removed.empty()) {
    last = add_pool_removals(draft, inventory, cluster::add_records(draft, spec, supply, {}));
  }
  if (spec.is_leaving) {
    cluster::add_departure(draft, spec, last);
    return std::move(draft.plan);
  }
  cluster::add_basics(draft, {});
  supply.vms = spec.vms();
  supply.ends_a_stop = true;
  last = cluster::add_records(draft, spec, supply, add_nodes(draft, nodes, last));
  cluster::add_flavor_removal(draft, spec, last);
  return std::move(draft.plan);
}

}  // namespace xpk::backend::local
