#include "xpk/cluster/kubernetes/shares.hpp"

#include <fmt/format.h>

#include "xpk/cluster/features/pathways.hpp"
#include "xpk/cluster/kubernetes/checks.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"
#include "xpk/queueing/quota.hpp"
#include "xpk/queueing/standings.hpp"

namespace xpk::cluster {
namespace {

using queueing::Team;

const char* cohort_key(const access::KueueApi& api) {
  return api.version.ends_with("v1beta1") ? "cohort" : "cohortName";
}

/// Calls `visit` with the flavor's name for each entry that holds a quota.
void visit_quotas(Json& groups, const auto& visit) {
  for (Json& group : groups) {
    for (Json& flavor : group["flavors"]) {
      if (!flavor.contains("resources")) continue;
      for (Json& entry : flavor["resources"]) visit(text_at(flavor, "/name"), entry);
    }
  }
}

class Division {
 public:
  Division(Draft& draft, const Shares& shares, Json& queue)
      : draft_(draft),
        shares_(shares),
        queue_(queue),
        live_(at(draft.contents.find(queue), "/spec")),
        pools_(access::Records::among(draft.contents.objects, shares.cluster).pools()) {}

  /// Changes the default queue, and gives those of the teams.
  std::vector<Json> divide() && {
    Json settled = live_;
    settled.merge_patch(queue_["spec"]);
    cohort_ = settled.value(cohort_key(api_), "");
    if (cohort_.empty()) cohort_ = teams_cohort;
    std::vector<Json> queues;
    queues.reserve(shares_.teams.size());
    for (const Team& team : shares_.teams) queues.push_back(empty_queue(team, settled));
    for (const access::Pool& pool : pools_) divide(pool, queues);
    join_or_leave_cohort(settled.value(cohort_key(api_), ""));
    return queues;
  }

 private:
  bool is_own_flavor(const std::string& flavor) const {
    return flavor == pathways_flavor || queueing::device_of_flavor(flavor) ||
           std::ranges::count(pools_, flavor, &access::Pool::name) > 0;
  }

  /// With no quota of any pool. `usual` is the spec of the default queue.
  Json empty_queue(const Team& team, const Json& usual) const {
    Json queue = kube::object(api_.version, "ClusterQueue", team.queue().cluster_queue);
    team.mark(queue);
    const Json& live = at(draft_.contents.find(queue), "/spec");
    Json& spec = queue["spec"] = {{cohort_key(api_), cohort_},
                                  {"resourceGroups", at(usual, "/resourceGroups")}};
    spec["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"] = team.name;
    // Once the queue exists, these are its administrator's.
    const Json policies = {
        {"preemption", {{"reclaimWithinCohort", "Any"}, {"withinClusterQueue", "LowerPriority"}}},
        {"flavorFungibility", {{"whenCanBorrow", "TryNextFlavor"}}}};
    for (const auto& [field, value] : policies.items())
      spec[field] = live.contains(field) ? live[field] : value;
    set_checks(spec, checks_of(usual), live, api_, {});
    visit_quotas(spec["resourceGroups"], [&](const std::string& flavor, Json& entry) {
      // A job that had to borrow the CPUs or the memory beside its chips could take no chips back.
      const bool is_copied =
          (entry["name"] == "cpu" || entry["name"] == "memory") && is_own_flavor(flavor);
      entry = {{"name", entry["name"]},
               {"nominalQuota", is_copied ? entry["nominalQuota"] : Json(0)}};
      if (is_copied) entry["lendingLimit"] = 0;
      if (is_copied || team.borrow) entry["borrowingLimit"] = 0;
    });
    return queue;
  }

  void divide(const access::Pool& pool, std::vector<Json>& queues) {
    Json& groups = queue_["spec"]["resourceGroups"];
    const std::string resource = pool.device.resource();
    const std::string flavor = queueing::flavor_of(pool, queueing::quotas_of(queue_));
    Json* const rest = queueing::find_quota(groups, flavor, resource);
    if (rest == nullptr) return;
    const std::int64_t slice = pool.quota_for(pool.device.chips());
    std::int64_t left = pool.quota();
    Strings short_changed;
    for (auto queue = queues.begin(); const Team& team : shares_.teams) {
      const std::int64_t due = pool.quota_for(team.chips_in(pool));
      const std::int64_t granted = due <= left ? due : left / slice * slice;
      if (granted < due) short_changed.push_back(team.name);
      left -= granted;
      Json& entry =
          *queueing::find_quota((*queue++)["spec"]["resourceGroups"], flavor, resource) = {
              {"name", resource}, {"nominalQuota", granted}};
      if (team.borrow) entry["borrowingLimit"] = pool.quota_for(*team.borrow);
    }
    (*rest)["nominalQuota"] = pool.name.starts_with('<') ? Json("<WHAT_NO_TEAM_HAS>") : Json(left);
    if (short_changed.empty()) return;
    draft_.plan.note(fmt::format(
        "While {} has only {}, these teams get less than their quota: {}.", pool.name,
        count_of(pool.chips_for(pool.quota()), pool.device.chip_noun()), some_of(short_changed)));
  }

  void join_or_leave_cohort(const std::string& present) {
    const bool has_teams = shares_.teams.size() > shares_.leaving.size();
    if (!has_teams && present != teams_cohort) return;
    Json& spec = queue_["spec"];
    spec[cohort_key(api_)] = has_teams ? Json(cohort_) : Json();
    Json& reclaims = spec["preemption"]["reclaimWithinCohort"];
    if (!has_teams || reclaims != "LowerPriority") reclaims = has_teams ? "Any" : "Never";
  }

  Draft& draft_;
  const Shares& shares_;
  Json& queue_;
  Json live_;
  std::vector<access::Pool> pools_;
  access::KueueApi api_ = draft_.contents.kueue;
  std::string cohort_;
};

/// The queues whose admitted work is to be over their quota, and so can be preempted.
std::string loss_of_cover(const Contents& contents, const Shares& shares,
                          std::span<const Json> wanted) {
  const std::vector<access::Pool> pools =
      access::Records::among(contents.objects, shares.cluster).pools();
  const std::vector<queueing::Standing> afterwards = queueing::Standing::among(wanted, pools);
  Strings losses;
  for (const queueing::Standing& standing :
       queueing::Standing::among(contents.all("ClusterQueue"), pools)) {
    const std::string& name = standing.team.name;
    const auto next =
        std::ranges::find(afterwards, name, [](const auto& other) { return other.team.name; });
    if (next == afterwards.end() || has(shares.leaving, name)) continue;
    for (auto share = next->shares.begin(); const auto& [pool, before, used] : standing.shares) {
      if (const std::int64_t quota = (share++)->quota; quota < before && quota < used) {
        losses.push_back(
            fmt::format("The quota of {} in {} falls to {}, and its workloads hold {}. Kueue "
                        "preempts them when the owner of the other chips wants those.",
                        name, pool, quota, used));
      }
    }
  }
  return join(losses, "\n");
}

/// Whether `queue` has any quota above that of `other`. It is then cut down to that.
bool cut_down(Json& queue, const Json& other) {
  Json limits = at(other, "/spec/resourceGroups");
  bool was_above = false;
  visit_quotas(queue["spec"]["resourceGroups"], [&](const std::string& flavor, Json& entry) {
    const Json* const limit = queueing::find_quota(limits, flavor, entry["name"]);
    const Json most = limit == nullptr ? Json(0) : at(*limit, "/nominalQuota");
    if (queueing::amount_of(entry["nominalQuota"]) <= queueing::amount_of(most)) return;
    entry["nominalQuota"] = most;
    was_above = true;
  });
  return was_above;
}

}  // namespace

plan::StepIds share_out(Draft& draft, Shares shares, std::string title, plan::StepIds after,
                        std::string loss) {
  std::vector<Json> objects = std::move(shares.objects);
  if (shares.teams.empty())
    return draft.ensure(std::move(title), objects, std::move(after), std::move(loss));
  append(
      objects,
      Division(draft, shares, *std::ranges::find(objects, "ClusterQueue", kube::kind_of)).divide());
  if (loss.empty()) {
    std::vector<Json> queues = objects;
    std::erase_if(queues,
                  [](const Json& object) { return kube::kind_of(object) != "ClusterQueue"; });
    loss = loss_of_cover(draft.contents, shares, queues);
  }

  std::vector<Json> lowered;
  bool any_rises = false;
  for (const Json& wanted : objects) {
    if (kube::kind_of(wanted) != "ClusterQueue") continue;
    Json live = draft.contents.find(wanted);
    Json least = wanted;
    any_rises |= cut_down(least, live);
    if (!live.is_null() && cut_down(live, wanted)) lowered.push_back(std::move(least));
  }
  if (any_rises && !lowered.empty()) {
    // A queue that names a flavor which is not there admits nothing.
    std::vector<Json> first = objects;
    std::erase_if(first,
                  [](const Json& object) { return kube::kind_of(object).ends_with("Queue"); });
    append(first, lowered);
    after = draft.ensure("Lower the quotas that fall", first, std::move(after),
                         std::exchange(loss, ""));
  }
  return draft.ensure(std::move(title), objects, std::move(after), std::move(loss));
}

std::string quotas_text(std::span<const Team> teams, const access::Pool& pool) {
  Strings parts;
  for (const Team& team : teams) {
    if (const std::int64_t chips = team.chips_in(pool); chips > 0)
      parts.push_back(fmt::format("{} {}", team.name, chips));
  }
  return some_of(parts, 20);
}

void require_room_for_teams(const Spec& spec, const Contents& contents) {
  if (!spec.checks_teams) return;
  const std::vector<Team> teams = Team::among(contents.objects);
  const access::Pool wanted = spec.as_pool(spec.vms());
  for (const access::Pool& pool : access::Records::among(contents.objects, spec.name).pools()) {
    if (pool.added_name() != spec.pool) continue;
    const std::int64_t promised = queueing::chips_of(teams, pool);
    const bool stays = !spec.is_leaving && queueing::chips_of(teams, wanted) == promised;
    const std::int64_t left = stays ? wanted.chips() : 0;
    if (left >= (stays ? std::min(promised, pool.chips()) : promised)) continue;
    throw Error(
        Fault::failure,
        fmt::format("the teams have {} of {}, and the cluster would have {}",
                    count_of(promised, pool.device.chip_noun()), pool.name, left),
        fmt::format(
            "Their quotas: {}. Lower their --quota of {} first, as `xpk team set --help` shows.",
            quotas_text(teams, pool), pool.name));
  }
}

}  // namespace xpk::cluster
