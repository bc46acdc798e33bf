#pragma once

#include "cluster/world.hpp"
#include "xpk/cluster/teams/changes.hpp"
#include "xpk/queueing/demand.hpp"
#include "xpk/queueing/standings.hpp"

namespace xpk::cluster {

inline Options added(Options options) {
  options.adds_a_pool = true;
  return options;
}

inline TeamSpec team_of(const TeamOptions& options) {
  Problems problems;
  TeamSpec spec = make_team_spec(problems, options);
  problems.raise(Fault::usage);
  return spec;
}

/// Four slices of v5p-16, which have 32 chips, and what commands have made of them since.
struct SharedWorld : testing::Test {
  World world = World::after(options_for("v5p-16", 4));
  access::Link link{.cluster = "demo", .context = {.name = "test"}};

  void create(const Spec& spec) {
    const PoolChanges changes = world.cloud.compare(spec);
    world.contents.overlay(plan::applied_objects(world.plan(spec)));
    std::vector<gcloud::NodePool>& pools = world.cluster().pools;
    for (const auto& [gone, reason] : changes.removed)
      pools.erase(std::ranges::find(pools, gone.name, &gcloud::NodePool::name));
    for (const std::string& name : changes.added)
      pools.emplace_back(wanted_pool(spec, test_place().zone)).name = name;
  }
  void create(const Options& options) { create(spec_of(options)); }

  Spec removal(const std::string& pool) const {
    return removal_of(access::find_pool(records().added, pool, "demo"), "demo", Scope::whole);
  }

  plan::Plan plan_of(const TeamChanges& changes) const {
    TeamState state{.contents = world.contents};
    for (const std::string& name : changes.removed) state.leaving[name] = {};
    return plan_teams(changes, state, link);
  }
  void set(const TeamOptions& options) {
    world.contents.overlay(plan::applied_objects(plan_of({.set = {team_of(options)}})));
  }

  access::Records records() const { return access::Records::among(world.contents.objects, "demo"); }
  Json spec_at(const std::string& kind, const std::string& name) const {
    return at(world.contents.find(kube::object("", kind, name)), "/spec");
  }

  /// "TEAM POOL CHIPS" for each quota that Kueue has.
  Strings quotas() const {
    Strings lines;
    for (const auto& standing :
         queueing::Standing::among(world.contents.all("ClusterQueue"), records().pools())) {
      for (const auto& share : standing.shares) {
        if (share.quota > 0)
          lines.push_back(standing.team.name + " " + share.pool + " " +
                          std::to_string(share.quota));
      }
    }
    return lines;
  }
};

}  // namespace xpk::cluster
