#pragma once

#include "xpk/commands/workload/request.hpp"

namespace xpk::commands {

/// `workload create`. A rerun fills one in from a record.
struct WorkloadCreate : InNamespace {
  WorkloadOptions options;
  bool waits = false;
  bool follows = false;
  WaitOptions waiting;

  void bind(Flags& flags);
  /// Adds to the session's problems.
  flow::WorkloadRequest check(Session& session, const flow::Backend& backend) const;
  ExitCode submit(Session& session, flow::Backend& backend,
                  const flow::WorkloadRequest& request) const;

  ExitCode run(Session& session) const {
    flow::Backend& backend = session.choose(target);
    return submit(session, backend, check(session, backend));
  }
};

}  // namespace xpk::commands
