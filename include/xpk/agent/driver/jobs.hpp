#pragma once

#include <vector>

#include "xpk/base/json.hpp"

namespace xpk::agent {

/// What makes an object go when `owner`, a JobSet or a Job, does.
Json owned_by(const Json& owner);

/// The Jobs that the JobSet controller makes of a stored JobSet for its current attempt. Where it
/// asks for exclusive placement, affinities keep each on a node pool of its own.
std::vector<Json> jobs_of(const Json& jobset);

/// The domain in which the pods of a JobSet have their names.
std::string subdomain_of(const Json& jobset);

}  // namespace xpk::agent
