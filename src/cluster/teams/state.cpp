#include "xpk/cluster/teams/state.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/cluster/kubernetes/shares.hpp"
#include "xpk/cluster/teams/members.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/plan/reads.hpp"
#include "xpk/queueing/quota.hpp"
#include "xpk/storage/needs.hpp"

namespace xpk::cluster {
namespace {

Json namespace_named(const std::string& name) { return kube::object("v1", "Namespace", name); }

plan::Step get_team_namespaces(const kube::Context& context) {
  return {.title = "Read the namespaces of the teams",
          .action = kube::kubectl(
              context, {"get", "namespaces", fmt::format("--selector={}", kube::label::team),
                        "--output=json"})};
}

std::vector<Json> named_objects(const TeamChanges& changes, const std::string& cluster) {
  std::vector<Json> objects = access::Records::all_identities(cluster);
  append(objects, team_roles(cluster));
  for (const TeamSpec& team : changes.set) {
    append(objects, {namespace_named(team.name), team_bindings(team.name, {}).back()});
    append(objects, storage::account_objects(team.name));
    append(objects, queueing::gate_account(team.name));
  }
  return objects;
}

/// Also those of which an interrupted command has left only the namespace.
std::set<std::string> known_teams(const Contents& contents) {
  std::set<std::string> names;
  for (const queueing::Team& team : queueing::Team::among(contents.objects))
    names.insert(team.name);
  for (const Json& space : contents.all("Namespace")) {
    if (kube::label_of(space, kube::label::team) == kube::name_of(space))
      names.insert(kube::name_of(space));
  }
  return names;
}

Belongings observe_belongings(plan::Executor& executor, const kube::Context& context,
                              const std::string& team) {
  Belongings belongings{.names = observe_holdings(executor, context, team).value_or(Strings())};
  const plan::Outcome secrets =
      executor.read({.title = "Read the names of its Secrets",
                     .action = kube::kubectl(
                         context, {"get", "secrets", "--namespace=" + team, "--output=name"})});
  for (const std::string_view line : lines(secrets.out))
    belongings.names.push_back(fmt::format("{}/{} (Secret)", team, split(line, '/').back()));
  kube::visit_all(
      executor, context, {.what = "the volumes", .path = "/api/v1/persistentvolumes"},
      [&] { belongings.volumes.clear(); },
      [&](const Json& volume) {
        if (text_at(volume, "/spec/claimRef/namespace") == team)
          belongings.volumes.push_back(volume);
      });
  return belongings;
}

/// Pools of the hardware that the teams name, with placeholders for their names.
void assume_pools(Contents& contents, const TeamChanges& changes, const std::string& cluster) {
  access::Records records;
  Json queue =
      kube::object(contents.kueue.version, "ClusterQueue", queueing::QueueRef().cluster_queue);
  Json groups = queueing::with_quotas({}, "<OTHER_FLAVORS>", {{"<RESOURCE>", "<QUOTA>"}});
  for (const TeamSpec& team : changes.set) {
    for (const auto& [name, chips] : team.quota) {
      std::optional<access::Pool> pool = access::Pool::assumed(name);
      if (!pool ||
          std::ranges::any_of(records.added, [&](auto& known) { return known.has(pool->device); }))
        continue;
      pool->name = fmt::format("<POOL_OF_{}>", pool->device.device_type);
      pool->vms = limits::nodes;
      groups = queueing::with_quotas(std::move(groups), pool->name, {{pool->device.resource(), 0}});
      records.added.push_back(std::move(*pool));
    }
  }
  queue["spec"]["resourceGroups"] = std::move(groups);
  if (!changes.removed.empty()) queue["spec"]["cohortName"] = teams_cohort;
  contents.objects = {records.pools_object(cluster), queue};
}

}  // namespace

TeamState TeamState::assumed(const TeamChanges& changes, const std::string& cluster,
                             std::span<const Json> planned) {
  TeamState state{.contents = {.kueue = access::KueueApi::newest()}};
  state.contents.overlay(planned);
  if (!access::Records::among(state.contents.objects, cluster).resources)
    assume_pools(state.contents, changes, cluster);
  for (const std::string& name : changes.removed) {
    state.leaving[name] = {};
    Json& space = state.contents.objects.emplace_back(namespace_named(name));
    space["metadata"].update({{"uid", "<UID>"}, {"labels", {{kube::label::team, name}}}});
    const queueing::Team team{.name = name};
    team.mark(state.contents.objects.emplace_back(
        kube::object(state.contents.kueue.version, "ClusterQueue", team.queue().cluster_queue)));
  }
  return state;
}

TeamState TeamState::observe(plan::Executor& executor, const access::Link& link,
                             const TeamChanges& changes) {
  const kube::Context& context = link.context;
  TeamState state;
  Contents& contents = state.contents;
  const auto take = [&](const plan::Outcome& reply) { contents.overlay(kube::objects_of(reply)); };
  plan::Reads reads;
  reads.add(
      kube::get_objects(context, "the records and the teams", named_objects(changes, link.cluster)),
      take);
  reads.add(get_team_namespaces(context), take);
  reads.add(get_team_bindings(context), take);
  reads.add(access::get_kueue_api(context),
            [&](const plan::Outcome& reply) { contents.kueue = access::KueueApi::parse(reply); });
  reads.run(executor);
  if (contents.kueue.version.empty())
    throw Error(Fault::failure, fmt::format("cluster {} does not have Kueue", link.cluster),
                "`xpk doctor` prints the command that installs it.");
  observe_queues(executor, context, contents);

  const std::set<std::string> known = known_teams(contents);
  for (const std::string& name : changes.removed) {
    if (!known.contains(name))
      throw queueing::no_such_team(name, queueing::Team::among(contents.objects), link.cluster);
  }
  for (const std::string& name : known) {
    if (has(changes.removed, name) ||
        (changes.is_whole && std::ranges::count(changes.set, name, &TeamSpec::name) == 0))
      state.leaving[name] = observe_belongings(executor, context, name);
  }
  return state;
}

}  // namespace xpk::cluster
