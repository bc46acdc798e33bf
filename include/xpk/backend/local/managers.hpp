#pragma once

#include "xpk/backend/local/site.hpp"
#include "xpk/plan/executor.hpp"

/// The real JobSet and Kueue in a local cluster. Each manager runs as a daemon and not in a pod,
/// with its release's own objects and configuration, and with its webhooks on loopback.
namespace xpk::backend::local {

/// What --controllers takes for no managers.
inline constexpr auto built_in = "built-in";

/// The folder with the managers that the cluster is to have, or nothing for the built-in driver. If
/// none is `typed`, that is the cluster's own, or else the tools folder if a manager is there.
/// Throws Error if the folder lacks a file, or the cluster runs with the other sort of controllers.
Path choose_managers(const Environment& environment, const Site& site,
                     const std::optional<std::string>& typed);

/// Stands for `start_managers`. It is empty if both run.
plan::Plan outline_managers(const Site& site, const Path& folder);

/// Installs and starts both, and waits until their webhooks answer. If one is of another version or
/// dies, it stops both and throws Error, with the end of its log.
void start_managers(plan::Executor& executor, const Site& site, const Path& folder);

}  // namespace xpk::backend::local
