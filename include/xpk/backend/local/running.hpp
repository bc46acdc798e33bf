#pragma once

#include "xpk/agent/node/sandbox.hpp"
#include "xpk/agent/payload.hpp"
#include "xpk/backend/local/launch.hpp"

/// What makes a local cluster run its pods.
namespace xpk::backend::local {

struct IsolationTrial {
  agent::Isolation isolation{};
  std::string note{};  ///< What differs, if pods are to be plain processes.
};

/// Looks for bubblewrap on the PATH of `environment`, and tries what the kernel lets it do.
IsolationTrial try_isolation(plan::Executor& executor, const Environment& environment);

/// Records that the cluster runs its pods, and starts the node agent unless it runs. Without a
/// `managers_folder`, the same goes for the driver.
plan::Plan plan_agents(const Site& site, const Launch& launch, const agent::Isolation& isolation,
                       const Path& managers_folder);
/// Waits until they have caught up. Throws Error, with the end of its log, if one dies.
void await_agents(plan::Executor& executor, const Site& site);

/// What lets pods run the programs of whoever has this environment.
agent::Payload payload_of_submitter(const Environment& environment);

/// What deleting the cluster does to the files that pods have left in buckets and claims. Empty if
/// there are none.
std::string loss_of_volumes(const Site& site);

/// Adds a problem if one machine should not be asked to run that many at once.
void check_container_count(Problems& problems, std::int64_t containers);

}  // namespace xpk::backend::local
