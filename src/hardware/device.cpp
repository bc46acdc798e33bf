#include "xpk/hardware/device.hpp"

#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "xpk/base/text.hpp"

namespace xpk::hardware {

std::string_view name_of(Kind kind) {
  if (kind == Kind::tpu) return "TPU";
  return kind == Kind::gpu ? "GPU" : "CPU";
}

Topology Topology::parse(std::string_view text) {
  Topology topology;
  for (const std::string_view axis : split(text, 'x')) {
    if (const auto size = parse_integer(axis)) topology.axes.push_back(static_cast<int>(*size));
  }
  return topology;
}

std::string Topology::text() const { return fmt::format("{}", fmt::join(axes, "x")); }

int Topology::chips() const {
  return std::accumulate(axes.begin(), axes.end(), 1, std::multiplies());
}

std::string Device::resource() const {
  if (kind == Kind::tpu) return "google.com/tpu";
  return kind == Kind::gpu ? "nvidia.com/gpu" : "cpu";
}

std::string_view Device::chip_noun() const {
  if (kind == Kind::tpu) return "chip";
  return kind == Kind::gpu ? "GPU" : "vCPU";
}

std::string Device::accelerator_label() const {
  return kind == Kind::gpu ? "cloud.google.com/gke-accelerator"
                           : "cloud.google.com/gke-tpu-accelerator";
}

std::string Device::amount(std::int64_t vms) const {
  return fmt::format(
      "{} of {}",
      kind == Kind::gpu ? count_of(vms, "node") : count_of(vms / vms_per_slice, "slice"), name);
}

std::string Device::size_flag(std::int64_t vms) const {
  return kind == Kind::gpu ? fmt::format("--num-nodes={}", vms)
                           : fmt::format("--num-slices={}", vms / vms_per_slice);
}

std::string Device::policy_name(bool super_slicing) const {
  return fmt::format("{}-{}{}-placement-policy", device_type, topology.text(),
                     super_slicing ? "-ss" : "");
}

}  // namespace xpk::hardware
