#include "xpk/backend/local/nodes.hpp"

#include <cmath>

#include <fmt/format.h>

#include "xpk/access/records.hpp"
#include "xpk/base/data.hpp"
#include "xpk/cluster/features/pathways.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::backend::local {
namespace {

/// GKE keeps a share of each node for itself, and the share falls as the node grows.
struct Tier {
  double size;
  double share;
};
constexpr auto cpu_tiers = std::to_array<Tier>({{1, 0.06}, {1, 0.01}, {2, 0.005}, {1e9, 0.0025}});
constexpr auto gib_tiers =
    std::to_array<Tier>({{4, 0.25}, {4, 0.2}, {8, 0.1}, {112, 0.06}, {1e9, 0.02}});

double left_for_pods(double amount, std::span<const Tier> tiers) {
  double left = 0;
  for (const Tier& tier : tiers) {
    const double part = std::min(amount, tier.size);
    left += part * (1 - tier.share);
    amount -= part;
  }
  return left;
}

Json plain_node(const std::string& pool, const std::string& machine_type) {
  const gcloud::MachineSize size =
      machine_size(machine_type).value_or(gcloud::MachineSize{.cpus = 16, .memory_mib = 65536});
  const auto cpus = static_cast<double>(size.cpus);
  const double gib = static_cast<double>(size.memory_mib) / 1024;
  Json node = kube::object("v1", "Node", "");
  node["metadata"]["labels"] = {{kube::label::node_pool, pool},
                                {kube::label::machine_type, machine_type},
                                {"topology.kubernetes.io/zone", zone},
                                {"kubernetes.io/os", "linux"},
                                {kube::label::processor, "amd64"}};
  Json& status = node["status"];
  status["capacity"] = {{"cpu", std::to_string(size.cpus)},
                        {"memory", fmt::format("{}Mi", size.memory_mib)},
                        {"ephemeral-storage", "100G"},
                        {"pods", "110"}};
  status["allocatable"] = status["capacity"];
  status["allocatable"]["cpu"] =
      fmt::format("{}m", std::llround(left_for_pods(cpus, cpu_tiers) * 1000));
  status["allocatable"]["memory"] =
      fmt::format("{}Mi", std::llround(left_for_pods(gib, gib_tiers) * 1024));
  status["conditions"][0] = {{"type", "Ready"}, {"status", "True"}, {"reason", "VirtualNode"}};
  return node;
}

std::vector<Json> numbered(Json node, const std::string& pool, int count) {
  std::vector<Json> nodes;
  for (int index = 0; index < count; ++index) {
    node["metadata"]["name"] = node["metadata"]["labels"][kube::label::host] =
        fmt::format("{}-{}", pool, index);
    nodes.push_back(node);
  }
  return nodes;
}

}  // namespace

std::optional<gcloud::MachineSize> machine_size(const std::string& machine_type) {
  static const Json machines = data::json("machines.yaml");
  if (const Json& types = machines.at("types"); types.contains(machine_type)) {
    return {{.cpus = types[machine_type][0],
             .memory_mib = types[machine_type][1].get<std::int64_t>() * 1024}};
  }
  const std::vector<std::string_view> words = split(machine_type, '-');
  const std::int64_t cpus = words.size() < 3 ? 0 : parse_integer(words[2]).value_or(0);
  const double gib = cpus > 0 ? machines.at("gib_per_cpu").value(std::string(words[1]), 0.0) : 0;
  if (gib == 0) return std::nullopt;
  return {{.cpus = cpus, .memory_mib = std::llround(static_cast<double>(cpus) * gib * 1024)}};
}

std::vector<Json> slice_nodes(const cluster::Spec& spec, const std::string& pool) {
  const hardware::Device& device = spec.device;
  Json node = plain_node(pool, device.machine_type);
  const auto taint = [&](const std::string& key, const std::string& value) {
    node["spec"]["taints"].push_back({{"key", key}, {"value", value}, {"effect", "NoSchedule"}});
  };
  if (!spec.pool.empty()) {
    node["metadata"]["labels"][kube::label::pool] = spec.pool;
    taint(kube::label::pool, spec.pool);
  }
  if (device.kind == hardware::Kind::cpu)
    return numbered(std::move(node), pool, device.vms_per_slice);

  Json& labels = node["metadata"]["labels"];
  labels[device.accelerator_label()] = device.accelerator;
  if (device.needs_workload_policy)
    labels[kube::label::placement_policy] = device.policy_name(spec.is_super_slicing());
  const bool has_tpus = device.kind == hardware::Kind::tpu;
  if (has_tpus) {
    labels[kube::label::tpu_topology] = device.topology.text();
    labels["cloud.google.com/gke-accelerator-count"] = std::to_string(device.chips_per_vm);
  }
  taint(device.resource(), "present");
  if (labels[kube::label::processor] != spec.gpus.processor) {
    labels[kube::label::processor] = spec.gpus.processor;
    taint(kube::label::processor, spec.gpus.processor);
  }
  for (Json* amounts : {&node["status"]["capacity"], &node["status"]["allocatable"]}) {
    (*amounts)[device.resource()] = std::to_string(device.chips_per_vm);
    if (has_tpus && device.is_multi_host()) (*amounts)["pods"] = "15";
  }
  std::vector<Json> nodes = numbered(std::move(node), pool, device.vms_per_slice);
  // Kueue takes a block for a node if its id is that node's name.
  for (const hardware::Topology& shape : device.sub_slices) {
    for (int index = 0; Json & each : nodes) {
      each["metadata"]["labels"][access::sub_slice_label(shape)] = fmt::format(
          "{}-{}-{}", pool, shape.text(), index++ * device.chips_per_vm / shape.chips());
    }
  }
  return nodes;
}

std::vector<Json> default_nodes(const cluster::Spec& spec) {
  return numbered(plain_node(kube::default_pool, spec.default_machine_type), kube::default_pool,
                  spec.default_nodes);
}

std::vector<Json> pathways_nodes(const cluster::Spec& spec) {
  const std::string& type = spec.features.pathways_machine_type;
  if (type.empty()) return {};
  const std::optional<gcloud::MachineSize> size = machine_size(type);
  if (!size) {
    throw Error(Fault::failure, fmt::format("a local cluster cannot tell the size of {}", type),
                "Pass a --pathways-gce-machine-type such as n2-standard-64.");
  }
  cluster::require_room_for_a_head(type, *size);
  return numbered(plain_node(kube::pathways_pool, type), kube::pathways_pool,
                  std::clamp(spec.slices, 1, cluster::most_pathways_heads));
}

gcloud::NodePool pool_of(const Json& object) {
  const kube::Node node = kube::Node::parse(object);
  return {.name = node.pool,
          .zones = {zone},
          .machine_type = node.machine_type,
          .nodes_per_zone = 1,
          .topology = node.topology,
          .policy = node.policy};
}

}  // namespace xpk::backend::local
