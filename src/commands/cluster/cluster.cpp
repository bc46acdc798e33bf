#include <fmt/format.h>

#include "xpk/base/table.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/results.hpp"
#include "xpk/flow/clusters.hpp"

namespace xpk::commands {
namespace {

struct ClusterList {
  Choice target{.needs_a_cluster = false};

  void bind(Flags& flags) { bind_local(flags, target); }

  ExitCode run(Session& session) const {
    Json items = Json::array();
    std::vector<Strings> rows = {{"NAME", "LOCATION", "MASTER_VERSION", "NODE_POOLS", "NUM_NODES",
                                  "STATUS", "USD_PER_HOUR"}};
    supply::Cost all;
    for (const auto& [cluster, cost] : flow::list_clusters(session.run(), session.begin(target))) {
      const std::optional<supply::Price> price = cost ? cost->total() : std::nullopt;
      if (cost) all += *cost;
      items.push_back({{"name", cluster.ref.name},
                       {"location", cluster.ref.location},
                       {"master_version", cluster.master_version},
                       {"node_pools", cluster.pools.size()},
                       {"nodes", cluster.node_count},
                       {"status", cluster.status}});
      items.back().update(supply::json_of(price));
      rows.push_back({cluster.ref.name, cluster.ref.location, cluster.master_version,
                      std::to_string(cluster.pools.size()), std::to_string(cluster.node_count),
                      cluster.status, cost ? price_cell(price) : "-"});
    }
    session.print(items, format_table(rows, session.width()));
    if (session.prints_text() && !target.is_local && !items.empty())
      session.console().say("USD_PER_HOUR is for the chips alone. " + all.text());
    return ExitCode::success;
  }
};

/// In a pipe the first six columns are upstream's, whose SLICE has the number of nodes.
std::string table_of(const cluster::Report& report, Width width) {
  std::vector<Strings> rows = {{"NODEPOOL_NAME", "SLICE", "TYPE", "EXPECTED_HEALTHY_NODES",
                                "ACTUAL_HEALTHY_NODES", "TOTAL_NODES", "STATUS"}};
  if (width) rows = {{"NODE POOL", "MACHINE TYPE", "HEALTHY", "NODES", "STATUS"}};
  std::string messages;
  for (const cluster::PoolReport& pool : report.pools) {
    Strings row = {pool.name,
                   std::to_string(pool.nodes),
                   pool.machine_type,
                   std::to_string(pool.expected_nodes),
                   std::to_string(pool.ready_nodes),
                   std::to_string(pool.nodes),
                   pool.status};
    if (width)
      row = {pool.name, pool.machine_type,
             fmt::format("{} of {}", pool.ready_nodes, pool.expected_nodes),
             std::to_string(pool.nodes), pool.status};
    std::ranges::replace(row, std::string(), width ? "-" : "<none>");
    rows.push_back(std::move(row));
    if (!pool.message.empty()) messages += one_line(pool.name + ": " + pool.message) + "\n";
  }
  return fmt::format("{}\n{}TPU nodes: {}, of which {} in use\n", format_table(rows, width),
                     messages, report.tpu_nodes, report.tpu_nodes_in_use);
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

/// Says which pools are stopped or scale to zero, and adds them to the `result`.
std::string describe_idling(std::span<const access::Pool> pools, const access::Link& link,
                            Json& result) {
  Strings stopped;
  Strings scaling;
  for (const access::Pool& pool : pools) {
    if (pool.stop) stopped.push_back(pool.name);
    if (pool.scales_to_zero) scaling.push_back(pool.name);
  }
  result.update({{"stopped_pools", stopped}, {"pools_that_scale_to_zero", scaling}});
  return (scaling.empty() ? "" : fmt::format("Empty while idle: {}\n", join(scaling))) +
         (stopped.empty() ? ""
                          : fmt::format("Stopped: {}. To end that: xpk cluster start {}\n",
                                        join(stopped), link.flags()));
}

struct ClusterDescribe : OnCluster {
  bool prints_spec = false;

  void bind(Flags& flags) {
    OnCluster::bind(flags);
    flags.add("--print-spec", prints_spec,
              "Print it, with its pools and teams, as a spec for `cluster create --file`.");
  }

  ExitCode run(Session& session) const {
    flow::Backend& backend = session.begin(target);
    if (prints_spec) {
      session.print_spec(flow::read_as_spec(session.run(), backend));
      return ExitCode::success;
    }
    const flow::ClusterDescription found = flow::describe_cluster(session.run(), backend);
    const cluster::Report& report = found.report;
    const access::Records& records = found.records;
    Json result = json_of(report);
    result.update({{"name", backend.target().cluster},
                   {"resources", records.resources.value_or(access::Records::Data())},
                   {"metadata", records.metadata}});
    std::string text = table_of(report, session.width());
    for (const auto& [device, vms] : records.devices()) {
      text += fmt::format("Recorded for workloads: {}\n", device.amount(vms));
    }
    result["added_pools"] = Json::object();
    for (const access::Pool& pool : records.added) {
      result["added_pools"][pool.name] = pool.record();
      text += fmt::format("Pool {}: {}\n", pool.name,
                          pool.autoprovisioning ? fmt::format("up to {} chips", pool.chips())
                                                : pool.device.amount(pool.vms));
    }
    text += describe_idling(records.pools(), found.link, result);
    result.update(supply::json_of(found.cost ? found.cost->total() : std::nullopt));
    if (found.cost) text += found.cost->text() + "\n";
    if (std::ranges::any_of(report.pools, [](const cluster::PoolReport& pool) {
          return pool.ready_nodes < pool.nodes;
        }))
      session.console().note(
          "Some nodes are cordoned or not Ready. To see them: xpk cluster nodes --unhealthy " +
          found.link.flags());
    if (!backend.abilities().has_real_nodes) {
      result["runs_pods"] = backend.abilities().runs_pods;
      if (backend.abilities().runs_pods) result["controllers"] = backend.abilities().controllers;
      text += backend.abilities().runs_pods ? "Pods run on this machine.\nJobSet and Kueue: " +
                                                  one_line(backend.abilities().controllers) + ".\n"
                                            : "Pods are placed, and none runs.\n";
    }
    session.print(result, text);
    return ExitCode::success;
  }
};

struct ClusterNodes : OnCluster {
  bool only_unhealthy = false;

  void bind(Flags& flags) {
    flags.section("Which nodes");
    flags.add("--unhealthy", only_unhealthy, "Only those that are cordoned or not Ready.");
    OnCluster::bind(flags);
  }

  ExitCode run(Session& session) const {
    Json items = Json::array();
    std::vector<Strings> rows = {{"NODE", "STATE", "SLICE", "WORKLOADS"}};
    for (const cluster::NodeReport& report :
         flow::list_nodes(session.run(), session.begin(target))) {
      const kube::Node& node = report.node;
      if (only_unhealthy && node.is_healthy()) continue;
      items.push_back({{"name", node.name},
                       {"ready", node.is_ready},
                       {"cordoned", node.is_cordoned},
                       {"slice", node.pool},
                       {"pool", report.pool.empty() ? Json() : Json(report.pool)},
                       {"workloads", report.tenants}});
      rows.push_back({node.name, report.state(), node.pool.empty() ? "-" : node.pool,
                      report.tenants.empty() ? "-" : some_of(report.tenants, 3)});
    }
    session.print(items, format_table(rows, session.width()));
    if (only_unhealthy && items.empty())
      session.console().say("No node is cordoned, and all are Ready.");
    return ExitCode::success;
  }
};

struct ClusterCacheImage : OnCluster {
  cluster::CacheOptions options;

  void bind(Flags& flags) {
    flags.section("Image");
    flags.add("--docker-image IMAGE", options.image, "The image to keep on the nodes.");
    flags.add("--cache-key NAME", options.key,
              "Names the cache. One of the same name is replaced.");
    OnCluster::bind(flags);
    commands::bind(flags, options.device);
  }

  ExitCode run(Session& session) const {
    const cluster::CacheSpec spec = cluster::make_cache_spec(session.problems(), options);
    flow::Backend& backend = session.begin(target);
    if (!flow::cache_image(session.run(), backend, spec)) return ExitCode::failure;
    session.print({{"name", spec.key}, {"image", spec.image}},
                  fmt::format("The nodes of cluster {} are pulling {}.\n", backend.target().cluster,
                              spec.image));
    return ExitCode::success;
  }
};

struct ClusterDelete {
  Choice target{.flag_only = true};
  cluster::ProvisionerOptions provisioner;

  void bind(Flags& flags) {
    bind_cluster(flags, target);
    commands::bind(flags, provisioner);
  }

  ExitCode run(Session& session) {
    provisioner.configured_bucket = session.config().state_bucket();
    target.provisioning = cluster::check_provisioning(session.problems(), provisioner);
    flow::Backend& backend = session.begin(target);
    const bool is_deleted = flow::delete_cluster(session.run(), backend);
    session.print({{"name", backend.target().cluster}, {"deleted", is_deleted}},
                  is_deleted ? fmt::format("Deleted cluster {}.\n", backend.target().cluster)
                             : "Nothing was deleted.\n");
    return ExitCode::success;
  }
};

}  // namespace

Commands cluster_commands() {
  return {
      {.name = "cluster list",
       .summary = "List the clusters in the region of a zone.",
       .examples = "xpk cluster list --zone us-east5-a",
       .handler = argv::reads<ClusterList>},
      {.name = "cluster describe",
       .summary = "Show a cluster's node pools, their health and how many nodes are in use.",
       .examples = "xpk cluster describe --cluster demo\nxpk cluster describe --cluster demo "
                   "--print-spec >demo.yaml",
       .handler = argv::reads<ClusterDescribe>},
      {.name = "cluster nodes",
       .summary = "List a cluster's nodes, each with its health, its slice and what runs on it.",
       .examples = "xpk cluster nodes --cluster demo --unhealthy",
       .handler = argv::reads<ClusterNodes>},
      {.name = "cluster cacheimage",
       .summary = "Keep an image on the nodes, so that workloads start sooner.",
       .examples =
           "xpk cluster cacheimage --cluster demo --tpu-type v5p-128 --docker-image my-image:v1",
       .handler = argv::changes<ClusterCacheImage>},
      {.name = "cluster delete",
       .summary = "Delete a cluster. If it may hold workloads, xpk asks first.",
       .examples = "xpk cluster delete --cluster demo",
       .handler = argv::changes<ClusterDelete>},
  };
}

}  // namespace xpk::commands
