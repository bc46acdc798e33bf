#pragma once

#include "xpk/cluster/spec.hpp"

/// How large the controllers should be.
namespace xpk::cluster {

/// Zero is an amount that is not set.
struct Amounts {
  double cpus = 0;
  double memory_mib = 0;

  static Amounts parse(const Json& resources);
};

struct Size {
  Amounts requests;
  Amounts limits;
  std::int64_t replicas = 1;

  /// That of a Deployment's container `manager`.
  static Size of(const Json& deployment);
  /// A strategic patch that gives a Deployment this size.
  Json patch() const;
};

Size jobset_size(const Spec& spec, std::int64_t nodes);
Size kueue_size(const Spec& spec, std::int64_t nodes);

/// Lowers the requests to what a node with `room` can spare, so that the pod is not left pending.
/// Returns whether it had to.
bool fit_into(Size& size, const Amounts& room);

/// The larger of each amount. With `keeps_unlimited`, a limit that `live` lacks is not added.
Size at_least(const Size& wanted, const Size& live, bool keeps_unlimited);

}  // namespace xpk::cluster
