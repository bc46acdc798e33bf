#include "xpk/flow/stop.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "xpk/cluster/stop.hpp"
#include "xpk/flow/clusters.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/plan/render.hpp"

namespace xpk::flow {
namespace {

cluster::StopState observe_for_stop(Run& run, Backend& backend, bool starts) {
  run.stop_unless_it_reads(cluster::outline_stop(backend.assumed_link(), starts));
  cluster::StopState state{.link = backend.assumed_link()};
  const auto read = [&](const access::Link& trial, const std::optional<gcloud::Cluster>& found) {
    state =
        cluster::StopState::observe(run.executor(), trial, found.value_or(gcloud::Cluster()).pools);
  };
  state.link = look_up_cluster(run, backend, read).first;
  return state;
}

/// What comes of a plan that changes the records.
Switched outcome_of(cluster::StopState state, const plan::Plan& plan) {
  const std::vector<access::Pool> before = state.pools();
  state.contents.overlay(plan::applied_objects(plan));
  Switched result{.link = state.link, .has_changed = !plan.empty(), .pools = state.pools()};
  if (!state.link.gke) return result;
  const std::string region = gcloud::region_of(state.link.gke->location);
  result.cost.emplace();
  for (const access::Pool& pool : before) result.cost->before += supply::Cost::of(pool, region);
  for (const access::Pool& pool : result.pools)
    result.cost->after += supply::Cost::of(pool, region);
  return result;
}

/// Compute Engine would go on trying for the VMs, and bill them whenever they came. A pool that has
/// some may be running jobs, and stays. Returns the failed pools whose requests still stand.
Strings cancel_requests(Run& run, const cluster::StopState& state, const cluster::Refill& refill,
                        std::span<const plan::Outcome> outcomes) {
  Strings standing;
  Strings unfilled;
  plan::Plan plan;
  for (plan::StepId id = 0; id < outcomes.size(); ++id) {
    const std::string& pool = refill.node_pools[id];
    if (outcomes[id].answered()) continue;
    if (!plan::lacks_capacity(outcomes[id].failure.kind) || state.nodes_in(pool) > 0) {
      standing.push_back(pool);
      continue;
    }
    unfilled.push_back(pool);
    plan.add(
        {.title = fmt::format("Cancel the request of {}, which GKE may fill and bill later", pool),
         .action = gcloud::resize_node_pool(state.link.gke.value(), pool, 0),
         .effect = plan::Effect::destroy});
  }
  try {
    run.execute(plan);
  } catch (const plan::StepError& error) {
    run.warn(error);  // It ends with the command.
    append(standing, unfilled);
  }
  return standing;
}

}  // namespace

std::optional<Switched> stop_cluster(Run& run, Backend& backend) {
  cluster::StopState state = observe_for_stop(run, backend, /*starts=*/false);
  cluster::require_stoppable(state);
  const auto plan_all = [&] {
    return cluster::plan_closing(state).then(cluster::plan_release(state));
  };
  const auto read_again = [&] {
    state = cluster::StopState::observe(run.executor(), state.link, state.node_pools);
  };
  plan::Plan plan = plan_all();
  Switched result = outcome_of(state, plan);
  if (result.cost) run.outline(*result.cost);
  const auto replan = [&] {
    read_again();
    return plan_all();
  };
  if (!run.confirm(plan, fmt::format("Stop cluster {}?", state.link.cluster), replan))
    return std::nullopt;

  run.perform(plan, [&] {
    if (plan.empty()) return;
    run.execute(cluster::plan_closing(state));
    read_again();  // Until now, Kueue could admit more.
    run.execute(cluster::plan_release(state));
  });
  return result;
}

Switched start_cluster(Run& run, Backend& backend) {
  cluster::StopState state = observe_for_stop(run, backend, /*starts=*/true);
  const cluster::Refill refill = cluster::plan_refill(state);
  if (!refill.plan.empty())
    run.note("Chips that were released may not come back. The cluster gets those that do.");
  for (const std::string& note : refill.plan.notes()) run.note(note);
  const std::vector<plan::Outcome> outcomes =
      run.produce(refill.plan, std::vector<plan::Outcome>(),
                  [&] { return run.executor().attempt(refill.plan); });

  std::set<std::string> missing;
  for (plan::StepId id = 0; id < outcomes.size(); ++id) {
    if (!outcomes[id].answered()) missing.insert(refill.node_pools[id]);
  }
  if (!missing.empty())
    state = cluster::StopState::observe(run.executor(), state.link, state.node_pools);
  const Strings standing = cancel_requests(run, state, refill, outcomes);
  const plan::Plan opening = cluster::plan_opening(state, missing);
  Switched result = outcome_of(state, opening);
  if (result.cost) run.outline(*result.cost);
  run.execute(opening);
  if (missing.empty()) return result;

  std::int64_t chips = 0;
  for (const access::Pool& pool : result.pools) chips += pool.usable_chips();
  const std::string cost =
      standing.empty()
          ? result.cost.value().after.text()
          : fmt::format("The VMs of {} are billed as they come. `xpk cluster stop` gives them up.",
                        some_of(standing));
  std::vector<Problem> problems = plan::failure_of(refill.plan, outcomes).value().problems();
  problems.push_back(
      {fmt::format("cluster {} has only {} again", state.link.cluster, count_of(chips, "chip")),
       fmt::format("{}\nTo try for the rest: xpk cluster start {}", cost, state.link.flags())});
  throw Error(Fault::failure, std::move(problems));
}

}  // namespace xpk::flow
