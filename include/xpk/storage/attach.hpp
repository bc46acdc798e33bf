#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/gcloud/filestore.hpp"
#include "xpk/storage/spec.hpp"

namespace xpk::storage {

/// What `storage attach` and `storage create` need to know.
struct State {
  bool has_crd = true;
  std::vector<Record> records{};
  /// Those of the storage's volumes, claims and classes that exist, the volumes of other storage of
  /// its type, the pods' account and the cluster's ConfigMaps.
  std::vector<Json> objects{};

  std::optional<gcloud::Place> place{};
  std::optional<gcloud::Cluster> cluster{};  ///< Only on GKE.
  std::optional<gcloud::Filestore> instance{};
  bool lacks_bucket = false;
  bool lacks_uniform_access = false;

  /// What a dry run assumes: the driver is off, and nothing is attached.
  static State assumed(const Spec& spec, const access::Target& target);
};

/// Reads the cluster alone, so it suits a connection's first reads.
State observe_objects(plan::Executor& executor, const access::Link& link, const Spec& spec);
/// Adds what gcloud has to say.
void observe_cloud(plan::Executor& executor, const gcloud::Place& place,
                   const gcloud::ClusterRef& cluster, const Spec& spec, State& state);
/// The state once the instance has been created, which can be much later. Throws Error unless it is
/// ready.
State observe_new_instance(plan::Executor& executor, const access::Link& link, const Spec& spec,
                           const State& before);

struct Attachment {
  plan::Plan checks;       ///< Change nothing. They come before any question.
  plan::Plan preparation;  ///< The driver, and a new instance.
  /// The volume, the claim and, last, the Storage object. They need a new instance's address, so
  /// they must be planned again once it exists.
  plan::Plan objects;
};

/// Throws Error if the storage cannot be attached as it is asked for.
Attachment plan_attach(const Spec& spec, const State& state, const access::Link& link);

/// The error for an instance that is neither in the zone nor in its region.
Error no_such_instance(const gcloud::Place& place, const std::string& name);
/// A local cluster has no cloud, so its volumes name an instance that is nowhere.
gcloud::Filestore local_instance(const std::string& name);

}  // namespace xpk::storage
