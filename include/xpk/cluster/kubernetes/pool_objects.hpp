#pragma once

#include "xpk/access/controllers.hpp"
#include "xpk/access/pools.hpp"
#include "xpk/base/json.hpp"

namespace xpk::cluster {

inline constexpr auto gpu_topology = "gke-default";
inline constexpr auto provisioning_check = "dws-prov";
inline constexpr auto slice_check = "ss-kueue-operator";

/// Kueue's objects that belong to one pool. Those of the cluster's own have upstream's names, and
/// those of an added pool have its name in front.
struct PoolObjects {
  access::Pool pool;
  access::KueueApi api;

  std::string name_of(std::string_view usual) const;
  /// Any object of Kueue's that is in no namespace.
  Json object(const std::string& kind, const std::string& name, Json spec = Json::object()) const;

  /// These are null if it needs none.
  Json topology() const;
  Json admission_check() const;
  /// All that its flavor and the queues name.
  std::vector<Json> supports() const;

  /// `spec` has what an administrator has given it.
  Json flavor(const std::string& name, Json spec = Json::object()) const;
};

}  // namespace xpk::cluster
