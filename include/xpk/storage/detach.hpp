#pragma once

#include "xpk/gcloud/filestore.hpp"
#include "xpk/storage/record.hpp"

namespace xpk::storage {

/// A pod that names claims, or a job whose pods will.
struct Tenant {
  enum class Phase : std::uint8_t {
    job,      ///< A JobSet or a Job that has not ended.
    live,     ///< A pod that runs, or waits to.
    leaving,  ///< A pod that is being deleted.
    ended,    ///< A pod that has ended. It keeps its claims from being removed all the same.
  };

  std::string name;
  Phase phase = Phase::live;
  Strings claims{};

  static Tenant of_pod(const Json& pod);
  /// It has no claims if it has ended, or if a JobSet speaks for it.
  static Tenant of_job(const Json& job);
};

/// The storage of a cluster or of one of its teams, and who uses it.
struct Inventory {
  std::vector<Record> records{};
  std::vector<Json> objects{};  ///< Their claims and volumes, where those exist.
  std::vector<Tenant> tenants{};

  /// What a dry run assumes: there is this storage, and nothing uses it.
  static Inventory assumed(const Record& record);
  static Inventory observe(plan::Executor& executor, const kube::Context& context,
                           const std::string& space);

  /// That of `space`, and then those of the cluster and of every other team that has storage.
  static std::vector<Inventory> observe_all(plan::Executor& executor, const kube::Context& context,
                                            const std::string& space);

  /// The names of the storage that is on the instance.
  Strings attached_to(const gcloud::Filestore& instance) const;
};

/// Removes the objects of the named storage, and no data. Its losses name the pods that use it.
plan::Plan plan_detach(const Strings& names, const Inventory& inventory,
                       const kube::Context& context);

/// The full names of all the storage that is on the instance, and the plan that detaches it.
Strings attached_to(const gcloud::Filestore& instance, std::span<const Inventory> inventories);
plan::Plan plan_detach(const gcloud::Filestore& instance, std::span<const Inventory> inventories,
                       const kube::Context& context);

/// Does that, and then destroys the instance. Throws Error if it is protected.
plan::Plan plan_delete(const gcloud::Filestore& instance, std::span<const Inventory> inventories,
                       const kube::Context& context);

}  // namespace xpk::storage
