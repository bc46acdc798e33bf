#pragma once

#include <cstdint>

#include "xpk/base/text.hpp"
#include "xpk/hardware/device.hpp"

namespace xpk::hardware {

struct Subnet {
  std::string name;
  std::string range;
  /// The name by which pods ask for an interface in it. Empty for the primary one.
  std::string pair{};
};

/// A VPC network that a cluster of some GPU family has to itself.
struct Network {
  std::string name;
  int mtu = 0;
  bool is_primary = false;  ///< Whether the cluster itself is in it.
  bool is_rdma = false;
  std::string rule{};  ///< The firewall rule that lets its VMs talk. Empty if it has none.
  std::vector<Subnet> subnets{};
};

/// What differs between GPU families, from data/gpu.yaml. TPUs and CPUs get the defaults, which ask
/// for nothing.
struct GpuFamily {
  /// When GKE labels nodes with their place in the data centre. Flex-start nodes count for both.
  enum class TopologyLabels : std::uint8_t { never, if_compact, if_reserved };

  std::string name{};
  std::string gpudirect{};  ///< Names a file of data/gpudirect/. Empty for plain networking.
  std::string processor = "amd64";
  Strings installers{};  ///< Keys of data/pins.yaml.
  Strings pool_flags{};
  Strings not_sold{};  ///< The kinds of capacity that it does not come in, by their flags.
  TopologyLabels topology_labels = TopologyLabels::never;
  bool is_compact = false;  ///< Whether its pools ask for compact placement.
  bool is_compact_on_spot = false;
  std::string blueprint{};  ///< Empty if xpk has no Cluster Toolkit blueprint for it.

  static GpuFamily of(const Device& device);
  static std::vector<GpuFamily> all();

  /// In the order of the VMs' interfaces.
  std::vector<Network> networks(const std::string& cluster, const std::string& location) const;
  /// The `pair` of each of their subnets that has one.
  Strings pairs(const std::string& cluster) const;
};

}  // namespace xpk::hardware
