#pragma once

#include "xpk/access/pools.hpp"
#include "xpk/queueing/teams.hpp"

namespace xpk::queueing {

/// What a team, or the default queue, has and uses.
struct Standing {
  /// In chips.
  struct Share {
    std::string pool;
    std::int64_t quota = 0;  ///< That which Kueue has.
    std::int64_t used = 0;
  };

  Team team;                    ///< That of the default queue has the name of its namespace.
  std::vector<Share> shares{};  ///< One for each pool.
  std::int64_t running = 0;
  std::int64_t waiting = 0;

  /// Those of the teams among the ClusterQueues, by name, and last that of the default one.
  static std::vector<Standing> among(std::span<const Json> queues,
                                     std::span<const access::Pool> pools);
  bool is_default() const { return team.name == kube::default_namespace; }
};

Json json_of(const Standing& standing);

}  // namespace xpk::queueing
