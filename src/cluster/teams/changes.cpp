#include "xpk/cluster/teams/changes.hpp"

#include <fmt/format.h>

#include "xpk/cluster/kubernetes/shares.hpp"
#include "xpk/cluster/teams/members.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/storage/needs.hpp"
#include "xpk/storage/volumes.hpp"

namespace xpk::cluster {
namespace {

using queueing::Team;

class TeamPlanner {
 public:
  TeamPlanner(const TeamChanges& changes, const TeamState& state, const access::Link& link)
      : changes_(changes),
        state_(state),
        cluster_(link.cluster),
        draft_{.context = link.context, .contents = state.contents} {}

  plan::Plan plan() && {
    Json queue = default_queue();
    for (Team& team : teams_) {
      if (state_.leaving.contains(team.name)) team.quota.clear();
    }
    for (const TeamSpec& spec : changes_.set) revise(spec);
    check_sums();
    problems_.raise(Fault::failure);

    // The namespaces come first and the queues go last, so that a team which is half made or half
    // removed can still be named.
    plan::StepIds last;
    for (const auto& [name, belongings] : state_.leaving)
      last = add_eviction(name, belongings, std::move(last));
    last = add_namespaces(std::move(last));
    Shares shares{.cluster = cluster_, .teams = teams_, .objects = std::vector<Json>(1, queue)};
    for (const Team& team : teams_) {
      if (state_.leaving.contains(team.name)) shares.leaving.push_back(team.name);
    }
    last = share_out(draft_, std::move(shares), "Share the quota out among the teams",
                     std::move(last));
    add_queue_removal(add_entrances(std::move(last)));
    return std::move(draft_.plan);
  }

 private:
  Json cluster_queue(const std::string& name) const {
    return kube::object(draft_.contents.kueue.version, "ClusterQueue", name);
  }

  Json default_queue() const {
    Json queue = cluster_queue(queueing::QueueRef().cluster_queue);
    queue["spec"] = at(draft_.contents.find(queue), "/spec");
    if (!queue["spec"].is_null()) return queue;
    throw Error(
        Fault::failure,
        fmt::format("cluster {} has no ClusterQueue {}", cluster_, kube::name_of(queue)),
        "The teams get their quota from that. `xpk doctor` prints the command that makes it.");
  }

  static Json namespace_of(const std::string& team) {
    Json space = kube::object("v1", "Namespace", team);
    space["metadata"]["labels"][kube::label::team] = team;
    return space;
  }

  void check_names_are_free(const Team& team) {
    const Json& space = draft_.contents.find(namespace_of(team.name));
    if (kube::is_being_deleted(space)) {
      problems_.add(fmt::format("namespace {} is still being deleted", team.name),
                    "Run this again once it is gone.");
    } else if (!space.is_null() && kube::label_of(space, kube::label::team) != team.name) {
      problems_.add(
          fmt::format("namespace {} exists, and xpk did not make it for a team", team.name),
          fmt::format("The members would get all that is in it, and removing the team would delete "
                      "it. Choose another name, or hand it over with:\n{}",
                      shell_join(kube::kubectl(draft_.context,
                                               {"label", "namespace", team.name, "--overwrite",
                                                fmt::format("{}={}", kube::label::team, team.name)})
                                     .argv)));
    }
    if (const Json& queue = draft_.contents.find(cluster_queue(team.queue().cluster_queue));
        !queue.is_null() && !Team::of(queue)) {
      problems_.add(
          fmt::format("ClusterQueue {} exists, and xpk did not make it", kube::name_of(queue)),
          "Choose another name for the team, or delete that queue.");
    }
  }

  void set_quota(Team& team, const access::Pool& pool, std::int64_t chips) {
    const std::int64_t slice = pool.device.chips();
    if (chips % slice != 0) {
      problems_.add(fmt::format("a quota of {} is no whole number of {} of {}",
                                count_of(chips, pool.device.chip_noun()),
                                pool.device.kind == hardware::Kind::gpu ? "nodes" : "slices",
                                pool.device.device_type),
                    fmt::format("One has {}. Give team {} {} or {}.",
                                count_of(slice, pool.device.chip_noun()), team.name,
                                chips / slice * slice, (chips / slice + 1) * slice));
    }
    std::erase_if(team.quota,
                  [&](const auto& entry) { return queueing::is_quota_of(entry.first, pool); });
    if (chips > 0) team.quota[pool.name] = chips;
  }

  void revise(const TeamSpec& spec) {
    auto team = std::ranges::lower_bound(teams_, spec.name, {}, &Team::name);
    if (team == teams_.end() || team->name != spec.name)
      team = teams_.insert(team, {.name = spec.name});
    check_names_are_free(*team);
    if (spec.borrow) team->borrow = *spec.borrow;
    if (spec.max_time) team->max_time = *spec.max_time;
    if (spec.has_all_quotas) team->quota.clear();
    Strings named;
    for (const auto& [name, chips] : spec.quota) {
      if (chips == 0 && team->quota.erase(name) > 0) continue;  // Its pool may be gone.
      try {
        const access::Pool& pool = access::find_pool(pools_, name, cluster_);
        if (has(named, pool.name))
          problems_.add(fmt::format("team {} is given two quotas of {}", spec.name, pool.name));
        named.push_back(pool.name);
        set_quota(*team, pool, chips);
      } catch (const Error& error) {
        problems_.add(error);
      }
    }
    const Strings members = members_of(spec.name, state_.contents.objects);
    for (const std::string& member : spec.removed_members) {
      if (!has(members, member))
        draft_.plan.note(fmt::format("{} is no member of team {}.", member, spec.name));
    }
  }

  /// A pool that is short of nodes must not keep an administrator from lowering a quota.
  void check_sums() {
    const std::vector<Team> before = Team::among(state_.contents.objects);
    for (const access::Pool& pool : pools_) {
      const std::int64_t sum = queueing::chips_of(teams_, pool);
      if (sum <= pool.chips() || (!changes_.is_whole && sum <= queueing::chips_of(before, pool)))
        continue;
      problems_.add(fmt::format("the teams would have {} of {}, and the cluster has {}",
                                count_of(sum, pool.device.chip_noun()), pool.name, pool.chips()),
                    fmt::format("Their quotas would be: {}. Lower one, or grow the pool.",
                                quotas_text(teams_, pool)));
    }
    if (!changes_.is_whole) return;
    for (const Team& team : teams_) {
      for (const auto& [name, chips] : team.quota) {
        if (std::ranges::any_of(pools_, [&](const access::Pool& pool) {
              return queueing::is_quota_of(name, pool);
            }))
          continue;
        problems_.add(fmt::format("team {} has {} of {}, and the cluster would have none",
                                  team.name, chips, name),
                      "Give the team a `quota` without that pool.");
      }
    }
  }

  plan::StepIds add_namespaces(plan::StepIds after) {
    if (changes_.set.empty()) return after;
    std::vector<Json> objects = team_roles(cluster_);
    Strings names;
    for (const TeamSpec& spec : changes_.set) {
      objects.push_back(namespace_of(spec.name));
      for (const Json& object : storage::account_objects(spec.name)) {
        if (draft_.contents.find(object).is_null()) objects.push_back(object);
      }
      append(objects, queueing::gate_account(spec.name));
      if (!kube::is_satisfied_by(namespace_of(spec.name),
                                 draft_.contents.find(namespace_of(spec.name))))
        names.push_back(spec.name);
    }
    return draft_.ensure(names.empty() ? "Renew the roles of the teams"
                                       : "Create the namespace of " + some_of(names),
                         objects, std::move(after));
  }

  Strings members_after(const TeamSpec& spec) const {
    Strings members = members_of(spec.name, state_.contents.objects);
    std::erase_if(members, [&](const std::string& member) {
      return has(spec.removed_members, member) ||
             (spec.has_all_members && !has(spec.members, member));
    });
    for (const std::string& member : spec.members) {
      if (!has(members, member)) members.push_back(member);
    }
    return members;
  }

  /// The LocalQueues, and the bindings that let the members use them.
  plan::StepIds add_entrances(plan::StepIds after) {
    std::vector<Json> objects;
    Strings names;
    for (const TeamSpec& spec : changes_.set) {
      const Team& team = *std::ranges::find(teams_, spec.name, &Team::name);
      std::vector<Json> own = team_bindings(team.name, members_after(spec));
      Json& queue = own.emplace_back(
          kube::object(draft_.contents.kueue.version, "LocalQueue", team.queue().name, team.name));
      queue["spec"]["clusterQueue"] = team.queue().cluster_queue;
      team.mark(queue);
      if (std::ranges::all_of(own, [&](const Json& object) {
            return kube::is_satisfied_by(object, draft_.contents.find(object));
          }))
        continue;
      append(objects, own);
      names.push_back(team.name);
    }
    return draft_.ensure("Set the queue and the members of " + some_of(names), objects,
                         std::move(after));
  }

  std::string loss_of_team(const std::string& name, const Belongings& belongings) const {
    if (belongings.names.empty())
      return changes_.is_whole ? fmt::format("Team {} is not in the spec, and is removed.", name)
                               : "";
    return fmt::format("Team {} is removed, and its namespace with all that is in it: {}.", name,
                       some_of(belongings.names, 20));
  }

  /// Its quota is given away only once its pods have stopped. No data goes with its claims.
  plan::StepIds add_eviction(const std::string& name, const Belongings& belongings,
                             plan::StepIds after) {
    const kube::Context& context = draft_.context;
    plan::Chain steps{draft_.plan, std::move(after)};
    std::vector<Json> attached;
    for (const Json& volume : belongings.volumes) {
      const Json identity = storage::volume_identity(kube::name_of(volume));
      if (text_at(volume, "/spec/persistentVolumeReclaimPolicy") != "Retain")
        steps.add("Keep the data of volume " + kube::name_of(volume),
                  kube::patch(context, identity,
                              {{"spec", {{"persistentVolumeReclaimPolicy", "Retain"}}}}),
                  plan::Effect::change);
      const std::string claim = text_at(volume, "/spec/claimRef/name");
      const storage::Record record =
          storage::Record::named(claim.substr(0, claim.rfind("-pvc")), name);
      if (record.volume == kube::name_of(volume))
        append(attached, {identity, storage::class_identity(record)});
      if (storage::bucket_of(volume).empty())
        draft_.plan.note(fmt::format(
            "The data of claim {}/{} stays, and is billed until you delete it: {}", name, claim,
            text_at(volume, "/spec/csi/volumeHandle").empty()
                ? kube::name_of(volume)
                : text_at(volume, "/spec/csi/volumeHandle")));
    }
    steps.add("Delete the members of team " + name,
              kube::remove_objects(context, team_bindings(name, {})), plan::Effect::destroy,
              loss_of_team(name, belongings));
    const Json& space = draft_.contents.find(namespace_of(name));
    if (kube::label_of(space, kube::label::team) != name) return steps.last;
    // A namespace loses its pods first, which a Job would only make again or wait for.
    steps.add("Delete its jobs",
              kube::remove(context, fmt::format("{},jobs.batch", kube::jobsets), name, {"--all"}),
              plan::Effect::destroy);
    attached.push_back(space);
    steps.add("Delete its namespace", kube::remove_objects(context, attached),
              plan::Effect::destroy);

    steps.add("Wait for its pods to stop",
              kube::await_removal(context, "namespace", name, name, kube::uid_of(space),
                                  std::chrono::minutes(30)));
    return steps.last;
  }

  void add_queue_removal(plan::StepIds after) {
    if (state_.leaving.empty()) return;
    std::vector<Json> objects;
    if (std::ranges::all_of(teams_,
                            [&](const Team& team) { return state_.leaving.contains(team.name); }))
      objects = team_roles(cluster_);
    Strings names;
    for (const Team& team : teams_) {
      if (!state_.leaving.contains(team.name)) continue;
      objects.push_back(cluster_queue(team.queue().cluster_queue));
      names.push_back(team.name);
    }
    if (objects.empty()) return;
    draft_.plan.add({.title = names.empty() ? "Delete the roles of the teams"
                                            : "Delete the queue of " + some_of(names),
                     .action = kube::remove_objects(draft_.context, objects),
                     .effect = plan::Effect::destroy,
                     .after = std::move(after)});
  }

  const TeamChanges& changes_;
  const TeamState& state_;
  const std::string& cluster_;
  Draft draft_;
  std::vector<access::Pool> pools_ =
      access::Records::among(state_.contents.objects, cluster_).pools();
  std::vector<Team> teams_ = Team::among(state_.contents.objects);  ///< As they are to be, by name.
  Problems problems_;
};

}  // namespace

plan::Plan plan_teams(const TeamChanges& changes, const TeamState& state,
                      const access::Link& link) {
  return TeamPlanner(changes, state, link).plan();
}

}  // namespace xpk::cluster
