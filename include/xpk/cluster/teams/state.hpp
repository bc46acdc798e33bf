#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/cluster/kubernetes/contents.hpp"
#include "xpk/cluster/teams/spec.hpp"
#include "xpk/queueing/teams.hpp"

namespace xpk::cluster {

/// What one command does to a cluster's teams.
struct TeamChanges {
  std::vector<TeamSpec> set{};
  Strings removed{};
  bool is_whole =
      false;  ///< Whether they are those of a spec file, so that all others are removed.
};

/// What would go with a team's namespace.
struct Belongings {
  Strings names{};              ///< Each with its state or its kind.
  std::vector<Json> volumes{};  ///< Those that its claims are bound to.
};

struct TeamState {
  Contents
      contents{};  ///< The records, Kueue's objects, and the teams' namespaces, roles and bindings.
  std::map<std::string, Belongings> leaving{};  ///< By the teams that are to be removed.

  /// What a dry run assumes: the pools exist, the teams to be set do not, and those to be removed
  /// are empty. `planned` are the objects of earlier steps.
  static TeamState assumed(const TeamChanges& changes, const std::string& cluster,
                           std::span<const Json> planned);
  /// Throws Error if the cluster has no Kueue, or lacks a team that is to be removed.
  static TeamState observe(plan::Executor& executor, const access::Link& link,
                           const TeamChanges& changes);
};

}  // namespace xpk::cluster
