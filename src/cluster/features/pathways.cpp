#include "xpk/cluster/features/pathways.hpp"

#include <fmt/format.h>

#include "xpk/cluster/gke/versions.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

const gcloud::NodePool* pathways_pool_in_any_state(const Cloud& cloud) {
  if (!cloud.cluster) return nullptr;
  const auto& pools = cloud.cluster->pools;
  const auto found = std::ranges::find(pools, kube::pathways_pool, &gcloud::NodePool::name);
  return found == pools.end() ? nullptr : &*found;
}

}  // namespace

const gcloud::NodePool* find_pathways_pool(const Cloud& cloud) {
  const gcloud::NodePool* pool = pathways_pool_in_any_state(cloud);
  return pool != nullptr && pool->status != gcloud::status::error ? pool : nullptr;
}

bool lacks_pathways_pool(const Spec& spec, const Cloud& cloud) {
  return !spec.features.pathways_machine_type.empty() && find_pathways_pool(cloud) == nullptr;
}

void require_room_for_a_head(const std::string& machine_type, const gcloud::MachineSize& size) {
  constexpr gcloud::MachineSize least = {.cpus = 49, .memory_mib = std::int64_t{233} * 1024};
  if (size.cpus >= least.cpus && size.memory_mib >= least.memory_mib) return;
  throw Error(Fault::failure,
              fmt::format("the head of a Pathways workload does not fit on {}", machine_type),
              fmt::format("It needs {} vCPUs and {} GiB, and that has {} and {}. Pass a larger "
                          "--pathways-gce-machine-type.",
                          least.cpus, least.memory_mib / 1024, size.cpus, size.memory_mib / 1024));
}

plan::StepIds add_pathways_pool(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                                plan::StepIds after) {
  const std::string& type = spec.features.pathways_machine_type;
  if (type.empty() || !cloud.cluster) return {};
  if (const gcloud::NodePool* pool = find_pathways_pool(cloud)) {
    if (pool->machine_type != type && type != FeatureOptions().pathways_machine_type) {
      plan.note(fmt::format("Node pool {} exists, so it keeps its {} machines.", pool->name,
                            pool->machine_type));
    }
    return {};
  }
  const gcloud::ClusterRef& cluster = cloud.cluster->ref;
  if (const gcloud::NodePool* failed = pathways_pool_in_any_state(cloud)) {
    after = {plan.add({
        .title = fmt::format("Delete node pool {}, which is in ERROR", failed->name),
        .action = gcloud::delete_node_pool(cluster, failed->name),
        .effect = plan::Effect::destroy,
        .after = after,
        .loss = fmt::format("Node pool {} is in ERROR, and is made anew. Any head on it stops.",
                            failed->name),
    })};
  }
  Strings flags = {"--node-locations=" + cloud.place.zone,
                   "--machine-type=" + type,
                   "--node-version=" + node_version(spec, cloud),
                   pool_scopes,
                   "--num-nodes=1",
                   "--enable-autoscaling",
                   "--min-nodes=1",
                   fmt::format("--max-nodes={}", most_pathways_heads)};
  if (spec.identity) flags.emplace_back("--workload-metadata=GKE_METADATA");
  return {plan.add({.title = fmt::format("Create node pool {}", kube::pathways_pool),
                    .action = gcloud::create_node_pool(cluster, kube::pathways_pool, flags),
                    .effect = plan::Effect::add,
                    .after = std::move(after)})};
}

}  // namespace xpk::cluster
