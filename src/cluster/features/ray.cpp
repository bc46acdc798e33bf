#include "xpk/cluster/features/ray.hpp"

#include <cmath>

#include <fmt/format.h>

#include "xpk/cluster/kubernetes/sizing.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/pod/template.hpp"

namespace xpk::cluster {
namespace {

constexpr auto ray_space = "ray";

/// A share of what a node can give to pods. Nothing of what is not known.
Json share_of(const Json& room, double share) {
  const Amounts amounts = Amounts::parse(room);
  Json resources = Json::object();
  if (const double cpus = amounts.cpus * share; cpus > 0) {
    resources["cpu"] = cpus >= 1 ? fmt::format("{:.0f}", std::floor(cpus))
                                 : fmt::format("{:.0f}m", std::floor(cpus * 1000));
  }
  if (amounts.memory_mib > 0) {
    resources["memory"] = fmt::format("{:.0f}Mi", std::floor(amounts.memory_mib * share));
  }
  return resources;
}

Json ray_container(const char* name, const Spec& spec, const Json& amounts) {
  Json container = {{"name", name}, {"image", "rayproject/ray:" + spec.features.ray_version}};
  if (!amounts.empty()) container["resources"] = {{"requests", amounts}, {"limits", amounts}};
  return container;
}

Json ray_cluster(const Spec& spec, const Contents& contents) {
  Json head = ray_container("ray-head", spec, share_of(contents.default_node_room, 0.5));
  for (const auto& [name, port] : {std::pair("gcs-server", 6379), std::pair("dashboard", 8265),
                                   std::pair("client", 10001), std::pair("multislice", 8081)}) {
    head["ports"].push_back({{"name", name}, {"containerPort", port}});
  }
  Json amounts = share_of(contents.hardware_node_room, 0.9);
  amounts[spec.device.resource()] = std::to_string(spec.device.chips_per_vm);
  Json workers = {{"groupName", "workergroup0"},
                  {"replicas", spec.slices},
                  {"minReplicas", spec.slices},
                  {"maxReplicas", spec.slices},
                  {"numOfHosts", spec.device.vms_per_slice},
                  {"rayStartParams", {{"block", "true"}}}};
  pod::Placement placement;
  placement.select(spec.device);
  workers["template"] = pod::make_template(
      {{"containers", Json::array({ray_container("ray-worker", spec, amounts)})}}, placement);

  Json object = kube::object("ray.io/v1", "RayCluster", "raycluster", ray_space);
  object["spec"]["rayVersion"] = spec.features.ray_version;
  object["spec"]["headGroupSpec"]["rayStartParams"] = Json::object();
  object["spec"]["headGroupSpec"]["template"] =
      pod::make_template({{"containers", Json::array({head})}}, {});
  object["spec"]["workerGroupSpecs"] = Json::array({workers});
  return object;
}

Json essence_of(const Json& ray) {
  return Json::array({at(ray, "/spec/rayVersion"),
                      at(ray, "/spec/workerGroupSpecs/0/template/spec/nodeSelector")});
}

}  // namespace

Strings ray_paths(const Spec& spec) {
  if (spec.features.ray_version.empty()) return {};
  return {fmt::format("/api/v1/namespaces/{}", ray_space),
          fmt::format("/apis/ray.io/v1/namespaces/{}/rayclusters/raycluster", ray_space)};
}

plan::StepIds add_ray_removal(Draft& draft, const Spec& spec, plan::StepIds after) {
  if (spec.features.ray_version.empty()) return after;
  const Json wanted = ray_cluster(spec, draft.contents);
  const Json live = draft.contents.find(wanted);
  if (live.is_null() || essence_of(live) == essence_of(wanted)) return after;
  std::erase(draft.contents.objects, live);
  return {draft.plan.add({
      .title = "Delete the old RayCluster",
      .action = kube::kubectl(draft.context,
                              {"delete", "rayclusters.ray.io/raycluster", "--ignore-not-found",
                               fmt::format("--namespace={}", ray_space), "--timeout=150s"}),
      .effect = plan::Effect::destroy,
      .after = std::move(after),
      .loss = fmt::format("RayCluster ray/raycluster (Ray {}) is made anew, for its version or its "
                          "hardware changes. All its jobs stop.",
                          text_at(live, "/spec/rayVersion")),
  })};
}

plan::StepIds add_ray(Draft& draft, const Spec& spec, plan::StepIds after) {
  if (spec.features.ray_version.empty()) return after;
  Json wanted = ray_cluster(spec, draft.contents);
  if (const Json& live = draft.contents.find(wanted); !live.is_null()) {
    // One that runs keeps what its owner has made of it, but for the number of its slices.
    const Json workers = at(wanted, "/spec/workerGroupSpecs/0");
    Json patch = Json::array();
    for (const char* key : {"replicas", "minReplicas", "maxReplicas"}) {
      const std::string path = fmt::format("/spec/workerGroupSpecs/0/{}", key);
      if (at(live, path) == workers.at(key)) continue;
      patch.push_back({{"op", "add"}, {"path", path}, {"value", workers.at(key)}});
    }
    if (patch.empty()) return after;
    return {draft.plan.add({
        .title = "Scale the RayCluster to " + count_of(spec.slices, "slice"),
        .action = kube::kubectl(draft.context, {"patch", "rayclusters.ray.io/raycluster",
                                                fmt::format("--namespace={}", ray_space),
                                                "--type=json", "--patch=" + patch.dump()}),
        .effect = plan::Effect::change,
        .after = std::move(after),
    })};
  }
  return draft.supply("Start Ray " + spec.features.ray_version,
                      {kube::object("v1", "Namespace", ray_space), wanted}, std::move(after));
}

}  // namespace xpk::cluster
