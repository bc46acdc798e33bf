#include "xpk/pod/template.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::pod {

void Placement::select(const hardware::Device& device) {
  // The quota counts the CPUs of the slices, and the default pool is for the controllers.
  if (device.kind == hardware::Kind::cpu) return require_pool("NotIn", kube::default_pool);
  node_selector[device.accelerator_label()] = device.accelerator;
  if (device.kind == hardware::Kind::tpu)
    node_selector[kube::label::tpu_topology] = device.topology.text();
}

void Placement::keep_to(std::span<const access::Pool> pools) {
  Strings added;
  for (const access::Pool& pool : pools) {
    if (!pool.is_added) continue;
    added.push_back(pool.name);
    tolerations.push_back(kube::toleration(kube::pool_permit, pool.name));
  }
  if (added.empty() || added.size() < pools.size()) return;
  if (added.size() > 1) {
    // Kueue adds the label and the toleration of the one that it picks.
    node_requirements.push_back(
        {{"key", kube::label::pool}, {"operator", "In"}, {"values", added}});
    return;
  }
  node_selector[kube::label::pool] = added.front();
  tolerations.push_back(kube::toleration(kube::label::pool, added.front()));
}

void Placement::tolerate(const std::string& resource) {
  tolerations.push_back({{"key", resource}, {"operator", "Exists"}});
}

void Placement::require_pool(const char* operation, const std::string& pool) {
  node_requirements.push_back(
      {{"key", kube::label::node_pool}, {"operator", operation}, {"values", Json::array({pool})}});
}

void Placement::accept(const access::Capacity& capacity, hardware::Kind kind) {
  // Kueue places by topology only on nodes whose taints the pod tolerates from the start.
  const Json queued = kube::toleration("cloud.google.com/gke-queued", "true");
  if (capacity.kind == access::Capacity::Kind::flex_start && kind == hardware::Kind::gpu &&
      !has(tolerations, queued))
    tolerations.push_back(queued);
}

void Placement::provision_from(const access::Capacity& capacity, hardware::Kind kind) {
  accept(capacity, kind);
  if (capacity.kind == access::Capacity::Kind::spot) {
    // GKE taints the Spot pools that it provisions, and makes none for a pod that would not fit.
    constexpr auto spot_label = "cloud.google.com/gke-spot";
    node_selector[spot_label] = "true";
    tolerations.push_back(kube::toleration(spot_label, "true"));
  }
  if (capacity.kind == access::Capacity::Kind::flex_start) {
    // Only GPUs come through queued provisioning.
    node_selector[kind == hardware::Kind::gpu ? "cloud.google.com/gke-queued"
                                              : "cloud.google.com/gke-flex-start"] = "true";
  }
  for (const access::ReservationPath& path : capacity.reservations) {
    for (const auto& [key, value] :
         {std::pair("project", path.project), std::pair("name", path.name),
          std::pair("blocks", path.block), std::pair("subblocks", path.sub_block)}) {
      if (!value.empty())
        node_selector[fmt::format("cloud.google.com/reservation-{}", key)] = value;
    }
  }
}

Json make_template(Json spec, const Placement& placement, std::span<const storage::Mount> mounts,
                   const Strings& mounting) {
  if (!placement.node_selector.empty()) spec["nodeSelector"] = placement.node_selector;
  if (!placement.tolerations.empty()) spec["tolerations"] = placement.tolerations;
  if (!placement.node_requirements.empty()) {
    spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        ["nodeSelectorTerms"][0]["matchExpressions"] = placement.node_requirements;
  }
  Json result = {{"spec", std::move(spec)}};
  if (!placement.pod_annotations.empty())
    result["metadata"]["annotations"] = placement.pod_annotations;
  if (placement.gpus) add_gpu_support(result, *placement.gpus, placement.gpu_setting);
  storage::add_mounts(result, mounts, mounting);
  return result;
}

}  // namespace xpk::pod
