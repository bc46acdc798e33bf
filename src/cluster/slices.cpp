#include "xpk/cluster/slices.hpp"

#include "xpk/kube/names.hpp"

namespace xpk::cluster {

const access::Pool* pool_of(std::span<const access::Pool> pools, const Node& node) {
  if (node.pool == kube::default_pool || node.pool == kube::pathways_pool) return nullptr;
  const auto found = std::ranges::find_if(pools, [&](const access::Pool& pool) {
    if (pool.is_added || !node.added_pool.empty())
      return pool.added_name() == node.added_pool && pool.is_added;
    return pool.autoprovisioning ? node.accelerator == pool.device.accelerator
                                 : node.machine_type == pool.device.machine_type;
  });
  return found == pools.end() ? nullptr : &*found;
}

std::tuple<std::string, std::size_t, std::string> natural_order(const std::string& name) {
  return {name.substr(0, name.find_last_not_of("0123456789") + 1), name.size(), name};
}

std::vector<Slice> slices_of(std::span<const access::Pool> pools, std::span<const Node> nodes) {
  std::map<std::pair<const access::Pool*, decltype(natural_order(""))>, Slice> in_order;
  for (const Node& node : nodes) {
    const access::Pool* const pool = pool_of(pools, node);
    if (pool == nullptr) continue;
    // Someone else's node pool can have many slices of one VM.
    const bool stands_alone =
        !pool->autoprovisioning && !pool->device.is_multi_host() &&
        (pool->device.kind == hardware::Kind::gpu || !contains(node.pool, "-np-"));
    const std::string& name = stands_alone ? node.name : node.pool;
    Slice& slice =
        in_order.try_emplace({pool, natural_order(name)}, Slice{.name = name, .pool = pool->name})
            .first->second;
    slice.nodes.push_back(node.name);
    slice.unhealthy += node.is_healthy() ? 0 : 1;
    if (!pool->autoprovisioning)
      slice.missing =
          std::max<std::int64_t>(pool->device.vms_per_slice - std::ssize(slice.nodes), 0);
  }
  std::vector<Slice> slices;
  slices.reserve(in_order.size());
  for (auto& [place, slice] : in_order) slices.push_back(std::move(slice));
  return slices;
}

std::int64_t absent_slices(const access::Pool& pool, std::span<const Slice> slices) {
  if (pool.autoprovisioning) return 0;
  std::int64_t vms = pool.vms;
  for (const Slice& slice : slices)
    vms -= slice.pool == pool.name ? std::ssize(slice.nodes) + slice.missing : 0;
  return std::max<std::int64_t>(vms / pool.device.vms_per_slice, 0);
}

std::string NodeReport::state() const {
  if (!node.is_cordoned) return node.is_ready ? "Ready" : "NotReady";
  return node.is_ready ? "Cordoned" : "NotReady,Cordoned";
}

std::vector<NodeReport> report_nodes(std::span<const access::Pool> pools,
                                     const Occupancy& occupancy) {
  std::map<std::string, std::set<std::string>> tenants;
  for (const Pod& pod : occupancy.pods) {
    if (!pod.tenant.empty()) tenants[pod.node].insert(pod.tenant);
  }
  std::vector<NodeReport> reports;
  for (const Node& node : occupancy.nodes) {
    const access::Pool* const pool = pool_of(pools, node);
    const std::set<std::string>& own = tenants[node.name];
    reports.push_back({.node = node,
                       .pool = pool == nullptr ? "" : pool->name,
                       .tenants = {own.begin(), own.end()}});
  }
  std::ranges::sort(reports, {}, [](const NodeReport& report) {
    return std::pair(natural_order(report.node.pool), natural_order(report.node.name));
  });
  return reports;
}

}  // namespace xpk::cluster
