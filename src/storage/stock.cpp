#include <fmt/format.h>

#include "xpk/gcloud/buckets.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/storage/needs.hpp"

namespace xpk::storage {
namespace {

bool was_denied(const plan::Outcome& reply) {
  return !reply.answered() && reply.failure.kind == plan::ErrorKind::denied;
}

std::vector<Mount> sound_mounts(const Needs& needs, const Stock& stock, const access::Link& link) {
  Problems problems;
  std::vector<Mount> mounts = choose_mounts(problems, needs, stock, link);
  problems.raise(Fault::failure);
  return mounts;
}

/// The volumes that have not been read, and may lead to a bucket or to what another leads to.
std::vector<Json> unread_volumes(std::span<const Mount> mounts, const Stock& stock) {
  std::vector<Json> unread;
  for (const Mount& mount : mounts) {
    const Json volume = volume_identity(mount.volume);
    if (!mount.volume.empty() &&
        (mount.type.empty() || mount.type == fuse.name ||
         std::ranges::count(mounts, mount.type, &Mount::type) > 1) &&
        kube::find_object(stock.volumes, volume).is_null()) {
      unread.push_back(volume);
    }
  }
  return unread;
}

plan::Step get_volumes(const access::Link& link, const std::vector<Json>& volumes) {
  return kube::if_permitted(kube::get_objects(link.context, "the volumes", volumes));
}

void observe_claims(plan::Executor& executor, const access::Link& link, const Needs& needs,
                    Stock& stock) {
  Problems unjudged;  // Until the claims are known, it is open which storage is mounted.
  const std::vector<Mount> mounts = choose_mounts(unjudged, needs, stock, link);
  std::vector<Json> claims;
  for (const Mount& mount : mounts) {
    if (!mount.claim.empty()) claims.push_back(claim_identity(mount.claim, needs.space));
  }
  if (claims.empty()) return;
  std::vector<plan::Step> reads = {
      kube::if_permitted(kube::get_objects(link.context, "the claims", claims))};
  const std::vector<Json> recorded = unread_volumes(mounts, stock);
  if (!recorded.empty()) reads.push_back(get_volumes(link, recorded));
  const std::vector<plan::Outcome> replies = executor.read(std::move(reads));
  if (replies[0].answered()) stock.claims = kube::objects_of(replies[0]);
  if (!recorded.empty()) stock.volumes = kube::objects_of(replies[1]);

  // Only its claim names the volume of a one-off mount.
  const std::vector<Json> rest = unread_volumes(sound_mounts(needs, stock, link), stock);
  if (!rest.empty() && rest != recorded)
    append(stock.volumes, kube::objects_of(executor.read(get_volumes(link, rest))));
}

/// Nothing has switched the driver on for a bucket that was never attached.
void check_driver(Problems& problems, const gcloud::ClusterRef& ref, const plan::Outcome& reply) {
  if (!reply.answered()) return;
  if (has(gcloud::Cluster::parse(ref.project, gcloud::reply_of(reply)).addons, fuse.addon)) return;
  problems.add(fmt::format("cluster {} has no driver for buckets", ref.name),
               "Attach a bucket once, as `xpk storage attach --help` shows. Or repeat the command "
               "that made the cluster with --enable-gcsfuse-csi-driver.");
}

void observe_buckets(plan::Executor& executor, const gcloud::ClusterRef& cluster,
                     std::span<const Mount> mounts, const Needs& needs, Stock& stock) {
  Strings buckets;
  std::vector<plan::Step> reads;
  for (const auto& [bucket, role] : missing_roles(mounts, stock)) {
    buckets.push_back(bucket);
    reads.push_back(gcloud::get_bucket_policy(cluster.project, bucket));
  }
  if (buckets.empty()) return;
  for (const std::string& bucket : buckets)
    reads.push_back(gcloud::get_bucket_access(cluster.project, bucket));
  if (std::ranges::any_of(mounts, [](const Mount& mount) { return mount.claim.empty(); }))
    reads.push_back(kube::if_permitted(gcloud::describe_cluster(cluster)));
  const std::vector<plan::Outcome> replies = executor.read(std::move(reads));

  Problems problems;
  const gcloud::PodIdentity pods = {cluster.project, needs.space, kube::service_account};
  for (std::size_t index = 0; index < buckets.size(); ++index) {
    const std::string& bucket = buckets[index];
    if (gcloud::lacks_uniform_access(replies[buckets.size() + index]) &&
        !std::ranges::find(mounts, bucket, &Mount::bucket)->uses_nodes_account &&
        !acts_as_a_google_account(stock.account.value_or(std::vector<Json>()))) {
      problems.add(fmt::format("gs://{} does not have uniform bucket-level access", bucket),
                   gcloud::uniform_access_hint(bucket));
    }
    if (replies[index].answered()) {
      stock.roles[bucket] = pods.roles_in(gcloud::reply_of(replies[index]));
    } else if (!was_denied(replies[index])) {
      problems.add(fmt::format("there is no bucket gs://{}, for {}", bucket,
                               std::ranges::find(mounts, bucket, &Mount::bucket)->origin),
                   "Pods would wait for it for ever. Create it, or do not mount it.");
    }
  }
  if (replies.size() > 2 * buckets.size()) check_driver(problems, cluster, replies.back());
  problems.raise(Fault::failure);

  const auto can_be_granted = [&](const auto& entry) { return stock.roles.contains(entry.first); };
  if (!stock.project_number.empty() ||
      std::ranges::none_of(missing_roles(mounts, stock), can_be_granted))
    return;
  const plan::Outcome number =
      executor.read(kube::if_permitted(gcloud::get_project_number(cluster.project)));
  if (number.answered()) stock.project_number = gcloud::project_number_of(number);
}

}  // namespace

std::vector<plan::Step> first_reads(const access::Link& link, const Needs& needs) {
  std::vector<plan::Step> reads = {
      kube::if_permitted(
          kube::get_objects(link.context, "the service account", account_objects(needs.space))),
      kube::if_permitted(get_records(link.context, needs.space))};
  if (!needs.is_of_a_team && needs.space != kube::default_namespace)
    reads.push_back(kube::if_permitted(get_records(link.context)));
  return reads;
}

Stock observe(plan::Executor& executor, const access::Link& link, const Needs& needs,
              std::span<const plan::Outcome> replies) {
  Stock stock{.project_number = needs.project_number};
  if (replies[0].answered()) stock.account = kube::objects_of(replies[0]);
  for (const plan::Outcome& reply : replies.subspan(1)) {
    if (was_denied(reply)) continue;
    if (!stock.records) stock.records.emplace();
    for (const Record& record : records_of(reply)) {
      if (find_record(*stock.records, record.name) == nullptr) stock.records->push_back(record);
    }
  }
  observe_claims(executor, link, needs, stock);
  const std::vector<Mount> mounts = sound_mounts(needs, stock, link);
  if (link.gke) observe_buckets(executor, *link.gke, mounts, needs, stock);
  return stock;
}

Stock observe(plan::Executor& executor, const access::Link& link, const Needs& needs) {
  return observe(executor, link, needs, executor.read(first_reads(link, needs)));
}

}  // namespace xpk::storage
