#pragma once

#include "xpk/cli/session.hpp"
#include "xpk/cluster/toolkit/deployment.hpp"

namespace xpk::cli {

void bind(Flags& flags, cluster::ProvisionerOptions& options);
/// The same options, with the bucket of `xpk config`.
cluster::ProvisionerOptions with_settings(Session& session, cluster::ProvisionerOptions options);

/// Whether Cluster Toolkit is to make or change the cluster. Throws Error if it made the cluster,
/// and the spec asks for something else.
bool needs_toolkit(const cluster::Spec& spec, const cluster::Cloud& cloud);

/// Reads all that the Toolkit's stage of `cluster create` depends on, and plans it.
plan::Plan plan_toolkit_stage(Session& session, const cluster::Spec& spec,
                              const cluster::Cloud& cloud);

}  // namespace xpk::cli
