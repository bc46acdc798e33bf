#include "xpk/hardware/gpu.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"

namespace xpk::hardware {
namespace {

const Json& gpu_rows() {
  static const Json rows = data::json("gpu.yaml");
  return rows;
}

const Json& gpu_row(const std::string& family) {
  static const Json none = Json::object();
  for (const Json& row : gpu_rows()) {
    if (row.at("family") == family) return row;
  }
  return none;
}

GpuFamily gpu_family_in(const Json& row) {
  using enum GpuFamily::TopologyLabels;
  GpuFamily family{.name = row.at("family"),
                   .gpudirect = text_at(row, "/gpudirect"),
                   .processor = row.value("processor", GpuFamily().processor),
                   .installers = row.value("installers", Strings()),
                   .pool_flags = row.value("pool_flags", Strings()),
                   .not_sold = row.value("not_sold", Strings()),
                   .is_compact = row.contains("compact"),
                   .is_compact_on_spot = text_at(row, "/compact") == "always",
                   .blueprint = text_at(row, "/blueprint")};
  if (const std::string labels = text_at(row, "/topology_labels"); !labels.empty()) {
    family.topology_labels = labels == "if_reserved" ? if_reserved : if_compact;
  }
  return family;
}

/// The range that lies `steps` ranges of its own size after `first`, which is a /24 or larger.
std::string range_after(std::string_view first, std::int64_t steps) {
  const std::vector<std::string_view> octets = split(first, '.');
  const std::int64_t bits = parse_integer(split(first, '/').back()).value_or(0);
  const std::int64_t third = parse_integer(octets.at(2)).value_or(0) + (steps << (24 - bits));
  return fmt::format("{}.{}.{}.{}", octets[0], octets[1], third, octets.at(3));
}

}  // namespace

GpuFamily GpuFamily::of(const Device& device) {
  return device.kind == Kind::gpu ? gpu_family_in(gpu_row(device.family)) : GpuFamily();
}

std::vector<GpuFamily> GpuFamily::all() {
  std::vector<GpuFamily> families;
  std::ranges::transform(gpu_rows(), std::back_inserter(families), gpu_family_in);
  return families;
}

std::vector<Network> GpuFamily::networks(const std::string& cluster,
                                         const std::string& location) const {
  std::vector<Network> networks;
  if (name.empty()) return networks;
  for (const Json& group : at(gpu_row(name), "/networks")) {
    const std::int64_t first = number_at(group, "/first");
    for (std::int64_t index = first; index <= number_at(group, "/last"); ++index) {
      const auto expand = [&](std::string_view path) {
        return fmt::format(fmt::runtime(text_at(group, path)), fmt::arg("cluster", cluster),
                           fmt::arg("location", location), fmt::arg("i", index));
      };
      if (networks.empty() || networks.back().name != expand("/name")) {
        networks.push_back({.name = expand("/name"),
                            .mtu = group.at("mtu"),
                            .is_primary = flag_at(group, "/primary"),
                            .is_rdma = flag_at(group, "/rdma"),
                            .rule = expand("/rule")});
      }
      networks.back().subnets.push_back(
          {.name = expand("/subnet"),
           .range = range_after(text_at(group, "/range"), index - first),
           .pair = expand("/pair")});
    }
  }
  return networks;
}

Strings GpuFamily::pairs(const std::string& cluster) const {
  Strings names;
  for (const Network& network : networks(cluster, "")) {
    for (const Subnet& subnet : network.subnets) {
      if (!subnet.pair.empty()) names.push_back(subnet.pair);
    }
  }
  return names;
}

}  // namespace xpk::hardware
