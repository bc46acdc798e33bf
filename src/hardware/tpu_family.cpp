#include "tpu_family.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/files.hpp"
#include "xpk/base/text.hpp"

namespace xpk::hardware {
namespace {

constexpr int chips_in_a_full_vm = 4;

int fact_at(const Json& facts, std::string_view path) {
  return static_cast<int>(number_at(facts, path));
}

/// The boxes of exactly `chips` chips that the rule `cubes` allows.
std::vector<Topology> boxes_of_cubes(const Json& cubes, int chips) {
  const int edge = fact_at(cubes, "/edge");
  const int chips_in_a_cube = edge * edge * edge;
  const int count = chips / chips_in_a_cube;
  std::vector<Topology> boxes;
  if (chips % chips_in_a_cube != 0 || count > fact_at(cubes, "/most")) return boxes;
  for (int x = 1; x <= count; ++x) {
    for (int y = 1; x * y <= count; ++y) {
      if (count % (x * y) != 0) continue;
      Topology box{.axes = {x * edge, y * edge, count / (x * y) * edge}};
      if (std::ranges::max(box.axes) <= fact_at(cubes, "/longest_axis") &&
          (flag_at(cubes, "/any_axis_order") || std::ranges::is_sorted(box.axes))) {
        boxes.push_back(std::move(box));
      }
    }
  }
  return boxes;
}

std::vector<Topology> sub_slices_of(const Json& facts, const Topology& whole) {
  std::vector<Topology> parts;
  for (const Json& listed : at(facts, "/sub_slices")) {
    Topology part = Topology::parse(listed.get<std::string>());
    if (std::ranges::equal(part.axes, whole.axes, std::less_equal())) {
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

Topology super_slice_cube_of(const Json& facts, const Topology& whole) {
  const int edge = fact_at(facts, "/cubes/edge");
  if (!flag_at(facts, "/cubes/super_slicing") || std::ranges::min(whole.axes) < edge) return {};
  return {.axes = {edge, edge, edge}};
}

}  // namespace

TpuFamily::TpuFamily(const data::File& file)
    : name_(Path(file.name).stem()), facts_(Json::parse(file.content)) {}

const std::vector<TpuFamily>& TpuFamily::all() {
  static const std::vector<TpuFamily> families = [] {
    std::vector<TpuFamily> found;
    for (const data::File& file : data::files()) {
      if (file.name.starts_with("tpu/")) found.push_back(TpuFamily(file));
    }
    return found;
  }();
  return families;
}

std::optional<TpuFamily> TpuFamily::called(std::string_view name) {
  // Parsing all of them would take a tenth of a dry run's time.
  const std::span<const data::File> files = data::files();
  const auto own = std::ranges::find(files, fmt::format("tpu/{}.yaml", name), &data::File::name);
  if (own != files.end()) return TpuFamily(*own);
  const auto other = std::ranges::find(all(), name, &TpuFamily::other_name);
  return name.empty() || other == all().end() ? std::nullopt : std::optional(*other);
}

std::vector<Device> TpuFamily::devices() const {
  std::vector<Device> devices;
  for (const int chips : chip_counts()) append(devices, devices_of(chips));
  return devices;
}

std::optional<Device> TpuFamily::find(std::string_view size) const {
  constexpr double most_chips = 1e6;
  double chips = has(size, 'x') ? 1 : 1.0 / fact_at(facts_, "/cores_per_chip");
  for (const std::string_view factor : split(size, 'x')) {
    chips *= static_cast<double>(parse_integer(factor).value_or(0));
  }
  if (chips < 1 || chips > most_chips) return std::nullopt;
  const std::string name = fmt::format("{}-{}", name_, size);
  for (Device& device : devices_of(static_cast<int>(chips))) {
    if (device.name == name) return std::move(device);
  }
  return std::nullopt;
}

std::vector<Topology> TpuFamily::topologies_of(int chips) const {
  std::vector<Topology> topologies;
  if (facts_.contains("cubes")) topologies = boxes_of_cubes(facts_["cubes"], chips);
  for (const Json& listed : at(facts_, "/topologies")) {
    Topology topology = Topology::parse(listed.get<std::string>());
    if (topology.chips() == chips) topologies.push_back(std::move(topology));
  }
  std::ranges::sort(topologies);
  return topologies;
}

std::vector<int> TpuFamily::chip_counts() const {
  std::set<int> counts;
  for (const Json& listed : at(facts_, "/topologies")) {
    counts.insert(Topology::parse(listed.get<std::string>()).chips());
  }
  const int edge = fact_at(facts_, "/cubes/edge");
  for (int cubes = 1; cubes <= fact_at(facts_, "/cubes/most"); ++cubes) {
    counts.insert(cubes * edge * edge * edge);
  }
  return {counts.begin(), counts.end()};
}

std::vector<Device> TpuFamily::devices_of(int chips) const {
  const std::vector<Topology> topologies = topologies_of(chips);
  if (topologies.empty()) return {};
  const auto preferred = std::ranges::find_if(topologies, [&](const Topology& topology) {
    return has(at(facts_, "/preferred"), Json(topology.text()));
  });
  std::vector<Device> devices = {
      describe(preferred == topologies.end() ? topologies.front() : *preferred)};
  devices.front().name = devices.front().device_type;
  for (const Topology& topology : topologies) devices.push_back(describe(topology));
  for (Device& device : devices) device.shares_device_type = topologies.size() > 1;
  return devices;
}

Device TpuFamily::describe(const Topology& topology) const {
  const int chips = topology.chips();
  const int chips_per_vm = std::min(chips, chips_in_a_full_vm);
  const int vms = chips / chips_per_vm;
  return {
      .name = fmt::format("{}-{}", name_, topology.text()),
      .device_type = fmt::format("{}-{}", name_, chips * fact_at(facts_, "/cores_per_chip")),
      .family = name_,
      .kind = Kind::tpu,
      .topology = topology,
      .vms_per_slice = vms,
      .chips_per_vm = chips_per_vm,
      .accelerator = text_at(facts_, "/accelerator"),
      .machine_type = entry_at(facts_, "/machine_types", std::to_string(chips_per_vm)),
      .gib_per_chip = fact_at(facts_, "/chip/hbm_gib"),
      .needs_workload_policy = vms > 1 && flag_at(facts_, "/workload_policy"),
      .has_network_profile = flag_at(facts_, "/network_profile"),
      .pathways_name = text_at(facts_, "/pathways_name"),
      .containers_per_vm = std::clamp(fact_at(facts_, "/containers_per_vm"), 1, chips_per_vm),
      .devices_per_chip = fact_at(
          facts_, at(facts_, "/chip/devices").is_null() ? "/cores_per_chip" : "/chip/devices"),
      .sub_slices = sub_slices_of(facts_, topology),
      .super_slice_cube = super_slice_cube_of(facts_, topology),
  };
}

}  // namespace xpk::hardware
