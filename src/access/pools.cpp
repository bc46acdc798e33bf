#include "xpk/access/pools.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "xpk/base/suggestions.hpp"
#include "xpk/hardware/catalog.hpp"

namespace xpk::access {
namespace {

constexpr auto slicing_names = std::to_array<std::string_view>({"none", "sub", "super"});
constexpr auto capacity_names =
    std::to_array<std::string_view>({"on-demand", "spot", "flex", "reserved"});

Strings names_of(std::span<const Pool> pools) {
  Strings names;
  for (const Pool& pool : pools) names.push_back(pool.name);
  return names;
}

/// Its device type, unless that stands for another shape or another machine.
std::string shortest_name(const hardware::Device& device) {
  const hardware::Device usual = hardware::find_device(device.device_type).value_or(device);
  return usual.topology == device.topology && usual.machine_type == device.machine_type
             ? device.device_type
             : device.name;
}

/// Keeps those for which `test` holds, unless there are none. Returns whether there are.
bool narrow(std::vector<Pool>& pools, const auto& test) {
  if (std::ranges::none_of(pools, test)) return false;
  std::erase_if(pools, std::not_fn(test));
  return true;
}

/// The records do not say whether the cluster's own slices are sliced, so those may be.
bool may_be_sliced_to(const Pool& pool, const hardware::Device& job) {
  if (pool.device.family != job.family || job.topology.axes.empty()) return false;
  if (pool.device.topology == job.super_slice_cube)
    return !pool.is_added || pool.slicing == Slicing::super;
  return has(pool.device.sub_slices, job.topology) &&
         (!pool.is_added || pool.slicing == Slicing::sub);
}

/// Whether a pod for it is like one for any other pool of its hardware.
bool is_plain(const Pool& pool) {
  return pool.slicing == Slicing::none && !pool.autoprovisioning && !pool.device.has_gpudirect;
}

}  // namespace

std::string topology_name(Slicing slicing, const std::string& added_pool) {
  if (slicing == Slicing::none) return "";
  return fmt::format("{}{}-slice-topology", added_pool.empty() ? "" : added_pool + "-",
                     slicing_names.at(static_cast<std::size_t>(slicing)));
}

std::string sub_slice_label(const hardware::Topology& shape) {
  return "cloud.google.com/gke-tpu-slice-" + shape.text() + "-id";
}

std::string_view short_name(Capacity::Kind kind) {
  return capacity_names.at(static_cast<std::size_t>(kind));
}

std::string Pool::name_for(const hardware::Device& device, Capacity::Kind kind) {
  return fmt::format("{}-{}", replace_all(shortest_name(device), "_", "-"), short_name(kind));
}

std::optional<Pool> Pool::assumed(const std::string& name) {
  using enum Capacity::Kind;
  if (const auto device = hardware::find_device(name))
    return Pool{.name = name_for(*device, on_demand), .is_added = true, .device = *device};
  for (const Capacity::Kind kind : {on_demand, spot, flex_start, reservation}) {
    const std::string ending = fmt::format("-{}", short_name(kind));
    if (!name.ends_with(ending)) continue;
    if (const auto device = hardware::find_device(name.substr(0, name.size() - ending.size())))
      return Pool{
          .name = name, .is_added = true, .device = *device, .capacity = Capacity{.kind = kind}};
  }
  return std::nullopt;
}

std::optional<Pool> Pool::parse(const std::string& name, const Json& record) {
  const auto device = hardware::find_device(text_at(record, "/device"));
  const auto* const slicing = std::ranges::find(slicing_names, text_at(record, "/slicing"));
  const std::string kind = text_at(record, "/capacity");
  Problems problems;
  Pool pool{.name = name,
            .is_added = true,
            .vms = number_at(record, "/vms"),
            .capacity = check_capacity(problems, {.on_demand = kind == "on-demand",
                                                  .spot = kind == "spot",
                                                  .flex = kind == "flex",
                                                  .reservation = text_at(record, "/reservation")}),
            .scales_to_zero = flag_at(record, "/scale_to_zero"),
            .zone = text_at(record, "/zone"),
            .has_topology_labels = flag_at(record, "/topology_labels"),
            .has_queued_provisioning = flag_at(record, "/queued_provisioning")};
  if (number_at(record, "/format") != 1 || !device || slicing == slicing_names.end() ||
      !pool.capacity)
    return std::nullopt;
  pool.device = *device;
  pool.slicing = static_cast<Slicing>(slicing - slicing_names.begin());
  if (record.contains("cpu_limit")) pool.cpu_limit = number_at(record, "/cpu_limit");
  if (record.contains("most_chips"))
    pool.autoprovisioning = {.least = number_at(record, "/least_chips"),
                             .most = number_at(record, "/most_chips")};
  return pool;
}

Json Pool::record() const {
  const Capacity source = capacity.value_or(Capacity());
  Json result = {{"format", 1},
                 {"device", shortest_name(device)},
                 {"vms", vms},
                 {"capacity", short_name(source.kind)},
                 {"zone", zone},
                 {"slicing", slicing_names.at(static_cast<std::size_t>(slicing))},
                 {"topology_labels", has_topology_labels},
                 {"queued_provisioning", has_queued_provisioning}};
  if (!source.reservations.empty()) result["reservation"] = source.reservations_as_typed;
  if (cpu_limit) result["cpu_limit"] = *cpu_limit;
  if (scales_to_zero) result["scale_to_zero"] = true;
  if (autoprovisioning)
    result.update(
        {{"least_chips", autoprovisioning->least}, {"most_chips", autoprovisioning->most}});
  return result;
}

bool Pool::has(const hardware::Device& wanted) const {
  if (autoprovisioning) return wanted.accelerator == device.accelerator;
  return wanted.device_type == device.device_type &&
         (!is_added || wanted.topology == device.topology);
}

const Pool& find_pool(std::span<const Pool> pools, const std::string& name,
                      const std::string& cluster) {
  if (const auto named = std::ranges::find(pools, name, &Pool::name); named != pools.end())
    return *named;
  const std::optional<hardware::Device> device = hardware::find_device(name);
  const auto has_it = [&](const Pool& pool) { return device && pool.has(*device); };
  const auto first = std::ranges::find_if(pools, has_it);
  if (first == pools.end()) {
    throw Error(Fault::failure, fmt::format("cluster {} has no pool {}", cluster, name),
                pools.empty() ? "`xpk pool list` shows its pools."
                              : fmt::format("It has {}.", some_of(names_of(pools))));
  }
  if (!first->is_added || std::ranges::count_if(pools, has_it) == 1) return *first;
  std::vector<Pool> several;
  std::ranges::copy_if(pools, std::back_inserter(several), has_it);
  throw Error(Fault::failure, fmt::format("cluster {} has several pools of {}", cluster, name),
              fmt::format("Name one of {}.", join(names_of(several))));
}

std::vector<Pool> pools_for(std::vector<Pool> pools, const hardware::Device& job, std::int64_t vms,
                            const std::optional<Capacity>& capacity) {
  const auto is_certain = [&](const Pool& pool) {
    return pool.has(job) || (pool.is_added && may_be_sliced_to(pool, job));
  };
  if (!narrow(pools, is_certain) &&
      !narrow(pools, [&](const Pool& pool) { return may_be_sliced_to(pool, job); }))
    return {};
  if (capacity && pools.size() > 1 &&
      !narrow(pools,
              [&](const Pool& pool) {
                return pool.capacity && pool.capacity->kind == capacity->kind;
              }) &&
      !narrow(pools, [](const Pool& pool) { return !pool.capacity || pool.autoprovisioning; })) {
    throw Error(Fault::failure,
                fmt::format("no pool has {} as {}", job.name, flag_name(capacity->kind)),
                fmt::format("It is in {}. Leave the flag out, and Kueue picks one.",
                            join(names_of(pools))));
  }
  if (!narrow(pools, [&](const Pool& pool) { return pool.chips() >= vms * job.chips_per_vm; }))
    return {*std::ranges::max_element(pools, {}, &Pool::chips)};
  if (!is_plain(pools.front())) return {pools.front()};
  narrow(pools, is_plain);
  return pools;
}

}  // namespace xpk::access
