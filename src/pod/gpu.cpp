#include "xpk/pod/gpu.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/hardware/gpu.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/queueing/queues.hpp"

namespace xpk::pod {
namespace {

constexpr auto primary_network = "default";

/// The family's own networks if they are all there. Else any, with those for RDMA last.
Strings networks_among(std::vector<Json> parameter_sets, const Strings& usual) {
  std::ranges::sort(parameter_sets, {}, [](const Json& set) {
    return std::pair(text_at(set, "/spec/deviceMode") == "RDMA", kube::name_of(set));
  });
  Strings names;
  names.reserve(parameter_sets.size());
  for (const Json& set : parameter_sets) names.push_back(kube::name_of(set));
  std::erase(names, primary_network);
  const bool has_the_usual =
      !usual.empty() && std::ranges::all_of(usual, [&](auto& name) { return has(names, name); });
  return has_the_usual ? usual : names;
}

std::string interfaces_text(const Strings& networks) {
  Json interfaces = Json::array({{{"interfaceName", "eth0"}, {"network", primary_network}}});
  for (const std::string& network : networks) {
    interfaces.push_back(
        {{"interfaceName", fmt::format("eth{}", interfaces.size())}, {"network", network}});
  }
  return interfaces.dump();
}

/// Maps are merged and lists grow, but not by an entry whose name or mount point is taken.
void extend(Json& target, const Json& additions) {
  if (additions.is_object()) {
    for (const auto& [key, value] : additions.items()) extend(target[key], value);
  } else if (additions.is_array()) {
    for (const Json& entry : additions) {
      const char* key = entry.contains("mountPath") ? "/mountPath" : "/name";
      const auto is_same = [&](const Json& old) { return at(old, key) == at(entry, key); };
      if (std::ranges::none_of(target, is_same)) target.push_back(entry);
    }
  } else {
    target = additions;
  }
}

}  // namespace

GpuSetting GpuSetting::assumed(const hardware::Device& device, const std::string& cluster) {
  return {.networks = hardware::GpuFamily::of(device).pairs(cluster)};
}

std::vector<plan::Step> GpuSetting::reads(const hardware::Device& device,
                                          const access::Link& link) {
  if (!device.has_gpudirect) return {};
  return {kube::if_permitted(kube::get_path(link.context, "the GPU networks",
                                            "/apis/networking.gke.io/v1/gkenetworkparamsets")),
          kube::if_permitted(queueing::get_flavors(link.context))};
}

GpuSetting GpuSetting::parse(const hardware::Device& device, const access::Link& link,
                             std::span<const plan::Outcome> replies,
                             const std::string& added_pool) {
  GpuSetting setting = assumed(device, link.cluster);
  if (replies.empty()) return setting;
  if (link.abilities.has_real_nodes && replies[0].failure.kind != plan::ErrorKind::denied) {
    setting.networks = networks_among(kube::items_of(replies[0]), setting.networks);
  }
  setting.is_topology_aware =
      std::ranges::any_of(kube::items_of(replies[1]), [&](const Json& flavor) {
        return !text_at(flavor, "/spec/topologyName").empty() && !kube::is_being_deleted(flavor) &&
               entry_at(flavor, "/spec/nodeLabels", kube::label::pool) == added_pool &&
               entry_at(flavor, "/spec/nodeLabels", kube::label::gpu_accelerator) ==
                   device.accelerator;
      });
  return setting;
}

void add_gpu_support(Json& pod_template, const hardware::Device& device,
                     const GpuSetting& setting) {
  if (!device.has_gpudirect) return;
  const auto family = hardware::GpuFamily::of(device);
  const Json needs = data::json(fmt::format("gpudirect/{}.yaml", family.gpudirect));
  extend(pod_template, needs.at("pod"));

  Json& pod = pod_template["spec"];
  for (Json& container : pod["containers"]) {
    if (at(container, "/resources/limits").contains(device.resource())) {
      extend(container, needs.at("container"));
    }
  }
  pod["tolerations"].push_back(kube::toleration("user-workload", "true"));
  if (family.processor != hardware::GpuFamily().processor) {
    pod["tolerations"].push_back(kube::toleration(kube::label::processor, family.processor));
  }

  Json& annotations = pod_template["metadata"]["annotations"];
  annotations["networking.gke.io/default-interface"] = "eth0";
  annotations["networking.gke.io/interfaces"] = interfaces_text(setting.networks);
  if (setting.is_topology_aware) {
    annotations["kueue.x-k8s.io/podset-preferred-topology"] = kube::label::host;
  }
}

}  // namespace xpk::pod
