#include <bit>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/base/table.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/results.hpp"
#include "xpk/supply/prices.hpp"

namespace xpk::commands {
namespace {

using hardware::Device;

/// That of one slice. `region` may be empty.
std::optional<supply::Price> price_of(const Device& device, const std::string& region,
                                      supply::Kind kind = supply::Kind::on_demand) {
  return supply::any_price(device, device.chips(), kind, region);
}

/// Empty unless the user names a zone, with the flag, the variable or the setting.
std::string region_of_the_user(Session& session) {
  return gcloud::region_of(session.chooser({}).location());
}

std::string memory_cell(const Device& device) {
  if (device.kind == hardware::Kind::cpu) return "-";
  return device.memory_gib() == 0 ? "unknown" : std::to_string(device.memory_gib());
}

/// Reads "1.2TiB", "80 GB" or "512Gi". A bare number counts GiB.
double check_gibibytes(Problems& problems, const std::string& text) {
  std::string quantity = replace_all(lower(text), " ", "");
  if (quantity.ends_with('b')) quantity.pop_back();
  const std::size_t unit = quantity.find_first_of("mgtp");
  if (unit != std::string::npos) quantity[unit] = static_cast<char>(std::toupper(quantity[unit]));
  if (const std::optional<double> bytes =
          parse_quantity(unit == std::string::npos ? quantity + "Gi" : quantity);
      bytes > 0)
    return *bytes / 1024 / mebibyte;
  problems.add(fmt::format("--min-memory cannot be '{}'", text),
               "Give a size, such as 512GiB or 1.2TiB.");
  return 0;
}

double check_dollars(Problems& problems, const std::string& text) {
  std::string_view number = trim(text);
  if (number.starts_with('$')) number.remove_prefix(1);
  if (const std::optional<double> amount = parse_quantity(number);
      amount && number.find_first_not_of("0123456789.") == std::string_view::npos)
    return *amount;
  problems.add(fmt::format("--max-price cannot be '{}'", text),
               "Give US dollars an hour, such as 100 or 12.50.");
  return 0;
}

/// The sizes that most people use, each under its one usual name. If the filters have left none of
/// those, any size will do.
std::vector<Device> usual_among(const std::vector<Device>& devices) {
  std::vector<Device> named;
  std::ranges::copy_if(devices, std::back_inserter(named),
                       [](const Device& device) { return device.name == device.device_type; });
  std::vector<Device> usual;
  std::ranges::copy_if(named, std::back_inserter(usual), [](const Device& device) {
    return device.kind == hardware::Kind::cpu
               ? device.vms_per_slice == 1
               : std::has_single_bit(static_cast<unsigned>(device.chips()));
  });
  return usual.empty() ? named : usual;
}

Json json_of(const Device& device, const std::string& region) {
  Json result = {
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
      {"memory_gib", device.memory_gib() == 0 ? Json() : Json(device.memory_gib())},
  };
  result.update(supply::json_of(price_of(device, region)));
  return result;
}

struct DevicesList {
  std::optional<std::string> family;
  std::optional<std::string> chips;
  std::optional<std::string> least_chips;
  std::optional<std::string> most_chips;
  std::optional<std::string> least_memory;
  std::optional<std::string> most_dollars;
  bool lists_all = false;

  void bind(Flags& flags) {
    flags.section("Filters");
    flags.add("--family NAME", family, "Only this family, such as v5p, or all of tpu, gpu or cpu.")
        .suggestions = hardware::family_names();
    flags.add("--chips N", chips, "Only slices of this many chips (for a CPU type, vCPUs).");
    flags.add("--min-chips N", least_chips, "Only slices of at least this many.");
    flags.add("--max-chips N", most_chips, "Only slices of at most this many.");
    flags.add("--min-memory SIZE", least_memory,
              "Only slices with this much accelerator memory, such as 1.2TiB.");
    flags.add("--max-price USD", most_dollars,
              "Only slices whose on-demand list price is known, and at most this much an hour.");
    flags.add("--all", lists_all,
              "On a terminal, list every size and name, as in a pipe. Else only the usual sizes.");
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

  void print(Session& session, const std::vector<Device>& devices,
             const std::string& region) const {
    if (!session.prints_text()) {
      Json items = Json::array();
      for (const Device& device : devices) items.push_back(json_of(device, region));
      return session.print(items, "");
    }
    const bool is_for_a_person = session.terminal().columns(process::Stream::out).has_value();
    const std::vector<Device> shown =
        is_for_a_person && !lists_all ? usual_among(devices) : devices;
    std::vector<Strings> rows = {{"NAME", "KIND", "DEVICE_TYPE", "TOPOLOGY", "CHIPS", "VMS",
                                  "MACHINE_TYPE", "MEMORY_GIB", "USD_PER_HOUR", "REGION"}};
    std::set<std::string> dates;
    for (const Device& device : shown) {
      const std::optional<supply::Price> price = price_of(device, region);
      if (price) dates.insert(price->date);
      rows.push_back({device.name, std::string(hardware::name_of(device.kind)), device.device_type,
                      device.topology.axes.empty() ? "-" : device.topology.text(),
                      std::to_string(device.chips()), std::to_string(device.vms_per_slice),
                      device.machine_type, memory_cell(device), price_cell(price),
                      price ? price->region : "-"});
    }
    if (is_for_a_person) {  // It has to fit in 80 columns.
      for (Strings& row : rows) row = {row[0], row[3], row[4], row[7], row[8], row[9]};
    }
    session.print({}, format_table(rows, session.width(), is_for_a_person ? 2 : 3));
    if (!dates.empty())
      session.console().say(fmt::format("Prices are estimates: on-demand list prices of {}{}.",
                                        *dates.begin(), dates.size() > 1 ? " or later" : ""));
    if (shown.size() < devices.size())
      session.console().say(
          fmt::format("--all lists {} more sizes and names.", devices.size() - shown.size()));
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
    const std::string region = region_of_the_user(session);
    const double gibibytes = least_memory ? check_gibibytes(problems, *least_memory) : 0;
    std::erase_if(devices, [&](const Device& device) {
      return static_cast<double>(device.memory_gib()) < gibibytes;
    });
    if (most_dollars) {
      const double most = check_dollars(problems, *most_dollars);
      std::erase_if(devices, [&](const Device& device) {
        const std::optional<supply::Price> price = price_of(device, region);
        return !price || price->usd_per_hour > most + 0.005;
      });
    }
    session.begin();
    print(session, devices, region);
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
    const std::string region = region_of_the_user(session);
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
        {"Accelerator memory",
         device.kind == hardware::Kind::cpu
             ? ""
             : memory_cell(device) + (device.memory_gib() == 0 ? "" : " GiB")},
        {"Machine type", device.machine_type},
        {"GKE accelerator", device.accelerator},
        {"Placement policy", device.needs_workload_policy ? device.policy_name() : ""},
        {"Sub-slices", join(sub_slices)},
    };
    std::erase_if(rows, [](const Strings& row) { return row.back().empty(); });
    for (const auto& [kind, title] :
         {std::pair(supply::Kind::on_demand, "Price on demand"),
          std::pair(supply::Kind::spot, "Price on Spot"),
          std::pair(supply::Kind::flex_start, "Price with flex-start")}) {
      const std::optional<supply::Price> price = price_of(device, region, kind);
      rows.push_back({title, price ? fmt::format("an estimated {} an hour ({}, {})",
                                                 supply::dollars(price->usd_per_hour),
                                                 price->region, price->date)
                                   : "unknown"});
    }
    session.print(json_of(device, region), format_table(rows, session.width()));
    return ExitCode::success;
  }
};

}  // namespace

Commands device_commands() {
  return {
      {.name = "devices list",
       .summary = "List the hardware that xpk knows, with its memory and its list price.",
       .examples = "xpk devices list --family v6e\nxpk devices list --family tpu --chips 256\nxpk "
                   "devices list --min-memory 1.2TiB --max-price 200",
       .handler = argv::reads<DevicesList>},
      {.name = "devices show",
       .summary = "Show what one slice of a device type is made of, and what it costs.",
       .examples = "xpk devices show v5p-128",
       .handler = argv::reads<DevicesShow>},
  };
}

}  // namespace xpk::commands
