#include "xpk/cluster/kubernetes/flavors.hpp"

#include <cmath>

#include <fmt/format.h>

#include "xpk/cluster/kubernetes/pool_objects.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/queues.hpp"
#include "xpk/queueing/quota.hpp"
#include "xpk/queueing/teams.hpp"

namespace xpk::cluster {
namespace {

const Json& queue_of(const Spec& spec, const Contents& contents) {
  return contents.find(kube::object("", "ClusterQueue", spec.queue.cluster_queue));
}

/// The ClusterQueues among which xpk shares the cluster out: the default one, and those of the
/// teams.
std::vector<Json> own_queues(const Spec& spec, const Contents& contents) {
  std::vector<Json> queues = contents.all("ClusterQueue");
  std::erase_if(queues, [&](const Json& queue) {
    return kube::name_of(queue) != spec.queue.cluster_queue && !queueing::Team::of(queue);
  });
  return queues;
}

Strings own_queue_names(const Spec& spec, const Contents& contents) {
  Strings names;
  for (const Json& queue : own_queues(spec, contents)) names.push_back(kube::name_of(queue));
  return names;
}

/// Of all those queues. Zero if they have none for the spec's hardware.
double live_quota(const Spec& spec, const Contents& contents) {
  double sum = 0;
  for (const Json& queue : own_queues(spec, contents)) {
    for (const queueing::Quota& quota : queueing::quotas_of(queue)) {
      if (is_for(spec, quota.flavor) && quota.resource == spec.device.resource())
        sum += queueing::amount_of(quota.nominal) / 1000;
    }
  }
  return sum;
}

}  // namespace

bool is_for(const Spec& spec, const std::string& flavor) {
  if (!spec.pool.empty()) return flavor == spec.pool;
  const auto device = queueing::device_of_flavor(flavor);
  if (!device) return false;
  // A CPU type's name has the size of its pools, which are resized in place.
  return device->device_type == spec.device.device_type ||
         (device->kind == hardware::Kind::cpu && device->machine_type == spec.device.machine_type);
}

std::optional<std::pair<std::string, hardware::Device>> queued_flavor(const Spec& spec,
                                                                      const Contents& contents) {
  for (const Json& group : at(queue_of(spec, contents), "/spec/resourceGroups")) {
    for (const Json& flavor : at(group, "/flavors")) {
      const std::string name = text_at(flavor, "/name");
      if (const auto device = queueing::device_of_flavor(name)) return std::pair(name, *device);
    }
  }
  return std::nullopt;
}

std::string flavor_name(const Spec& spec, const Contents& contents) {
  if (!spec.pool.empty()) return spec.pool;
  const auto live = queued_flavor(spec, contents);
  if (!live || !is_for(spec, live->first))
    return fmt::format("{}x{}", spec.slices, replace_all(spec.device.device_type, "_", "-"));
  // Upstream renames it in a resize. If all the work is under an older name, that one comes back.
  const Strings queues = own_queue_names(spec, contents);
  Strings charged;
  for (const Claim& claim : contents.claims) {
    for (const queueing::Charge& charge : claim.charges) {
      if (has(queues, claim.cluster_queue) && is_for(spec, charge.flavor) &&
          !contents.find(kube::object("", "ResourceFlavor", charge.flavor)).is_null())
        charged.push_back(charge.flavor);
    }
  }
  return charged.empty() || has(charged, live->first) ? live->first : charged.front();
}

bool places_by_topology(const Spec& spec, const Contents& contents) {
  const Json& flavor =
      contents.find(kube::object("", "ResourceFlavor", flavor_name(spec, contents)));
  return text_at(flavor, "/spec/topologyName").ends_with(gpu_topology);
}

Strings stale_flavors(const Spec& spec, const Contents& contents) {
  Strings stale;
  if (!spec.pool.empty()) return stale;
  for (const Json& flavor : contents.all("ResourceFlavor")) {
    const std::string name = kube::name_of(flavor);
    if (name != flavor_name(spec, contents) && queueing::device_of_flavor(name) &&
        !kube::is_being_deleted(flavor)) {
      stale.push_back(name);
    }
  }
  const Strings own = own_queue_names(spec, contents);
  for (const Json& queue : contents.all("ClusterQueue")) {
    if (has(own, kube::name_of(queue))) continue;
    for (const Json& group : at(queue, "/spec/resourceGroups")) {
      for (const Json& flavor : at(group, "/flavors")) std::erase(stale, text_at(flavor, "/name"));
    }
  }
  return stale;
}

bool may_lower_quota(const Spec& spec, const Contents& contents) {
  const std::int64_t wanted = spec.autoprovisioning ? spec.autoprovisioning->most
                                                    : spec.vms() * spec.device.usable_per_vm();
  return live_quota(spec, contents) > static_cast<double>(spec.counts_nodes ? 0 : wanted);
}

std::string loss_of_quota(const Spec& spec, const Contents& contents, std::int64_t chips) {
  const Strings queues = own_queue_names(spec, contents);
  std::int64_t held = 0;
  Strings holders;
  for (const Claim& claim : contents.claims) {
    std::int64_t own = 0;
    for (const queueing::Charge& charge : claim.charges) {
      if (is_for(spec, charge.flavor) && charge.resource == spec.device.resource())
        own += std::llround(charge.amount / 1000);
    }
    if (own == 0 || !has(queues, claim.cluster_queue)) continue;
    held += own;
    holders.push_back(fmt::format("{} ({})", claim.name, own));
  }
  if (held <= chips || live_quota(spec, contents) <= static_cast<double>(chips)) return "";
  return fmt::format(
      "The quota falls to {}, and admitted workloads hold {}: {}. Kueue does not stop them. "
      "One that loses nodes fails, or keeps its quota and waits for them for ever.",
      count_of(chips, spec.device.chip_noun()), held, some_of(holders));
}

plan::StepIds add_flavor_removal(Draft& draft, const Spec& spec, plan::StepIds after) {
  Strings unused;
  const std::string queue = queue_of(spec, draft.contents).dump();
  for (const std::string& flavor : stale_flavors(spec, draft.contents)) {
    if (contains(queue, Json(flavor).dump())) continue;  // An administrator has put it there.
    Strings users;
    for (const Claim& claim : draft.contents.claims) {
      if (std::ranges::count(claim.charges, flavor, &queueing::Charge::flavor) > 0)
        users.push_back(claim.name);
    }
    if (users.empty()) {
      unused.push_back(flavor);
    } else {
      draft.plan.note(
          fmt::format("These stay charged to the old flavor {}, so until they end the "
                      "queue may admit more than fits: {}.",
                      flavor, some_of(users)));
    }
  }
  if (unused.empty()) return after;
  return {draft.plan.add({
      .title = "Delete the unused flavor " + join(unused),
      .action = kube::remove(draft.context, fmt::format("resourceflavors.{}", kube::kueue_group),
                             "", unused),
      .effect = plan::Effect::destroy,
      .after = std::move(after),
  })};
}

}  // namespace xpk::cluster
