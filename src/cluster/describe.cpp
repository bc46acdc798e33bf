#include "xpk/cluster/describe.hpp"

#include "xpk/cluster/slices.hpp"

namespace xpk::cluster {

Report make_report(std::span<const gcloud::NodePool> pools, const Occupancy& occupancy) {
  std::set<std::string> busy_nodes;
  for (const Pod& pod : occupancy.pods) {
    if (pod.uses_tpus) busy_nodes.insert(pod.node);
  }
  Report report;
  std::map<std::string, PoolReport> by_name;
  for (const Node& node : occupancy.nodes) {
    PoolReport& row = by_name[node.pool];
    row.machine_type = node.machine_type;
    row.expected_nodes = ++row.nodes;
    if (node.is_healthy()) ++row.ready_nodes;
    if (node.has_tpus) ++report.tpu_nodes;
    if (node.has_tpus && busy_nodes.contains(node.name)) ++report.tpu_nodes_in_use;
  }
  for (const gcloud::NodePool& pool : pools) {
    PoolReport& row = by_name[pool.name];
    row.machine_type = pool.machine_type;
    row.status = pool.status;
    row.message = pool.status_message;
    if (!pool.autoscales) row.expected_nodes = pool.nodes();
  }
  for (auto& [name, row] : by_name) {
    row.name = name;
    report.pools.push_back(std::move(row));
  }
  std::ranges::sort(report.pools, {},
                    [](const PoolReport& row) { return natural_order(row.name); });
  return report;
}

}  // namespace xpk::cluster
