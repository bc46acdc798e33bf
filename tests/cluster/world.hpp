#pragma once

#include "support/support.hpp"
#include "xpk/cluster/changes.hpp"
#include "xpk/cluster/gke/control_plane.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/plan/render.hpp"

namespace xpk::cluster {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

inline gcloud::Place test_place() { return gcloud::Place::at("acme", "us-east5-a"); }

inline Options options_for(const std::string& type, int slices,
                           access::CapacityOptions capacity = {.spot = true}) {
  return {.device = {.device_type = type},
          .num_slices = std::to_string(slices),
          .capacity = std::move(capacity)};
}

inline Options gpu_options(const std::string& type, int nodes,
                           access::CapacityOptions capacity = {.spot = true}) {
  Options options = options_for(type, 1, std::move(capacity));
  options.num_nodes = std::to_string(nodes);
  return options;
}

inline Spec spec_of(const Options& options) {
  Problems problems;
  Spec spec = make_spec(problems, "demo", options, {});
  problems.raise(Fault::usage);
  return spec;
}

/// A pool as `options` would have made it.
inline gcloud::NodePool pool_made_by(const Options& options, const std::string& name) {
  gcloud::NodePool pool = wanted_pool(spec_of(options), test_place().zone);
  pool.name = name;
  pool.version = "1.34.3-gke.1";
  if (!pool.policy.empty() || !spec_of(options).device.is_multi_host()) pool.topology.clear();
  return pool;
}

inline Json controller(const kube::Deployment& which, const std::string& tag,
                       const char* cpus = "64", const char* memory = "256Gi") {
  Json deployment = which.identity();
  const Json amounts = {{"cpu", cpus}, {"memory", memory}};
  deployment["spec"]["replicas"] = 1;
  deployment["spec"]["template"]["spec"]["containers"][0] = {
      {"name", "manager"},
      {"image", "example.test/controller" + tag},
      {"resources", {{"requests", amounts}, {"limits", amounts}}}};
  deployment["status"]["conditions"][0] = {{"type", "Available"}, {"status", "True"}};
  return deployment;
}

/// A cluster to plan against.
struct World {
  Cloud cloud{.place = test_place()};
  Contents contents{};

  /// A new control plane, with nothing in it.
  static World bare(const Options& options) {
    World world;
    world.cloud.cluster = expected_cluster(spec_of(options), world.cloud);
    world.contents = Contents::assumed(spec_of(options));
    return world;
  }

  /// As `cluster create` with these options leaves it.
  static World after(const Options& options) {
    World world = bare(options);
    const Spec spec = spec_of(options);
    world.contents = {.objects = plan::stored_objects(world.plan(options)),
                      .kueue = access::KueueApi::newest()};
    world.put(controller(access::jobset_controller, ":v0.10.1"));
    world.put(controller(access::kueue_controller, ":v0.17.1"));
    for (int index = 0; index < spec.slices; ++index) {
      world.cluster().pools.push_back(pool_made_by(options, spec.pool_name(index)));
    }
    return world;
  }

  gcloud::Cluster& cluster() { return cloud.cluster.value(); }

  void put(const Json& object) {
    std::erase(contents.objects, Json(contents.find(object)));
    contents.objects.push_back(object);
  }

  plan::Plan plan(const Options& options) const { return plan(spec_of(options)); }
  plan::Plan plan(const Spec& spec) const {
    return plan_changes(spec, cloud, contents, cloud.compare(spec), {.name = "test"}).plan;
  }
};

/// The last form in which the plan stores an object, or null.
inline Json stored(const plan::Plan& plan, const std::string& kind, const std::string& name) {
  for (const Json& object : plan::stored_objects(plan)) {
    if (object["kind"] == kind && kube::name_of(object) == name) return object;
  }
  return {};
}

}  // namespace xpk::cluster
