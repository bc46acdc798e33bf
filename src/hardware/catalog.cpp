#include "xpk/hardware/catalog.hpp"

#include <fmt/format.h>

#include "tpu_family.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/data.hpp"
#include "xpk/base/suggestions.hpp"

namespace xpk::hardware {
namespace {

std::vector<Device> gpu_devices() {
  std::vector<Device> devices;
  for (const Json& row : data::json("gpu.yaml")) {
    for (const Json& machine : row.at("machines")) {
      const std::string family = row.at("family");
      const int gpus = machine.at("gpus");
      const std::string type = fmt::format("{}-{}", family, gpus);
      const std::string variant = text_at(machine, "/variant");
      devices.push_back({
          .name = variant.empty() ? type : fmt::format("{}-{}", type, variant),
          .device_type = type,
          .family = family,
          .kind = Kind::gpu,
          .topology = Topology::parse(text_at(row, "/topology")),
          .chips_per_vm = gpus,
          .accelerator = row.at("accelerator"),
          .machine_type = machine.at("type"),
          .gib_per_chip = row.value("memory_gib", 0),
          .needs_workload_policy = flag_at(row, "/workload_policy"),
          .has_network_profile = flag_at(row, "/network_profile"),
          .has_gpudirect = row.contains("gpudirect"),
      });
    }
  }
  return devices;
}

std::vector<Device> cpu_devices() {
  std::vector<Device> devices;
  for (const Json& row : data::json("cpu.yaml")) {
    for (const int vms : row.at("vms")) {
      const std::string machine_type = row.at("type");
      const std::string name = fmt::format("{}-{}", machine_type, vms);
      devices.push_back({
          .name = name,
          .device_type = name,
          .family = machine_type,
          .kind = Kind::cpu,
          .vms_per_slice = vms,
          .chips_per_vm = row.at("vcpus"),
          .machine_type = machine_type,
      });
    }
  }
  return devices;
}

/// The devices that are rows in data/, not derived from topologies.
const std::vector<Device>& listed_devices() {
  static const std::vector<Device> devices = [] {
    std::vector<Device> rows = gpu_devices();
    append(rows, cpu_devices());
    return rows;
  }();
  return devices;
}

/// The sizes on either side of `size` among the devices of a family.
Strings neighbouring_sizes(const std::vector<Device>& family, std::int64_t size) {
  Strings neighbours;
  for (const Device& device : family) {
    if (device.name != device.device_type) continue;
    if (parse_integer(split(device.name, '-').back()) < size) {
      neighbours = {device.name};
    } else {
      neighbours.push_back(device.name);
      break;
    }
  }
  return neighbours;
}

}  // namespace

std::vector<Device> all_devices() {
  std::vector<Device> devices;
  for (const TpuFamily& family : TpuFamily::all()) append(devices, family.devices());
  append(devices, listed_devices());
  return devices;
}

std::optional<Device> find_device(std::string_view name) {
  const std::string wanted = lower(trim(name));
  const std::vector<std::string_view> parts = split(wanted, '-');
  if (const auto family = parts.size() == 2 ? TpuFamily::called(parts[0]) : std::nullopt)
    return family->find(parts[1]);
  for (const Device& device : listed_devices()) {
    if (device.name == wanted) return device;
  }
  return std::nullopt;
}

std::vector<Device> devices_of(std::string_view family) {
  const std::string wanted = lower(trim(family));
  if (const auto tpu = TpuFamily::called(wanted)) return tpu->devices();
  std::vector<Device> devices = listed_devices();
  std::erase_if(devices, [&](const Device& device) { return device.family != wanted; });
  return devices;
}

const Device* find_by_machine(const std::string& machine_type) {
  static const std::vector<Device> devices = all_devices();
  const auto found = std::ranges::find(devices, machine_type, &Device::machine_type);
  return found == devices.end() ? nullptr : &*found;
}

Strings family_names(bool with_other_names) {
  Strings names;
  for (const TpuFamily& family : TpuFamily::all()) {
    names.push_back(family.name());
    if (with_other_names && !family.other_name().empty()) names.push_back(family.other_name());
  }
  for (const Device& device : listed_devices()) {
    if (!has(names, device.family)) names.push_back(device.family);
  }
  return names;
}

Strings suggest_devices(std::string_view name) {
  const std::string wanted = lower(trim(name));
  if (const std::size_t dash = wanted.rfind('-'); dash != std::string::npos) {
    const std::vector<Device> family = devices_of(wanted.substr(0, dash));
    const auto size = parse_integer(wanted.substr(dash + 1));
    if (size && !family.empty()) return neighbouring_sizes(family, *size);
  }
  Strings names;
  for (Device& device : all_devices()) names.push_back(std::move(device.name));
  return nearest(wanted, names);
}

std::optional<Device> check_device(Problems& problems, std::string_view name) {
  std::optional<Device> device = find_device(name);
  if (!device) {
    problems.add(fmt::format("unknown device type '{}'", name),
                 did_you_mean(suggest_devices(name), "`xpk devices list` shows them all."));
  }
  return device;
}

std::optional<Device> check_device(Problems& problems, const DeviceOptions& options) {
  if (options.tpu_type.empty() && options.device_type.empty()) {
    problems.add("no hardware is named",
                 "Pass --tpu-type or --device-type, such as --tpu-type=v5p-8.");
    return std::nullopt;
  }
  if (!options.tpu_type.empty() && !options.device_type.empty()) {
    problems.add("--tpu-type and --device-type are both given", "Pass only one of them.");
    return std::nullopt;
  }
  std::optional<Device> device =
      check_device(problems, options.tpu_type.empty() ? options.device_type : options.tpu_type);
  if (device && device->kind == Kind::gpu && !options.tpu_type.empty()) {
    problems.note(fmt::format("{0} is a GPU type. Pass it as --device-type={0}.", device->name));
  }
  return device;
}

int check_node_count(Problems& problems, Device& device, int slices,
                     const std::optional<std::string>& num_nodes, int default_nodes) {
  if (device.kind != Kind::gpu) {
    if (num_nodes) {
      problems.note("--num-nodes has no effect: it is for GPUs. --num-slices sets the size.");
    }
    return slices;
  }
  device.vms_per_slice = num_nodes
                             ? check_number(problems, "--num-nodes", *num_nodes, {1, limits::nodes})
                             : default_nodes;
  if (slices > 1) {
    problems.note(fmt::format("--num-slices has no effect on GPUs, so this is {}. {}",
                              count_of(device.vms_per_slice, "node"),
                              num_nodes ? "Leave it out: --num-nodes sets the size."
                                        : fmt::format("For more, pass --num-nodes={}.", slices)));
  }
  return std::min(slices, 1);
}

}  // namespace xpk::hardware
