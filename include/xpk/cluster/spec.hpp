#pragma once

#include <array>
#include <optional>

#include "xpk/access/pools.hpp"
#include "xpk/access/records.hpp"
#include "xpk/base/environment.hpp"
#include "xpk/cluster/fallback.hpp"
#include "xpk/cluster/features/spec.hpp"
#include "xpk/cluster/gke/networks.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/hardware/gpu.hpp"
#include "xpk/queueing/queues.hpp"

namespace xpk::cluster {

/// How much of a cluster xpk looks after.
enum class Scope : std::uint8_t {
  whole,          ///< `cluster create`: the control plane, the node pools and the controllers.
  adapt,          ///< `cluster adapt`: a cluster whose pools someone else made.
  toolkit,        ///< The same, for one that Cluster Toolkit made.
  virtual_nodes,  ///< Pools of nodes that are only objects, with no cloud and no controllers.
};

/// What makes the cluster, its networks and its pools.
enum class Provisioner : std::uint8_t {
  unnamed,  ///< What made the cluster, if it exists. Else gcloud.
  gcloud,
  gcluster,
};

/// As typed.
struct ProvisionerOptions {
  std::string name{};
  std::string bucket{};
  std::string configured_bucket{};  ///< Unlike the flag, the setting does not ask for gcluster.
};

struct Provisioning {
  Provisioner provisioner = Provisioner::unnamed;
  std::string bucket{};  ///< For Terraform's state. Empty: the working directory.
};

Provisioning check_provisioning(Problems& problems, const ProvisionerOptions& options);

/// A storage driver that GKE has as an add-on.
struct Driver {
  std::string_view flag;
  std::string_view addon;
  std::string_view storage;
  std::string_view toolkit_setting;
};

inline constexpr auto fuse_addon = "GcsFuseCsiDriver";
inline constexpr auto lustre_addon = "LustreCsiDriver";
inline constexpr auto drivers = std::to_array<Driver>({
    {"--enable-gcsfuse-csi-driver", fuse_addon, "buckets; implies Workload Identity",
     "enable_gcsfuse_csi"},
    {"--enable-gcpfilestore-csi-driver", "GcpFilestoreCsiDriver", "Filestore",
     "enable_filestore_csi"},
    {"--enable-parallelstore-csi-driver", "ParallelstoreCsiDriver", "Parallelstore",
     "enable_parallelstore_csi"},
    {"--enable-pd-csi-driver", "GcePersistentDiskCsiDriver", "persistent disks",
     "enable_persistent_disk_csi"},
    {"--enable-lustre-csi-driver", lustre_addon, "Managed Lustre", "enable_managed_lustre_csi"},
});

/// `cluster create`, `cluster adapt` or `pool add`, as typed.
struct Options {
  Scope scope = Scope::whole;
  bool adds_a_pool = false;  ///< Whether it is `pool add`.
  std::string zone{};        ///< Of such a pool, in a spec file.
  hardware::DeviceOptions device{};
  std::optional<std::string> num_slices{};
  std::optional<std::string> num_cubes{};
  std::optional<std::string> num_nodes{};
  bool sub_slicing = false;
  bool super_slicing = false;

  access::CapacityOptions capacity{};
  bool skip_reservation_check = false;
  std::string maintenance_interval = "AS_NEEDED";
  bool autoprovisioning = false;
  std::optional<std::string> least_chips{};
  std::optional<std::string> most_chips{};
  std::optional<bool> scale_to_zero{};
  FallbackOptions fallback{};
  bool ignore_pool_errors = false;

  std::string gke_version{};
  std::string default_machine_type = "e2-standard-16";
  std::string old_default_machine_type{};
  std::string default_nodes = "6";
  PrivacyOptions privacy{};
  bool identity = false;
  std::array<bool, drivers.size()> drivers_wanted{};
  bool legacy_lustre_port = false;

  std::string cpu_limit{};
  std::string memory_limit{};
  std::string manifests_dir{};
  std::string cluster_arguments{};
  std::string pool_arguments{};
  std::string tpu_pool_arguments{};

  FeatureOptions features{};
  ProvisionerOptions provisioner{};
  std::string project_number{};
};

/// The cluster that the user wants, or one pool that is added to it.
struct Spec {
  std::string name;
  Scope scope = Scope::whole;
  /// The name of the added pool that this is about. The cluster's other pools then stay as they
  /// are.
  std::string pool{};
  std::string zone{};        ///< Of that pool. Empty for the one that the command names.
  bool is_leaving = false;   ///< Whether that pool is to be removed.
  bool checks_teams = true;  ///< False if the teams are about to get new quotas.

  hardware::Device device;
  hardware::GpuFamily gpus{};
  int slices = 1;
  bool counts_nodes = false;  ///< Whether the number of GPU nodes is that which the cluster has.
  /// What the flags leave to a cluster that exists. See kept.hpp.
  struct {
    bool size = false;
    bool least_chips = false;
    bool most_chips = false;
    bool scaling = true;
  } keeps{};
  access::Slicing slicing = access::Slicing::none;

  std::optional<access::Capacity> capacity{};
  bool checks_reservations = true;
  std::string maintenance_interval = "AS_NEEDED";
  std::optional<gcloud::ChipRange> autoprovisioning{};
  bool scales_to_zero = false;
  std::optional<Fallback> fallback{};
  /// The user's own zone, while this is one try of a failover. It is then for all slices or none.
  std::string searches_from{};
  bool ignores_pool_errors = false;
  Strings pool_arguments{};

  std::string gke_version{};
  std::string default_machine_type{};
  int default_nodes = 0;
  PrivacyOptions privacy{};
  bool identity = false;
  Strings addons{};
  bool legacy_lustre_port = false;
  Strings cluster_arguments{};
  /// Whether pools that stay may have their nodes made anew, for Workload Identity or Lustre.
  bool renews_nodes = true;

  queueing::QueueRef queue{};
  std::optional<int> cpu_limit{};
  std::string memory_limit{};
  Path manifests_folder{};  ///< Empty: the releases are downloaded.

  Features features{};
  Provisioning provisioning{};
  std::string project_number{};  ///< Empty if it has to be looked up.
  int gcloud_version = INT32_MAX;

  bool makes_pools() const { return scope == Scope::whole || scope == Scope::virtual_nodes; }
  bool makes_its_cluster() const { return makes_pools() && pool.empty(); }
  bool is_super_slicing() const { return slicing == access::Slicing::super; }
  bool is_flex() const { return capacity && capacity->kind == access::Capacity::Kind::flex_start; }
  bool is_searching() const { return !searches_from.empty(); }
  bool wants_compact_pool() const;
  std::int64_t vms() const { return std::int64_t{slices} * device.vms_per_slice; }
  /// What the names of its node pools start with.
  const std::string& pool_prefix() const { return pool.empty() ? name : pool; }
  std::string pool_name(int index) const;
  /// The pool that it comes to with that many VMs.
  access::Pool as_pool(std::int64_t count) const;
};

/// Checks the options. The result is of use only if no problem was added.
Spec make_spec(Problems& problems, const std::string& name, const Options& options,
               const Environment& environment);

/// The spec that takes an added pool out of a cluster.
Spec removal_of(const access::Pool& pool, const std::string& cluster, Scope scope);

}  // namespace xpk::cluster
