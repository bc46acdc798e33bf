#include "xpk/hardware/device.hpp"

#include <functional>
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

std::string Device::policy_name(bool super_slicing) const {
  return fmt::format("{}-{}{}-placement-policy", device_type, topology.text(),
                     super_slicing ? "-ss" : "");
}

}  // namespace xpk::hardware
