// What the inspector reads of the cloud and of the cluster.

#include <fmt/format.h>

#include "xpk/access/controllers.hpp"
#include "xpk/access/records.hpp"
#include "xpk/base/table.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/monitor/inspector.hpp"

namespace xpk::monitor {
namespace {

constexpr auto topologies_title = "Kueue's Topologies, which allow sub- and super-slicing";

Probe ask_kubectl(const kube::Context& context, std::string title, const Strings& arguments) {
  plan::Run run = kube::kubectl(context, arguments);
  run.retry = plan::Retry::never;  // What fails is the news.
  run.deadline = std::chrono::minutes(1);
  return {.read = {.title = std::move(title), .action = std::move(run)}};
}

std::vector<Probe> controller_probes(const kube::Context& context,
                                     const kube::Deployment& controller) {
  const std::string deployment = "deployment/" + controller.name;
  const std::string space = "--namespace=" + controller.space;
  return {ask_kubectl(context, "Deployment " + controller.name, {"describe", deployment, space}),
          ask_kubectl(context, "The last 100 log lines of " + controller.name,
                      {"logs", deployment, space, "--container=manager", "--tail=100"})};
}

std::string render_defaults(const plan::Outcome& reply) {
  const Json config = gcloud::reply_of(reply);
  return format_table({{"project", text_at(config, "/core/project")},
                       {"zone", text_at(config, "/compute/zone")},
                       {"region", text_at(config, "/compute/region")}});
}

std::string render_cluster(const gcloud::Cluster& cluster) {
  std::vector<Strings> pools = {
      {"NODE POOL", "MACHINE TYPE", "TOPOLOGY", "NODES", "ZONES", "STATUS", "MESSAGE"}};
  for (const gcloud::NodePool& pool : cluster.pools) {
    pools.push_back({pool.name, pool.machine_type, pool.topology, std::to_string(pool.nodes()),
                     join(pool.zones, ","), pool.status, pool.status_message});
  }
  return format_table(
             {{"NAME", "LOCATION", "VERSION", "NODES", "STATUS", "MESSAGE"},
              {cluster.ref.name, cluster.ref.location, cluster.master_version,
               std::to_string(cluster.node_count), cluster.status, cluster.status_message}}) +
         "\n" + format_table(pools);
}

/// They are a convenience, so a failure to list them fails nothing.
Probe dashboards_probe(const std::string& project, const std::string& cluster) {
  plan::Run run = gcloud::query({"monitoring", "dashboards", "list"}, project,
                                {"--format=json(name,displayName)"});
  plan::tolerate_all(run);
  const auto render = [=](const plan::Outcome& reply) {
    if (!reply.answered()) return "They cannot be listed: " + reply.failure.cause;
    std::string links;
    for (const Json& dashboard : gcloud::reply_of(reply)) {
      const std::string title = text_at(dashboard, "/displayName");
      if (!title.starts_with("GKE - TPU ")) continue;
      const std::string id = url_encode(split(text_at(dashboard, "/name"), '/').back());
      links +=
          fmt::format("{}: {}&f.rlabel.cluster_name.ClusterName={}\n", title,
                      gcloud::console_url(project, "monitoring/dashboards/builder/" + id), cluster);
    }
    return links;
  };
  return {.read = {.title = "TPU dashboards", .action = std::move(run)}, .render = render};
}

std::string render_objects(const plan::Outcome& reply) {
  std::vector<Json> objects = kube::objects_of(reply);
  for (Json& object : objects) object = masked(std::move(object));
  return to_yaml_stream(objects);
}

/// The reply has a line for each node: its name, whether it is Ready, and its pool.
std::string render_nodes(const plan::Outcome& reply) {
  std::vector<Strings> nodes = {{"NODE", "READY", "NODE POOL"}};
  std::map<std::string, std::pair<int, int>> counts;
  for (const std::string_view line : lines(reply.out)) {
    const std::vector<std::string_view> cells = split(line, ',');
    Strings& node = nodes.emplace_back(cells.begin(), cells.end());
    node.resize(3);
    auto& [all, ready] = counts[node[2]];
    ++all;
    ready += node[1] == "True" ? 1 : 0;
  }
  std::vector<Strings> pools = {{"NODE POOL", "NODES", "READY"}};
  for (const auto& [pool, count] : counts) {
    pools.push_back({pool, std::to_string(count.first), std::to_string(count.second)});
  }
  return format_table(pools) + "\n" + format_table(nodes);
}

Probe nodes_probe(const kube::Context& context) {
  Probe probe =
      ask_kubectl(context, "Nodes, by pool and one by one",
                  {"get", "nodes",
                   fmt::format(R"(--output=jsonpath={{range .items[*]}}{{.metadata.name}},)"
                               R"({{.status.conditions[?(@.type=="Ready")].status}},)"
                               R"({{.metadata.labels.{}}}{{"\n"}}{{end}})",
                               replace_all(kube::label::node_pool, ".", "\\."))});
  probe.render = render_nodes;
  return probe;
}

}  // namespace

std::vector<Probe> cloud_probes(const gcloud::Place& place, const std::string& cluster) {
  plan::Step listing = gcloud::list_clusters(place);
  listing.title = "The cluster and its node pools";
  const auto render_listing = [=](const plan::Outcome& reply) {
    const std::optional<gcloud::Cluster> found = gcloud::find_cluster(place, cluster, reply);
    if (!found) throw gcloud::no_such_cluster(place, cluster, reply);
    return render_cluster(*found);
  };
  return {
      {.read = {.title = "gcloud's version", .action = gcloud::query({"version"}, "")}},
      {.read = {.title = "gcloud's defaults", .action = gcloud::query({"config", "list"}, "")},
       .render = render_defaults},
      {.read = std::move(listing), .render = render_listing},
      dashboards_probe(place.project, cluster),
  };
}

std::vector<Probe> cluster_probes(const access::Link& link, const std::string& space) {
  const kube::Context& context = link.context;
  const auto of_kueue = [](const char* resource) {
    return fmt::format("{}.{}", resource, kube::kueue_group);
  };
  plan::Step records =
      kube::get_objects(context, "", access::Records::all_identities(link.cluster));
  records.title = "What xpk has recorded of the cluster";
  std::vector<Probe> probes = {
      {.read = std::move(records), .render = render_objects},
      nodes_probe(context),
      ask_kubectl(context, "ClusterQueues", {"describe", of_kueue("clusterqueues")}),
      ask_kubectl(context, "LocalQueues of namespace " + space,
                  {"describe", of_kueue("localqueues"), "--namespace=" + space}),
      ask_kubectl(context, "ResourceFlavors", {"describe", of_kueue("resourceflavors")}),
      ask_kubectl(context, topologies_title, {"get", of_kueue("topologies"), "--output=name"}),
  };
  std::get<plan::Run>(probes.back().read.action).tolerated = {plan::ErrorKind::unknown_kind};
  if (!link.abilities.has_controllers) return probes;
  append(probes, controller_probes(context, access::kueue_controller));
  append(probes, controller_probes(context, access::jobset_controller));
  return probes;
}

std::vector<Probe> further_probes(const access::Link& link, std::span<const Section> sections) {
  const auto topologies = std::ranges::find(sections, topologies_title, &Section::title);
  const std::string marker = fmt::format("topology.{}/{}", kube::kueue_group,
                                         access::topology_name(access::Slicing::super));
  if (!link.abilities.has_controllers || topologies == sections.end() ||
      !has(lines(topologies->text), marker))
    return {};
  return controller_probes(link.context,
                           {"slice-controller-system", "slice-controller-controller-manager"});
}

}  // namespace xpk::monitor
