#include "xpk/cluster/features/checkpointing.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/gcloud/buckets.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {

Strings checkpointing_paths(const Spec& spec) {
  if (!spec.features.checkpointing) return {};
  return {"/apis/checkpointing.gke.io/v1/checkpointconfigurations"};
}

plan::StepIds add_checkpointing(Draft& draft, const Spec& spec, const Cloud& cloud,
                                plan::StepIds after) {
  if (!spec.features.checkpointing) return after;
  const Checkpointing& wanted = *spec.features.checkpointing;

  constexpr auto role = "roles/storage.objectUser";
  const gcloud::PodIdentity agent = {.project = cloud.place.project,
                                     .space = "gke-managed-checkpointing",
                                     .account = "gke-checkpointing-multitier-node"};
  if (!has(agent.roles_in(cloud.checkpoint_bucket_policy), role)) {
    after = {draft.plan.add({
        .title = "Let the checkpointing agent write to gs://" + wanted.bucket,
        .action = gcloud::grant_on_bucket(agent.project, wanted.bucket,
                                          agent.principal(cloud.project_number), role),
        .effect = plan::Effect::add,
        .after = after,
    })};
  }
  Json configuration = data::json("manifests/checkpointing.yaml");
  Json& fields = configuration["spec"];
  fields["cloudStorageBucketName"] = wanted.bucket;
  fields["inMemoryVolumeSize"] = wanted.ramdisk_size;
  fields["nodeSelector"][kube::label::machine_type] = spec.device.machine_type;
  fields["tolerations"][0]["key"] = wanted.toleration_key;
  return draft.ensure(fmt::format("Keep {} of checkpoints on each node", wanted.ramdisk_size),
                      std::vector<Json>(1, configuration), std::move(after));
}

}  // namespace xpk::cluster
