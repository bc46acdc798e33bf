#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/hardware/device.hpp"

/// What a pod needs on GPU nodes besides the GPUs: its family's networks, libraries and sidecar.
namespace xpk::pod {

/// What a cluster offers such pods.
struct GpuSetting {
  /// The networks of its extra interfaces, in their order.
  Strings networks{};
  /// Whether Kueue places workloads by the nodes' topology. If not, it refuses one that asks.
  bool is_topology_aware = false;

  /// The networks that xpk makes for the family.
  static GpuSetting assumed(const hardware::Device& device, const std::string& cluster);
  /// To run beside other reads. None for a family that needs none.
  static std::vector<plan::Step> reads(const hardware::Device& device, const access::Link& link);
  /// From the replies to those. `added_pool` is empty for the cluster's own hardware.
  static GpuSetting parse(const hardware::Device& device, const access::Link& link,
                          std::span<const plan::Outcome> replies,
                          const std::string& added_pool = {});
};

/// Adds the family's needs to a pod template, and to those of its containers that ask for GPUs. A
/// variable or a mount point that a container has already stays as it is.
void add_gpu_support(Json& pod_template, const hardware::Device& device, const GpuSetting& setting);

}  // namespace xpk::pod
