#pragma once

#include "xpk/base/json.hpp"
#include "xpk/base/text.hpp"
#include "xpk/kube/kubectl.hpp"

/// Who is in a team, and what they may do.
namespace xpk::cluster {

/// The two ClusterRoles that all teams share.
std::vector<Json> team_roles(const std::string& cluster);

/// The RoleBinding and the ClusterRoleBinding that give the members those.
std::vector<Json> team_bindings(const std::string& team, const Strings& members);

/// Reads the RoleBindings of all teams.
plan::Step get_team_bindings(const kube::Context& context);

/// Those of the team, by its RoleBinding among `objects`.
Strings members_of(const std::string& team, std::span<const Json> objects);

}  // namespace xpk::cluster
