#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>

#include "xpk/access/connector.hpp"
#include "xpk/access/pools.hpp"
#include "xpk/queueing/queues.hpp"

namespace xpk::queueing {

/// A namespace with a queue of its own, and a share of the cluster's pools. docs/teams.md has the
/// format of the record, which both its queues carry.
struct Team {
  std::string name;
  /// Chips, by the name of an added pool or the device type of the cluster's own.
  std::map<std::string, std::int64_t> quota{};
  std::optional<std::int64_t> borrow{};  ///< How many more it may take of each pool. Else any.
  std::chrono::seconds max_time{};       ///< Zero for no limit.

  /// Nothing unless that is a team's ClusterQueue or LocalQueue. Throws Error if its record cannot
  /// be read.
  static std::optional<Team> of(const Json& queue);

  /// Those of the ClusterQueues, by name.
  static std::vector<Team> among(std::span<const Json> queues);

  /// Makes it one of the team's queues.
  void mark(Json& queue) const;

  QueueRef queue() const { return {.space = name, .cluster_queue = "team-" + name}; }

  /// Its quota in that pool.
  std::int64_t chips_in(const access::Pool& pool) const;
};

/// Whether a key of `Team::quota` means that pool.
bool is_quota_of(const std::string& key, const access::Pool& pool);

/// The sum of their quotas in the pool.
std::int64_t chips_of(std::span<const Team> teams, const access::Pool& pool);

Error no_such_team(const std::string& name, std::span<const Team> teams,
                   const std::string& cluster);

/// Throws Error unless the cluster has the team, and the user may use it.
void require_team(plan::Executor& executor, const access::Link& link, const std::string& name);

/// Has Kueue end a JobSet or a Job once it has run for the time that is `asked` or, if that is
/// zero, for the most that its team allows. Asking for more than that is a problem.
void limit_time(Problems& problems, Json& job, std::chrono::seconds asked,
                const std::optional<Team>& team);

/// Adds a problem if the team can have that many chips of none of the pools.
void check_share(Problems& problems, const Team& team, std::span<const access::Pool> pools,
                 std::int64_t chips);

}  // namespace xpk::queueing
