#pragma once

#include "xpk/cluster/teams/spec.hpp"
#include "xpk/commands/session.hpp"
#include "xpk/flow/whole.hpp"

/// What the commands of `cluster`, `pool` and `team` share.
namespace xpk::commands {

void bind_hardware(Flags& flags, cluster::Options& options);
void bind_capacity(Flags& flags, cluster::Options& options);
void bind_queue(Flags& flags, cluster::Options& options);
void bind_node_pools(Flags& flags, cluster::Options& options);

/// All that `pool add` and `team set` say of one pool or team.
void bind_pool(Flags& flags, cluster::Options& options);
void bind_terms(Flags& flags, cluster::TeamOptions& options);

/// Adds to the session's problems.
cluster::Spec check_pool(Session& session, const flow::Backend& backend, cluster::Options options);

/// The keys `pools` and `teams` of a cluster's spec file.
class Parts {
 public:
  Parts();
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() = default;

  void bind(Flags& flags);
  /// Adds to the session's problems.
  flow::WholeSpec check(Session& session, const flow::Backend& backend, cluster::Spec own);

 private:
  std::optional<std::string> pools_;
  std::optional<std::string> teams_;
  // One item at a time is stored in these.
  cluster::Options pool_;
  cluster::TeamOptions team_;
  Flags pool_keys_;
  Flags team_keys_;
};

/// What a command prints of hardware that it has brought to a spec.
Json hardware_json(const flow::Provisioned& made);
std::string hardware_line(const flow::Provisioned& made);
std::string cost_line(const std::optional<supply::CostChange>& cost);
/// Tells of what is left for the user to do.
void note_next_steps(Session& session, const flow::Provisioned& made);

}  // namespace xpk::commands
