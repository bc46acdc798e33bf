#pragma once

#include "xpk/flow/wait.hpp"
#include "xpk/monitor/describe.hpp"
#include "xpk/workload/filter.hpp"

/// Looking after workloads that have been submitted.
namespace xpk::flow {

/// The owner of what the user submits there.
std::string who_am_i(Run& run, const access::Link& link);

/// An empty `space` means all.
std::pair<access::Link, std::vector<kube::Workload>> list_workloads(Run& run, Backend& backend,
                                                                    const std::string& space,
                                                                    const workload::Filter& filter);

/// Gives the names of those that are deleted. It asks unless the filter has a name.
Strings delete_workloads(Run& run, Backend& backend, const std::string& space,
                         const workload::Filter& filter);

monitor::Description describe_workload(Run& run, Backend& backend, const monitor::Subject& workload,
                                       monitor::Rivals rivals);

struct Toggled {
  bool is_a_sweep = false;
  Strings changed{};  ///< The workloads for which there was anything to do.
};

/// Resumes or suspends a workload, or those members of a sweep that have not ended.
Toggled set_active(Run& run, Backend& backend, const monitor::Subject& workload, bool active);

}  // namespace xpk::flow
