#include "xpk/access/records.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::access {
namespace {

constexpr auto autoprovision = "AUTOPROVISION";
constexpr auto cpu_limit_key = "cpu_limit";
constexpr auto scaling_key = "scale_to_zero";

std::string stop_key(const std::string& added_pool) {
  return added_pool.empty() ? "stopped" : "stopped." + added_pool;
}

Records::Data data_of(const Json& config_map) {
  Records::Data data;
  for (const auto& [key, value] : at(config_map, "/data").items()) data[key] = text_at(value, "");
  return data;
}

std::string value_in(const Records::Data& data, const std::string& key) {
  const auto found = data.find(key);
  return found == data.end() ? "" : std::string(trim(found->second));
}

}  // namespace

std::vector<Json> Records::identities(const std::string& cluster) {
  const auto config_map = [&](const char* suffix) {
    return kube::object("v1", "ConfigMap", cluster + suffix, kube::default_namespace);
  };
  return {config_map("-resources-configmap"), config_map("-metadata-configmap")};
}

std::vector<Json> Records::all_identities(const std::string& cluster) {
  std::vector<Json> all = identities(cluster);
  all.push_back(
      kube::object("v1", "ConfigMap", cluster + "-pools-configmap", kube::default_namespace));
  return all;
}

plan::Step Records::read(const kube::Context& context, const std::string& cluster) {
  return kube::get_objects(context, "the cluster's records", all_identities(cluster));
}

Records Records::among(std::span<const Json> objects, const std::string& cluster) {
  const std::vector<Json> wanted = all_identities(cluster);
  Records records{.metadata = data_of(kube::find_object(objects, wanted[1]))};
  if (const Json& found = kube::find_object(objects, wanted[0]); !found.is_null()) {
    records.resources = data_of(found);
  }
  for (const auto& [name, text] : data_of(kube::find_object(objects, wanted[2]))) {
    const auto pool = Pool::parse(name, Json::parse(text, nullptr, /*allow_exceptions=*/false));
    if (!pool) {
      throw Error(Fault::failure, fmt::format("this xpk cannot read the record of pool {}", name),
                  fmt::format("A later release may have written it. It is in the ConfigMap {}.",
                              kube::name_of(wanted[2])));
    }
    records.added.emplace_back(*pool).stop = records.stop_of(name);
  }
  return records;
}

Json Records::pools_object(const std::string& cluster) const {
  Json config_map = all_identities(cluster).back();
  for (const Pool& pool : added) config_map["data"][pool.name] = pool.record().dump();
  return config_map;
}

std::vector<Pool> Records::pools() const {
  std::vector<Pool> all;
  for (const auto& [device, vms] : devices())
    all.push_back({.name = device.device_type,
                   .device = device,
                   .vms = vms,
                   .capacity = capacity(),
                   .cpu_limit = device.kind == hardware::Kind::cpu
                                    ? parse_integer(value_in(metadata, cpu_limit_key))
                                    : std::nullopt});
  if (resources && resources->contains("maximum_chips")) {
    const std::vector<hardware::Device> catalog = hardware::all_devices();
    const auto any = std::ranges::find_if(catalog, [&](const hardware::Device& device) {
      return autoprovisioned_chips(device.accelerator).has_value();
    });
    if (any != catalog.end()) {
      const gcloud::ChipRange chips = {
          .least = parse_integer(value_in(*resources, "minimum_chips")).value_or(0),
          .most = *autoprovisioned_chips(any->accelerator)};
      all.push_back({.name = any->device_type,
                     .device = *any,
                     .capacity = capacity(),
                     .autoprovisioning = chips});
    }
  }
  for (Pool& own : all) {
    own.scales_to_zero = scales_to_zero();
    own.stop = stop_of("");
  }
  append(all, added);
  return all;
}

Records Records::of(const std::string& added_pool) const {
  if (added_pool.empty()) return *this;
  Records view{.metadata = metadata};
  view.metadata.erase("capacity_type");
  view.set_cpu_limit({});
  view.set_scales_to_zero(false);
  view.set_stop("", stop_of(added_pool));
  const auto pool = std::ranges::find(added, added_pool, &Pool::name);
  if (pool == added.end()) return view;
  view.set_capacity(pool->capacity);
  view.set_cpu_limit(pool->cpu_limit);
  view.set_scales_to_zero(pool->scales_to_zero);
  if (const auto& chips = pool->autoprovisioning) {
    view.set_autoprovisioned(pool->device.accelerator, chips->least, chips->most);
  } else {
    view.set_devices(pool->device, pool->vms);
  }
  return view;
}

std::vector<Json> Records::objects(const std::string& cluster) const {
  std::vector<Json> config_maps = identities(cluster);
  config_maps[0]["data"] = resources.value_or(Data());
  config_maps[1]["data"] = metadata;
  return config_maps;
}

std::vector<std::pair<hardware::Device, std::int64_t>> Records::devices() const {
  std::vector<std::pair<hardware::Device, std::int64_t>> found;
  for (const auto& [key, value] : resources.value_or(Data())) {
    const auto vms = parse_integer(trim(value));
    if (auto device = hardware::find_device(key); device && vms) found.emplace_back(*device, *vms);
  }
  return found;
}

void Records::set_devices(const hardware::Device& device, std::int64_t vms) {
  resources = Data{{device.device_type, std::to_string(vms)}};
}

std::optional<std::int64_t> Records::autoprovisioned_chips(const std::string& accelerator) const {
  if (!resources || value_in(*resources, accelerator) != autoprovision) return std::nullopt;
  return parse_integer(value_in(*resources, "maximum_chips")).value_or(0);
}

void Records::set_autoprovisioned(const std::string& accelerator, std::int64_t least_chips,
                                  std::int64_t most_chips) {
  resources = Data{{accelerator, autoprovision},
                   {"minimum_chips", std::to_string(least_chips)},
                   {"maximum_chips", std::to_string(most_chips)}};
}

std::optional<Capacity> Records::capacity() const {
  // Cluster Toolkit writes the type in lower case, and "None" for no reservation.
  const std::string type = lower(value_in(metadata, "capacity_type"));
  const std::string reservation = value_in(metadata, "reservation_id");
  Problems problems;
  const auto capacity = check_capacity(
      problems, {.on_demand = type == "on_demand",
                 .spot = type == "spot",
                 .flex = type == "flex_start",
                 .reservation = type == "reservation" && reservation != "None" ? reservation : ""});
  return problems.all().empty() ? capacity : std::nullopt;
}

void Records::set_capacity(const std::optional<Capacity>& capacity) {
  if (!capacity) {
    metadata.try_emplace("capacity_type", "UNKNOWN");
    return;
  }
  metadata["capacity_type"] = record_name(capacity->kind);
  metadata.erase("reservation_id");
  if (!capacity->reservations.empty()) metadata["reservation_id"] = capacity->reservations_as_typed;
}

void Records::set_cpu_limit(std::optional<std::int64_t> limit) {
  metadata.erase(cpu_limit_key);
  if (limit) metadata[cpu_limit_key] = std::to_string(*limit);
}

bool Records::scales_to_zero() const { return value_in(metadata, scaling_key) == "true"; }

void Records::set_scales_to_zero(bool scales) {
  metadata.erase(scaling_key);
  if (scales) metadata[scaling_key] = "true";
}

// It is "CHIPS,NODE_POOL=NODES,...". Upstream splits this ConfigMap at spaces and colons.
std::optional<Stop> Records::stop_of(const std::string& added_pool) const {
  const std::string text = value_in(metadata, stop_key(added_pool));
  if (text.empty()) return std::nullopt;
  const auto number_in = [&](std::string_view item) {
    const std::int64_t number = parse_integer(split(item, '=').back()).value_or(-1);
    if (number >= 0 && number <= INT32_MAX) return static_cast<int>(number);
    throw Error(Fault::failure,
                fmt::format("this xpk cannot read the record {}: {}", stop_key(added_pool), text),
                "A later release may have written it. It is in the cluster's metadata ConfigMap.");
  };
  const std::vector<std::string_view> items = split(text, ',');
  Stop stop{.chips_left = number_in(items.front())};
  for (const std::string_view item : std::span(items).subspan(1))
    stop.sizes.emplace(split(item, '=').front(), number_in(item));
  return stop;
}

void Records::set_stop(const std::string& added_pool, const std::optional<Stop>& stop) {
  metadata.erase(stop_key(added_pool));
  if (!stop) return;
  std::string& text = metadata[stop_key(added_pool)] = std::to_string(stop->chips_left);
  for (const auto& [pool, nodes] : stop->sizes) text += fmt::format(",{}={}", pool, nodes);
}

std::optional<gcloud::Tensorboard> Records::tensorboard() const {
  gcloud::Tensorboard board{.region = value_in(metadata, "tensorboard_region"),
                            .name = value_in(metadata, "tensorboard_name"),
                            .id = value_in(metadata, "tensorboard_id")};
  if (board.region.empty() || board.name.empty() || board.id.empty()) return std::nullopt;
  return board;
}

void Records::set_tensorboard(const gcloud::Tensorboard& board) {
  metadata["tensorboard_region"] = board.region;
  metadata["tensorboard_name"] = board.name;
  metadata["tensorboard_id"] = board.id;
}

bool Records::names_toolkit() const { return value_in(metadata, "provisioner") == "gcluster"; }

void Records::name_toolkit() { metadata["provisioner"] = "gcluster"; }

std::string Records::writer() const { return value_in(metadata, "xpk_version"); }

void Records::set_writer(std::string_view version) { metadata["xpk_version"] = version; }

std::string Records::hardware_flags() const {
  std::string hardware;
  for (const auto& [device, vms] : devices()) {
    hardware = fmt::format("--device-type={} {}", device.name, device.size_flag(vms));
  }
  if (Data data = resources.value_or(Data()); !hardware.empty() && data.contains("maximum_chips")) {
    hardware += fmt::format(
        " --enable-autoprovisioning --autoprovisioning-min-chips={} "
        "--autoprovisioning-max-chips={}",
        data["minimum_chips"], data["maximum_chips"]);
  }
  return hardware;
}

}  // namespace xpk::access
