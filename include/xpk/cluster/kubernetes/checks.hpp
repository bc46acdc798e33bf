#pragma once

#include <span>

#include "xpk/cluster/kubernetes/pool_objects.hpp"

/// A ClusterQueue's admission checks: what must agree before a workload starts.
namespace xpk::cluster {

/// Those of a ClusterQueue's `spec` in either API version, each as a rule with a name.
Json checks_of(const Json& spec);

/// Adds the pool's check, if it has one and that is missing.
void add_check(Json& checks, const PoolObjects& objects);
void drop_check(Json& checks, const std::string& name);

/// Gives them to a `spec` that has its resource groups. Once pools are `added`, a pool's check
/// holds only for its own flavor. `live` is the spec so far.
void set_checks(Json& spec, Json checks, const Json& live, const access::KueueApi& api,
                std::span<const access::Pool> added);

}  // namespace xpk::cluster
