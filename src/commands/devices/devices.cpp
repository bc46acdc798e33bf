#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/commands/commands.hpp"

namespace xpk::commands {
namespace {

using hardware::Device;

Json json_of(const Device& device) {
  return {
      {"name", device.name},
      {"device_type", device.device_type},
      {"family", device.family},
      {"accelerator_type", hardware::name_of(device.kind)},
      {"topology", device.topology.text()},
      {"vms_per_slice", device.vms_per_slice},
      {"chips_per_vm", device.chips_per_vm},
      {"chips", device.chips()},
      {"gke_accelerator", device.accelerator},
      {"gce_machine_type", device.machine_type},
  };
}

struct DevicesList {
  std::optional<std::string> family;
  std::optional<std::string> chips;
  std::optional<std::string> least_chips;
  std::optional<std::string> most_chips;

  void bind(Flags& flags) {
    flags.section("Filters");
    flags.add("--family NAME", family, "Only this family, such as v5p, or all of tpu, gpu or cpu.")
        .suggestions = hardware::family_names();
    flags.add("--chips N", chips, "Only slices of this many chips (for a CPU type, vCPUs).");
    flags.add("--min-chips N", least_chips, "Only slices of at least this many.");
    flags.add("--max-chips N", most_chips, "Only slices of at most this many.");
  }

  std::vector<Device> of_the_family(Problems& problems) const {
    if (!family) return hardware::all_devices();
    std::vector<Device> devices = hardware::devices_of(*family);
    if (!devices.empty()) return devices;
    std::ranges::copy_if(hardware::all_devices(), std::back_inserter(devices), [&](auto& device) {
      return lower(hardware::name_of(device.kind)) == lower(*family);
    });
    if (devices.empty()) {
      problems.add(fmt::format("--family cannot be '{}'", *family),
                   "Give tpu, gpu, cpu or one of " + join(hardware::family_names()) + ".");
    }
    return devices;
  }

  ExitCode run(Session& session) const {
    Problems& problems = session.problems();
    std::vector<Device> devices = of_the_family(problems);
    const auto keep = [&](const char* flag, const std::optional<std::string>& text, auto compare) {
      if (!text) return;
      const int bound = check_number(problems, flag, *text, {1});
      std::erase_if(devices, [&](const Device& device) { return !compare(device.chips(), bound); });
    };
    keep("--chips", chips, std::equal_to());
    keep("--min-chips", least_chips, std::greater_equal());
    keep("--max-chips", most_chips, std::less_equal());
    session.begin();

    Json items = Json::array();
    std::vector<Strings> rows = {
        {"NAME", "KIND", "DEVICE_TYPE", "TOPOLOGY", "CHIPS", "VMS", "MACHINE_TYPE"}};
    for (const Device& device : devices) {
      items.push_back(json_of(device));
      rows.push_back({device.name, std::string(hardware::name_of(device.kind)), device.device_type,
                      device.topology.axes.empty() ? "-" : device.topology.text(),
                      std::to_string(device.chips()), std::to_string(device.vms_per_slice),
                      device.machine_type});
    }
    session.print(items, format_table(rows));
    return ExitCode::success;
  }
};

struct DevicesShow {
  std::string name;

  void bind(Flags& flags) {
    flags.section("Hardware");
    flags.add("DEVICE_TYPE", name, "A name from `xpk devices list`, such as v5p-128.");
  }

  ExitCode run(Session& session) const {
    const Device device = hardware::check_device(session.problems(), name).value_or(Device());
    session.begin();
    Strings other_names;
    Strings other_shapes;
    for (const Device& other : hardware::devices_of(device.family)) {
      if (other.device_type != device.device_type || other.name == device.name) continue;
      const bool is_same =
          other.topology == device.topology && other.machine_type == device.machine_type;
      (is_same ? other_names : other_shapes).push_back(other.name);
    }
    Strings sub_slices;
    for (const hardware::Topology& shape : device.sub_slices) sub_slices.push_back(shape.text());

    const std::string unit = device.kind == hardware::Kind::cpu ? "vCPUs" : "Chips";
    std::vector<Strings> rows = {
        {"Name", device.name},
        {"Also called", join(other_names)},
        {"Device type", device.device_type},
        {"Same device type", join(other_shapes)},
        {"Kind", std::string(hardware::name_of(device.kind))},
        {"Topology", device.topology.text()},
        {unit, std::to_string(device.chips())},
        {"VMs", std::to_string(device.vms_per_slice)},
        {unit + " per VM", std::to_string(device.chips_per_vm)},
        {"Machine type", device.machine_type},
        {"GKE accelerator", device.accelerator},
        {"Placement policy", device.needs_workload_policy ? device.policy_name() : ""},
        {"Sub-slices", join(sub_slices)},
    };
    std::erase_if(rows, [](const Strings& row) { return row.back().empty(); });
    session.print(json_of(device), format_table(rows));
    return ExitCode::success;
  }
};

}  // namespace

Commands device_commands() {
  return {
      {.name = "devices list",
       .summary = "List the hardware that xpk knows.",
       .examples = "xpk devices list --family v6e\nxpk devices list --family tpu --chips 256",
       .handler = argv::reads<DevicesList>},
      {.name = "devices show",
       .summary = "Show what one slice of a device type is made of.",
       .examples = "xpk devices show v5p-128",
       .handler = argv::reads<DevicesShow>},
  };
}

}  // namespace xpk::commands
