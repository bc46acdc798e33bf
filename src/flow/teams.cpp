#include "xpk/flow/teams.hpp"

#include "xpk/cluster/teams/changes.hpp"
#include "xpk/cluster/teams/members.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::flow {

std::optional<bool> change_teams(Run& run, Backend& backend, const cluster::TeamChanges& changes) {
  const auto read = [&](const access::Link& trial) {
    cluster::TeamState state = cluster::TeamState::observe(run.executor(), trial, changes);
    state.contents.overlay(run.planned_objects());
    return state;
  };
  const auto [link, state] = backend.observe(
      run, cluster::TeamState::assumed(changes, backend.target().cluster, run.planned_objects()),
      read);
  if (!link.abilities.lends_quota && !changes.set.empty())
    run.note(
        "The built-in driver keeps each team to its quota, and lends nothing. The real Kueue does: "
        "see --controllers.");
  const plan::Plan plan = cluster::plan_teams(changes, state, link);
  if (!run.apply(plan, "Go on?", [&] { return cluster::plan_teams(changes, read(link), link); }))
    return std::nullopt;
  if (plan.empty()) return false;
  // Another administrator may have given the same chips away meanwhile.
  run.if_real([&] {
    run.execute(
        cluster::plan_teams({}, cluster::TeamState::observe(run.executor(), link, {}), link));
  });
  return true;
}

Division read_division(Run& run, Backend& backend) {
  const auto reads = [](const access::Link& link) {
    return std::vector{access::Records::read(link.context, link.cluster),
                       queueing::get_cluster_queues(link.context),
                       kube::if_permitted(cluster::get_team_bindings(link.context))};
  };
  const auto [link, replies] =
      backend.read(run, plan::Plan(reads(backend.assumed_link())),
                   [&](const access::Link& trial) { return run.executor().read(reads(trial)); });
  if (!replies[1].answered()) throw workload::no_kueue(link.cluster);
  Division division{.pools =
                        access::Records::among(kube::objects_of(replies[0]), link.cluster).pools()};
  division.teams = queueing::Standing::among(kube::items_of(replies[1]), division.pools);
  if (replies[2].answered()) division.bindings = kube::items_of(replies[2]);
  return division;
}

}  // namespace xpk::flow
