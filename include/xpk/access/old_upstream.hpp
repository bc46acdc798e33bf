#pragma once

#include <array>

#include "xpk/kube/kubectl.hpp"

/// What only clusters that old releases of upstream made have in them. The oldest release whose
/// clusters xpk takes over is 0.12. Raising that makes this file, and its callers' cases, obsolete.
namespace xpk::old_upstream {

/// They were for Pathways, and nothing uses them now.
inline constexpr auto unused_pools =
    std::to_array<std::string_view>({"cpu-rm-np", "cpu-proxy-np", "cpu-user-np"});

/// Where it ran controllers that xpk does without.
inline constexpr auto service_namespaces =
    std::to_array<std::string_view>({"pathways-job-system", "kjob-system"});

/// Whether a PathwaysJob of the same name owns the JobSet, and would make it again.
bool has_a_pathways_job(const Json& jobset);
/// The names of those in a namespace. Usually none.
Strings read_pathways_jobs(plan::Executor& executor, const kube::Context& context,
                           const std::string& space);
/// They must go before their JobSets.
plan::Step delete_pathways_jobs(const kube::Context& context, const std::string& space,
                                const Strings& names);

}  // namespace xpk::old_upstream
