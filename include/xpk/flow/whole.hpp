#pragma once

#include "xpk/cluster/teams/spec.hpp"
#include "xpk/flow/backend.hpp"

namespace xpk::flow {

/// A cluster as a spec file has it. A list that is given is whole: what it lacks is removed.
struct WholeSpec {
  cluster::Spec own;
  std::optional<std::vector<cluster::Spec>> pools{};
  std::optional<std::vector<cluster::TeamSpec>> teams{};
};

struct WholeCluster {
  Provisioned own;  ///< Its failure, its cost, and whether it has changed or is declined, are those
                    ///< of all parts.
  std::vector<Provisioned> pools{};
};

/// Brings the cluster to the spec, then its added pools, then its teams. It stops at the first part
/// that fails.
WholeCluster create_whole(Run& run, Backend& backend, const WholeSpec& spec);

}  // namespace xpk::flow
