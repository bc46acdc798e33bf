#include <fmt/format.h>

#include "xpk/access/records.hpp"
#include "xpk/gcloud/buckets.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/storage/attach.hpp"
#include "xpk/storage/needs.hpp"
#include "xpk/storage/volumes.hpp"

namespace xpk::storage {
namespace {

std::vector<Json> objects_to_read(const Spec& spec, const std::string& cluster) {
  std::vector<Json> objects = access::Records::identities(cluster);
  if (spec.type == fuse) objects.push_back(account_objects(spec.record.space).front());
  if (spec.manifest.empty()) {
    append(objects, {volume_identity(spec.record.volume),
                     claim_identity(spec.record.claim, spec.record.space)});
    if (spec.type == filestore) objects.push_back(class_identity(spec.record));
  }
  // The others may be Secrets, whose values have no place in the log.
  std::ranges::copy_if(spec.manifest, std::back_inserter(objects), is_volume_kind);
  return objects;
}

std::optional<gcloud::Filestore> instance_in(const gcloud::Place& place, const Spec& spec,
                                             const plan::Outcome& listing) {
  const auto found = gcloud::find_filestores(place, spec.instance, listing);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace

State State::assumed(const Spec& spec, const access::Target& target) {
  State state{.objects = access::Records::identities(target.cluster), .place = target.place};
  const auto ref = access::Link::assumed(target).gke;
  if (!ref) return state;
  state.cluster = gcloud::Cluster{
      .ref = *ref,
      .pools = {{.name = "<EACH_POOL>", .version = "<ITS_VERSION>", .has_identity = true}},
      .network = "<NETWORK>"};
  if (spec.type != filestore || spec.tier) return state;
  state.instance = gcloud::Filestore{.project = ref->project,
                                     .location = "<LOCATION>",
                                     .name = spec.instance,
                                     .tier = "<TIER>",
                                     .share = spec.share.empty() ? "<SHARE>" : spec.share,
                                     .network = "<NETWORK>",
                                     .address = "<ADDRESS>"};
  return state;
}

State observe_objects(plan::Executor& executor, const access::Link& link, const Spec& spec) {
  const std::vector<plan::Outcome> replies = executor.read(
      {get_records(link.context, spec.record.space),
       kube::get_objects(link.context, "the volumes", objects_to_read(spec, link.cluster))});
  State state{.has_crd = replies[0].answered(),
              .records = records_of(replies[0]),
              .objects = kube::objects_of(replies[1])};
  std::vector<Json> others;
  for (const Record& record : state.records) {
    if (record.type == spec.type.name && record.volume != spec.record.volume)
      others.push_back(volume_identity(record.volume));
  }
  if (!others.empty())
    append(state.objects, kube::objects_of(executor.read(
                              kube::get_objects(link.context, "the other volumes", others))));
  return state;
}

void observe_cloud(plan::Executor& executor, const gcloud::Place& place,
                   const gcloud::ClusterRef& cluster, const Spec& spec, State& state) {
  std::vector<plan::Step> reads = {gcloud::describe_cluster(cluster)};
  if (spec.type == filestore) {
    reads.push_back(gcloud::list_filestores(cluster.project));
  } else if (!spec.bucket.empty()) {
    reads.push_back(gcloud::get_bucket_policy(cluster.project, spec.bucket));
    reads.push_back(gcloud::get_bucket_access(cluster.project, spec.bucket));
  }
  const std::vector<plan::Outcome> replies = executor.read(std::move(reads));
  state.place = place;
  state.cluster = gcloud::Cluster::parse(cluster.project, gcloud::reply_of(replies[0]));
  if (spec.type == filestore) {
    state.instance = instance_in(place, spec, replies[1]);
  } else if (!spec.bucket.empty()) {
    state.lacks_bucket =
        !replies[1].answered() && replies[1].failure.kind == plan::ErrorKind::not_found;
    state.lacks_uniform_access =
        gcloud::lacks_uniform_access(replies[2]) && !acts_as_a_google_account(state.objects);
  }
}

State observe_new_instance(plan::Executor& executor, const access::Link& link, const Spec& spec,
                           const State& before) {
  State state = observe_objects(executor, link, spec);
  state.cluster = before.cluster;
  state.place = before.place;
  const gcloud::Place& place = before.place.value();
  state.instance = instance_in(place, spec, executor.read(gcloud::list_filestores(place.project)));
  if (state.instance && state.instance->state == "READY") return state;
  throw Error(Fault::failure, fmt::format("Filestore instance {} is not ready", spec.instance),
              "Run the same command again to attach it once it is.");
}

}  // namespace xpk::storage
