#include <fmt/format.h>

#include "commands.hpp"
#include "xpk/access/records.hpp"
#include "xpk/base/table.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/cluster/describe.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::cli {
namespace {

plan::Step get_records(const access::Link& link) {
  return kube::get_objects(link.context, "the cluster's records",
                           access::Records::identities(link.cluster));
}

/// The first six columns are upstream's.
std::string table_of(const cluster::Report& report) {
  std::vector<Strings> rows = {{"NODEPOOL_NAME", "SLICE", "TYPE", "EXPECTED_HEALTHY_NODES",
                                "ACTUAL_HEALTHY_NODES", "TOTAL_NODES", "STATUS"}};
  std::string messages;
  for (const cluster::PoolReport& pool : report.pools) {
    Strings row = {pool.name,
                   std::to_string(pool.nodes),
                   pool.machine_type,
                   std::to_string(pool.expected_nodes),
                   std::to_string(pool.ready_nodes),
                   std::to_string(pool.nodes),
                   pool.status};
    std::ranges::replace(row, std::string(), "<none>");
    rows.push_back(std::move(row));
    if (!pool.message.empty()) messages += one_line(pool.name + ": " + pool.message) + "\n";
  }
  return fmt::format("{}\n{}TPU nodes: {}, of which {} in use\n", format_table(rows), messages,
                     report.tpu_nodes, report.tpu_nodes_in_use);
}

Json json_of(const cluster::Report& report) {
  Json pools = Json::array();
  for (const cluster::PoolReport& pool : report.pools) {
    pools.push_back({{"name", pool.name},
                     {"machine_type", pool.machine_type},
                     {"status", pool.status},
                     {"message", pool.message},
                     {"expected_nodes", pool.expected_nodes},
                     {"ready_nodes", pool.ready_nodes},
                     {"nodes", pool.nodes}});
  }
  return {{"node_pools", pools},
          {"tpu_nodes", report.tpu_nodes},
          {"tpu_nodes_in_use", report.tpu_nodes_in_use}};
}

struct ClusterDescribe {
  TargetOptions target_options;

  void bind(Flags& flags) { cli::bind(flags, target_options); }

  ExitCode run(Session& session) const {
    const access::Target target = session.begin(target_options);
    if (session.is_dry_run()) {
      session.show(reads(target));
      return ExitCode::success;
    }
    cluster::Occupancy occupancy;
    access::Records records;
    const auto read = [&](const access::Link& trial) {
      records = access::Records::among(
          kube::objects_of(session.executor().read(get_records(trial))), trial.cluster);
      occupancy = cluster::Occupancy::observe(session.executor(), trial.context);
    };
    std::vector<gcloud::NodePool> pools;
    if (target.place) {  // Only GKE knows of a pool that has no nodes.
      const gcloud::Cluster found =
          gcloud::require_cluster(session.executor(), *target.place, target.cluster);
      pools = found.pools;
      session.connector().connect(found, read);
    } else {
      session.connect(target, read);
    }

    const cluster::Report report = cluster::make_report(pools, occupancy);
    Json result = json_of(report);
    result.update({{"name", target.cluster},
                   {"resources", records.resources.value_or(access::Records::Data())},
                   {"metadata", records.metadata}});
    std::string text = table_of(report);
    for (const auto& [device, vms] : records.devices()) {
      text += fmt::format("Recorded for workloads: {}\n", device.amount(vms));
    }
    if (target.is_local) {
      result["runs_pods"] = !target.rehearses();
      text +=
          target.rehearses() ? "Pods are placed, and none runs.\n" : "Pods run on this machine.\n";
    }
    session.print(result, text);
    return ExitCode::success;
  }

  static plan::Plan reads(const access::Target& target) {
    const access::Link link = access::Link::assumed(target);
    plan::Plan plan;
    if (target.place) plan.add(gcloud::list_clusters(*target.place));
    plan.add(get_records(link));
    for (const kube::Collection& collection : cluster::Occupancy::collections()) {
      plan.add(kube::get_page(link.context, collection));
    }
    return plan;
  }
};

}  // namespace

Command cluster_describe() {
  return {.name = "cluster describe",
          .summary = "Show a cluster's node pools, their health and how many nodes are in use.",
          .examples = "xpk cluster describe --cluster demo",
          .kind = Command::Kind::reads,
          .declare = declare<ClusterDescribe>};
}

}  // namespace xpk::cli
