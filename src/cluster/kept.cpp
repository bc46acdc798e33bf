#include "xpk/cluster/kept.hpp"

#include "xpk/access/records.hpp"

namespace xpk::cluster {
namespace {

void keep_autoprovisioning(Spec& spec, const access::Records& records,
                           const gcloud::Cluster& cluster) {
  const auto live = cluster.autoprovisioning.find(spec.device.accelerator);
  if (live == cluster.autoprovisioning.end()) return;
  if (!spec.autoprovisioning) {
    // Someone else may have switched it on, for pools of their own.
    if (records.autoprovisioned_chips(spec.device.accelerator))
      spec.autoprovisioning = live->second;
    return;
  }
  gcloud::ChipRange range = *spec.autoprovisioning;
  if (spec.keeps.least_chips) range.least = live->second.least;
  if (spec.keeps.most_chips && spec.keeps.size) range.most = live->second.most;
  if (range.least < range.most) spec.autoprovisioning = range;
}

}  // namespace

void keep_size(Spec& spec, std::span<const gcloud::NodePool> pools) {
  if (!spec.keeps.size || !spec.makes_pools()) return;
  int slices = 0;
  for (const gcloud::NodePool& pool : pools) {
    if (pool.status == gcloud::status::stopping || !has_hardware_of(pool, spec)) continue;
    const bool is_ours = pool_index(spec.pool_prefix(), pool.name).has_value();
    if (spec.device.kind != hardware::Kind::gpu) {
      slices += is_ours ? 1 : 0;
    } else if ((is_ours || (spec.provisioning.provisioner == Provisioner::gcluster &&
                            !is_of_an_added_pool(pool.name))) &&
               pool.nodes() > 0) {
      spec.device.vms_per_slice = pool.nodes();
    }
  }
  if (slices > 0) spec.slices = slices;
  if (spec.autoprovisioning && spec.keeps.most_chips) {
    spec.autoprovisioning->most =
        std::max(spec.autoprovisioning->most, spec.vms() * spec.device.chips_per_vm);
  }
}

void keep_recorded(Spec& spec, const Contents& contents, const gcloud::Cluster* cluster) {
  const access::Records records = contents.records(spec);
  if (cluster != nullptr) keep_autoprovisioning(spec, records, *cluster);
  const bool has_gpus = spec.device.kind == hardware::Kind::gpu;
  if (spec.keeps.scaling && !spec.is_flex() && !spec.autoprovisioning)
    spec.scales_to_zero = records.scales_to_zero();
  if (!spec.keeps.size) return;
  if (const std::optional<access::Stop> stop = records.stop_of("");
      has_gpus && stop && stop->sizes.contains(spec.pool_name(0)))
    spec.device.vms_per_slice = stop->sizes.at(spec.pool_name(0));
  if (spec.makes_pools() && !(has_gpus && (spec.is_flex() || records.scales_to_zero()))) return;
  for (const auto& [device, vms] : records.devices()) {
    if (device.device_type != spec.device.device_type || vms <= 0) continue;
    if (has_gpus) {
      spec.device.vms_per_slice = static_cast<int>(vms);
    } else {
      spec.slices = std::max(1, static_cast<int>(vms / spec.device.vms_per_slice));
    }
  }
}

}  // namespace xpk::cluster
