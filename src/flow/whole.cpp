#include "xpk/flow/whole.hpp"

#include "xpk/flow/clusters.hpp"
#include "xpk/flow/teams.hpp"

namespace xpk::flow {
namespace {

struct Parts {
  Run& run;
  Backend& backend;
  const WholeSpec& spec;
  WholeCluster result{
      .own = {.spec = spec.own, .link = backend.assumed_link(), .has_changed = false}};

  WholeCluster take_all() && {
    provision(spec.own);
    if (spec.pools && goes_on()) {
      for (const access::Pool& pool : read_added_pools(run, backend, {})) {
        if (std::ranges::count(*spec.pools, pool.name, &cluster::Spec::pool) == 0)
          provision(cluster::removal_of(pool, spec.own.name, scope_of_pools(backend)));
      }
      for (const cluster::Spec& pool : *spec.pools) provision(pool);
    }
    if (spec.teams && goes_on()) {
      const std::optional<bool> has_changed =
          change_teams(run, backend, {.set = *spec.teams, .is_whole = true});
      result.own.is_declined = !has_changed;
      result.own.has_changed |= has_changed.value_or(false);
    }
    return std::move(result);
  }

  bool goes_on() const { return !result.own.is_declined && !result.own.failure; }

  void provision(cluster::Spec part) {
    if (!goes_on()) return;
    part.checks_teams = !spec.teams;
    run.take_part([&] {
      const Provisioned made = create_cluster(run, backend, part);
      if (part.pool.empty()) result.own = made;
      if (!part.pool.empty() && !part.is_leaving) result.pools.push_back(made);
      result.own.has_changed |= made.has_changed;
      if (!part.pool.empty() && made.cost)
        result.own.cost = result.own.cost.value_or(supply::CostChange()) += *made.cost;
      result.own.is_declined = made.is_declined;
      result.own.failure = made.failure;
    });
  }
};

}  // namespace

WholeCluster create_whole(Run& run, Backend& backend, const WholeSpec& spec) {
  if (!spec.pools && !spec.teams) return {.own = create_cluster(run, backend, spec.own)};
  if (run.confirm_parts([&] { Parts{run, backend, spec}.take_all(); }))
    return Parts{run, backend, spec}.take_all();
  run.say("None of that was done.");
  return {.own = {.spec = spec.own, .link = backend.assumed_link(), .is_declined = true}};
}

}  // namespace xpk::flow
