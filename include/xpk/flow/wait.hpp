#pragma once

#include "xpk/flow/backend.hpp"
#include "xpk/monitor/sweep.hpp"
#include "xpk/monitor/watch.hpp"

/// Finding a workload or a batch job, and waiting for its end.
namespace xpk::flow {

struct Found {
  monitor::Subject subject;
  std::optional<monitor::Status> status{};  ///< Nothing if it does not exist.
  monitor::Members members{};  ///< Those in the cluster, if the name is that of a sweep.
};

/// Reaches the cluster, and reads what `subject` names. Its link is the assumed one.
Found look_up(Run& run, Backend& backend, monitor::Subject subject, monitor::Status assumed = {});
/// The same for a workload that must exist. Throws Error, with near names, if it does not.
Found find(Run& run, Backend& backend, const monitor::Subject& subject,
           monitor::Status assumed = {});

/// The same for a name that may be a sweep's.
Found find_any(Run& run, Backend& backend, const monitor::Subject& subject,
               monitor::Status assumed = {});

/// Gives the sink for the logs of those pods.
using OpenLog = std::function<monitor::LogSink(const monitor::PodChoice&)>;

struct Waited {
  enum class Outcome : std::uint8_t {
    succeeded,
    failed,
    placed,    ///< A rehearsal, all of whose pods found nodes.
    unplaced,  ///< Any other rehearsal.
    deleted,
    timed_out,
    unread,  ///< Nothing reads its log any more.
  };

  Outcome outcome = Outcome::succeeded;
  monitor::Status status{};  ///< The last that was seen.
  std::chrono::seconds timeout{};
};

/// The one way to wait. It tells the user what happens meanwhile.
Waited wait_for(Run& run, const monitor::Subject& subject, const monitor::Status& status,
                monitor::Watch how);
/// The status of what has just been submitted. Throws Error if it is gone.
monitor::Status status_of_new(Run& run, const monitor::Subject& subject);
/// Waits for such a workload. With `open_log`, it follows the log of the first worker.
Waited wait_for_new(Run& run, const monitor::Subject& subject, monitor::Watch how,
                    const OpenLog& open_log);

struct SweepWaited {
  monitor::Members members;  ///< With those that only the history still has.
  std::int64_t unknown = 0;  ///< How many more it has, of which nothing is known.
  std::optional<std::chrono::seconds> timed_out_after{};
};

/// Waits until all the members have ended. Without `members`, it reads them first.
SweepWaited wait_for_sweep(Run& run, const monitor::Subject& sweep, monitor::Members members,
                           std::chrono::seconds timeout);

}  // namespace xpk::flow
