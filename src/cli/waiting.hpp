#pragma once

#include "xpk/cli/session.hpp"
#include "xpk/monitor/watch.hpp"

/// Waiting for the end of a workload.
namespace xpk::cli {

struct WaitOptions {
  std::optional<std::string> timeout{};

  void bind(Flags& flags);
  /// Adds to the session's problems.
  std::chrono::seconds check(Session& session) const;
};

/// How a wait ended, for the user.
struct WaitResult {
  ExitCode code;
  std::string outcome;  ///< In a word.
  std::string sentence;
  kube::Workload workload;

  Json json() const;
};

/// Waits, telling the user what happens meanwhile.
WaitResult wait_for(Session& session, const monitor::Subject& subject, monitor::Status status,
                    std::chrono::seconds timeout, monitor::LogReader* logs = nullptr,
                    std::optional<std::chrono::seconds> patience = {});

/// Where text goes that is printed as it comes. Standard output takes either that, or one document
/// at the end.
process::Stream running_output(const Session& session);

/// Waits for a workload that has just been submitted. `follows` prints its first worker's log.
WaitResult see_through(Session& session, const monitor::Subject& subject,
                       std::chrono::seconds timeout, bool follows,
                       std::optional<std::chrono::seconds> patience = {});

}  // namespace xpk::cli
