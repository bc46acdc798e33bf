#pragma once

#include "xpk/batch/settings.hpp"
#include "xpk/monitor/status.hpp"
#include "xpk/storage/mounting.hpp"

/// A pod that stays up for one person to work in.
namespace xpk::batch {

struct Shell {
  std::string name;
  std::string space;
  Json pod{};  ///< Null if there is none.

  static Shell assumed(const std::string& space);
  /// That of the local `user`, under the account with which they reach the cluster.
  static Shell observe(plan::Executor& executor, const kube::Context& context,
                       const std::string& space, const std::string& user);

  /// Whether it runs, or is on its way to.
  bool is_alive() const;
};

Json make_shell_pod(const Shell& shell, const Surroundings& surroundings,
                    std::span<const storage::Mount> mounts);

/// Creates `wanted` in place of a pod that has ended. A living pod stays, with a note if it
/// differs. Unless the pod runs already, the last step waits for that.
plan::Plan plan_shell_start(const kube::Context& context, const Shell& shell, const Json& wanted);
/// Runs that plan. Throws Error, with what holds the pod up, unless it runs in the end.
void start_shell(plan::Executor& executor, const kube::Context& context, const Shell& shell,
                 const plan::Plan& plan);

plan::Plan plan_shell_stop(const kube::Context& context, const Shell& shell);

}  // namespace xpk::batch
