#pragma once

#include "xpk/commands/session.hpp"

namespace xpk::commands {

void bind(Flags& flags, cluster::ProvisionerOptions& options);
/// The same options, with the bucket of `xpk config`.
cluster::ProvisionerOptions with_settings(Session& session, cluster::ProvisionerOptions options);

}  // namespace xpk::commands
