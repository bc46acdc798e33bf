#include "xpk/cluster/kubernetes/pool_objects.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

using access::Slicing;

Json provisioning_config(const PoolObjects& objects) {
  Json spec = {{"provisioningClassName", "queued-provisioning.gke.io"},
               {"managedResources", Json::array({objects.pool.device.resource()})}};
  spec["podSetUpdates"]["nodeSelector"][0] = {
      {"key", "autoscaling.gke.io/provisioning-request"},
      {"valueFromProvisioningClassDetail", "ResizeRequestName"}};
  return objects.object("ProvisioningRequestConfig", objects.name_of("dws-config"), spec);
}

/// From the largest part of the data centre down.
Strings levels_of(const access::Pool& pool) {
  Strings labels;
  if (pool.has_topology_labels) {
    for (const char* level : {"block", "subblock", "host"})
      labels.push_back(fmt::format("cloud.google.com/gce-topology-{}", level));
  } else if (pool.slicing == Slicing::super) {
    labels = {"cloud.google.com/gce-topology-block",
              fmt::format("cloud.google.com/gke-tpu-partition-{}-id", pool.device.topology.text())};
  } else {
    std::ranges::transform(pool.device.sub_slices, std::back_inserter(labels),
                           access::sub_slice_label);
  }
  labels.emplace_back(kube::label::host);
  return labels;
}

}  // namespace

std::string PoolObjects::name_of(std::string_view usual) const {
  return fmt::format("{}{}", pool.is_added ? pool.name + "-" : "", usual);
}

Json PoolObjects::object(const std::string& kind, const std::string& name, Json spec) const {
  Json result = kube::object(kind == "Topology" ? api.topology_version : api.version, kind, name);
  if (!spec.empty()) result["spec"] = std::move(spec);
  return result;
}

Json PoolObjects::topology() const {
  const std::string name = pool.has_topology_labels
                               ? name_of(gpu_topology)
                               : access::topology_name(pool.slicing, pool.added_name());
  if (name.empty()) return {};
  Json levels;
  for (const std::string& label : levels_of(pool)) levels.push_back({{"nodeLabel", label}});
  return object("Topology", name, {{"levels", levels}});
}

Json PoolObjects::admission_check() const {
  if (pool.slicing == Slicing::super)
    return object("AdmissionCheck", name_of(slice_check),
                  {{"controllerName", "accelerator.gke.io/slice"}});
  if (!pool.has_queued_provisioning) return {};
  const Json config = provisioning_config(*this);
  return object("AdmissionCheck", name_of(provisioning_check),
                {{"controllerName", "kueue.x-k8s.io/provisioning-request"},
                 {"parameters",
                  {{"apiGroup", kube::kueue_group},
                   {"kind", config.at("kind")},
                   {"name", kube::name_of(config)}}}});
}

std::vector<Json> PoolObjects::supports() const {
  const bool has_a_config = !pool.is_added || pool.has_queued_provisioning;
  std::vector<Json> objects = {topology(), has_a_config ? provisioning_config(*this) : Json(),
                               admission_check()};
  std::erase(objects, Json());
  return objects;
}

Json PoolObjects::flavor(const std::string& name, Json spec) const {
  const hardware::Device& device = pool.device;
  if (device.kind != hardware::Kind::cpu)
    spec["nodeLabels"][device.accelerator_label()] = device.accelerator;
  if (device.kind == hardware::Kind::tpu && !pool.autoprovisioning &&
      pool.slicing != Slicing::super)
    spec["nodeLabels"][kube::label::tpu_topology] = device.topology.text();
  if (const Json levels = topology(); !levels.is_null())
    spec["topologyName"] = kube::name_of(levels);
  if (pool.is_added) {
    spec["nodeLabels"][kube::label::pool] = pool.name;
    const auto include = [](Json& list, const Json& entry) {
      if (!has(list, entry)) list.push_back(entry);
    };
    include(spec["nodeTaints"],
            {{"key", kube::pool_permit}, {"value", pool.name}, {"effect", "NoSchedule"}});
    include(spec["tolerations"], kube::toleration(kube::label::pool, pool.name));
  }
  return object("ResourceFlavor", name, std::move(spec));
}

}  // namespace xpk::cluster
