#pragma once

#include <span>

#include "xpk/access/connector.hpp"
#include "xpk/base/time.hpp"
#include "xpk/kube/workloads.hpp"
#include "xpk/process/terminal.hpp"

/// The workloads of a namespace, and how they are shown.
namespace xpk::workload {

Error no_kueue(const std::string& cluster);

/// Throws Error if the cluster has no Kueue.
std::vector<kube::Workload> read_workloads(plan::Executor& executor, const access::Link& link,
                                           const std::string& space);

/// The error for a name that is not in the namespace. It reads the others, to suggest near ones.
Error no_such_workload(plan::Executor& executor, const access::Link& link, const std::string& space,
                       const std::string& name);

/// The columns are upstream's, because scripts cut them out by position. Team and owner follow
/// if it is of `all_teams`, and then the values if some are of a sweep.
std::string table_of(std::span<const kube::Workload> workloads, bool all_teams = false);

/// For a person: name, state, hardware, age, owner and a short reason, and a sweep's values.
std::string overview_of(std::span<const kube::Workload> workloads, bool all_teams, WallTime now,
                        const process::Terminal& terminal);

/// "2 x v5p-128", "16 GPUs" or "30 vCPUs".
std::string hardware_text(const kube::Hardware& hardware);
Json json_of(const kube::Workload& workload);

}  // namespace xpk::workload
