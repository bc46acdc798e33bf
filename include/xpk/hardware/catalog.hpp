#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"
#include "xpk/hardware/device.hpp"

/// All the hardware that xpk knows, generated from data/. docs/hardware.md describes those files.
namespace xpk::hardware {

/// Every name: TPUs, then GPUs, then CPUs, each family from small to large.
std::vector<Device> all_devices();

/// Ignores letter case, and knows a family's other name ("v5e-16" is "v5litepod-16").
std::optional<Device> find_device(std::string_view name);

/// The devices of one family, under either of its names. Empty if there is no such family.
std::vector<Device> devices_of(std::string_view family);

/// Any device that is made of those machines, or null.
const Device* find_by_machine(const std::string& machine_type);

Strings family_names(bool with_other_names = false);

/// What someone who typed the unknown `name` may have meant.
Strings suggest_devices(std::string_view name);

/// `find_device`, with an unknown name added to `problems`.
std::optional<Device> check_device(Problems& problems, std::string_view name);

/// The two flags that name hardware.
struct DeviceOptions {
  std::string tpu_type{};
  std::string device_type{};
};

/// The device that exactly one of the flags names.
std::optional<Device> check_device(Problems& problems, const DeviceOptions& options);

/// Applies --num-nodes, which sizes a request for GPUs, and notes a flag that is for another kind
/// of hardware. Returns the number of slices: for GPUs one, unless `slices` is none.
int check_node_count(Problems& problems, Device& device, int slices,
                     const std::optional<std::string>& num_nodes, int default_nodes);

}  // namespace xpk::hardware
