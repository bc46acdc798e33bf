#pragma once

#include "xpk/commands/session.hpp"
#include "xpk/flow/history.hpp"

/// From the flags of a submission to the spec that it records, and back.
namespace xpk::commands {

/// The spec of the session's settings, which have given `spec`. `script_dir` is empty if none is
/// packed.
workload::Provenance record_of(const Session& session, const workload::Spec& spec,
                               const Path& script_dir);

/// The command of a recorded spec.
std::string command_of(const workload::Provenance& record);

/// The settings of a record, for the `flags` of its command. For a member of a sweep, they give
/// that alone.
std::vector<argv::Setting> settings_of(const flow::Recalled& record, const Flags& flags);

}  // namespace xpk::commands
