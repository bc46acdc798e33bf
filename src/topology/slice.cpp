#include "xpk/topology/slice.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/error.hpp"

namespace xpk::topology {
namespace {

constexpr std::array<std::string_view, 3> feature_names = {"UNSUPPORTED", "V1", "V2"};

std::optional<int> chip_figure(const Json& facts, const std::string& key) {
  const Json& value = at(facts, "/chip/" + key);
  return value.is_number() ? std::optional(value.get<int>()) : std::nullopt;
}

EmbeddingFeature feature_of(const Json& facts) {
  const auto* name = std::ranges::find(feature_names, text_at(facts, "/chip/embedding_feature"));
  if (name == feature_names.end()) return EmbeddingFeature::unsupported;
  return static_cast<EmbeddingFeature>(name - feature_names.begin());
}

std::array<bool, 3> wraps_of(const Json& facts, const Shape& shape) {
  const std::int64_t unit = number_at(facts, "/wrap_around/multiple_of");
  std::array<bool, 3> wraps{};
  for (const Axis axis : chip_axes) wraps[axis] = unit > 0 && shape[axis] % unit == 0;
  if (flag_at(facts, "/wrap_around/all_or_none") && has(wraps, false)) return {};
  return wraps;
}

std::optional<FixedOrder> jax_order_of(const Json& facts, const hardware::Topology& topology) {
  for (const Json& order : at(facts, "/jax_orders")) {
    if (!has(order.at("topologies"), Json(topology.text()))) continue;
    return FixedOrder{.ids = order.at("ids"), .needs_one_axis = flag_at(order, "/needs_one_axis")};
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(EmbeddingFeature feature) {
  return feature_names.at(static_cast<std::size_t>(feature));
}

Strings Slice::wrapping_axes() const {
  Strings names;
  for (const Axis axis : chip_axes) {
    if (wraps(axis)) names.emplace_back(name_of(axis));
  }
  return names;
}

Slice slice_of(const hardware::Device& device) {
  if (device.kind != hardware::Kind::tpu) {
    throw Error(Fault::usage, fmt::format("{} is not a TPU, so it has no mesh", device.name),
                device.kind == hardware::Kind::gpu
                    ? "For its links, save what `nvidia-smi topo -m` prints on such a machine, and "
                      "see `xpk topology gpu --help`."
                    : "`xpk devices list --family tpu` shows the TPUs.");
  }
  const Json facts = data::json(fmt::format("tpu/{}.yaml", device.family));
  const int cores = facts.at("cores_per_chip");
  Shape shape = {1, 1, 1, device.devices_per_chip};
  std::ranges::copy(device.topology.axes, shape.begin());

  // A host has a square of chips in one layer, or the only chip.
  const int edge = device.chips_per_vm == 1 ? 1 : 2;
  const Shape host = {edge, edge, 1, shape[core_axis]};
  const Shape hosts = {shape[x_axis] / edge, shape[y_axis] / edge, shape[z_axis], 1};
  const std::vector<Point> within_a_host = points_of(host);
  std::vector<Point> devices;
  for (const Point& place : points_of(hosts)) {
    for (const Point& point : within_a_host) devices.push_back(moved(point, place, host));
  }

  auto unverified = facts.value("unverified", std::set<std::string>());
  // No listing of a real slice shows whether hosts are numbered along z last.
  if (hosts[z_axis] > 1 && volume(hosts) > hosts[z_axis]) unverified.insert("device_coordinates");

  return {
      .layout = {shape, device.vms_per_slice, static_cast<int>(volume(host)), std::move(devices)},
      .embedding_feature = feature_of(facts),
      .sparse_cores = chip_figure(facts, "sparse_cores"),
      .model = Model{.device_type = device.name,
                     .wraps = wraps_of(facts, shape),
                     .is_megacore = shape[core_axis] < cores,
                     .hbm_gib = chip_figure(facts, "hbm_gib"),
                     .bf16_tflops = chip_figure(facts, "bf16_tflops"),
                     .ici_gb_per_second = chip_figure(facts, "ici_gb_per_second"),
                     .jax_order = jax_order_of(facts, device.topology)},
      .unverified = {unverified.begin(), unverified.end()},
  };
}

}  // namespace xpk::topology
