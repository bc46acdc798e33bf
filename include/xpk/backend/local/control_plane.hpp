#pragma once

#include "xpk/backend/local/launch.hpp"

namespace xpk::backend::local {

/// Stops what is left of an earlier start, and starts etcd and the API server.
plan::Plan plan_store(const Site& site, const Launch& launch);
/// Starts the scheduler and the controller manager. The kinds must be there first, or the garbage
/// collector would not know JobSets for half a minute.
plan::Plan plan_controllers(const Site& site, const Launch& launch);

/// Each waits until its part answers. They throw Error, with the end of its log, if a program dies.
void await_store(plan::Executor& executor, const Site& site);
void await_controllers(plan::Executor& executor, const Site& site);

/// Stops the cluster with no plan, for cleaning up after an interrupt.
void halt(const Site& site);

/// Stops the cluster and removes its folder.
plan::Plan plan_teardown(const Site& site, const std::string& loss);

/// Adds the cluster's context to the user's kubeconfig, or takes it out.
plan::Plan plan_publication(const Site& site, const std::string& port);
plan::Plan plan_withdrawal(const Site& site, bool is_current);

}  // namespace xpk::backend::local
