#pragma once

#include "xpk/cluster/kubernetes/draft.hpp"
#include "xpk/queueing/teams.hpp"

/// Sharing a cluster's pools among its teams and the default queue.
namespace xpk::cluster {

/// The cohort in which the queues lend to each other, unless the default one has another.
inline constexpr auto teams_cohort = "xpk-teams";

struct Shares {
  std::string cluster;
  std::vector<queueing::Team> teams;
  /// What is to be applied. The default ClusterQueue must be among them.
  std::vector<Json> objects;

  Strings leaving{};  ///< The teams whose queues are about to be deleted.
};

/// Applies the objects, with each team's quota taken from the default queue and given to the
/// team's. Quotas fall before any rises, so at no moment do they add up to more than the records
/// have. While a pool has too little for all teams, the last of them get less. Work that is left on
/// borrowed chips is a loss.
plan::StepIds share_out(Draft& draft, Shares shares, std::string title, plan::StepIds after,
                        std::string loss = {});

/// Throws Error, with the figures, if the spec shrinks its pool below the quotas of the teams.
void require_room_for_teams(const Spec& spec, const Contents& contents);

/// "vision 128, speech 64": what the teams that have any have of the pool.
std::string quotas_text(std::span<const queueing::Team> teams, const access::Pool& pool);

}  // namespace xpk::cluster
