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

/// The uid of the PathwaysJob of the same name that owns the JobSet, and would make it again.
/// Usually there is none, and it is empty.
std::string pathways_job_of(const Json& jobset);
/// The uid of the one with that name, or empty.
std::string find_pathways_job(plan::Executor& executor, const kube::Context& context,
                              const std::string& space, const std::string& name);
/// It must go before its JobSet. Another that has taken the name stays.
plan::Step delete_pathways_job(const kube::Context& context, const std::string& space,
                               const std::string& name, const std::string& uid);

}  // namespace xpk::old_upstream
