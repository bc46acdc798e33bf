#pragma once

#include "xpk/commands/session.hpp"
#include "xpk/monitor/status.hpp"

namespace xpk::commands {

/// The one name that an operand and --workload give, or nothing. Adds a problem if they differ.
std::optional<std::string> one_name(Problems& problems, const std::optional<std::string>& operand,
                                    const std::optional<std::string>& flag);

/// `typed`, or if nothing names a cluster, where the last run of that name was.
Choice cluster_of_last_run(Session& session, Choice typed, const std::string& name);

/// The workload that a command names, as an operand or with --workload.
struct NamedWorkload : InNamespace {
  std::optional<std::string> operand{};
  std::optional<std::string> flag{};
  bool may_be_past = false;  ///< Whether the history may say which cluster it is on.

  void bind(Flags& flags);
  /// Checks the name, and begins the session.
  std::pair<flow::Backend&, monitor::Subject> begin(Session& session) const;
};

/// `workload describe --print-spec`.
ExitCode print_recorded_spec(Session& session, const NamedWorkload& named);

}  // namespace xpk::commands
