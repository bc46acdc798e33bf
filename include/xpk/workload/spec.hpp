#pragma once

#include <optional>
#include <string>
#include <vector>

#include "xpk/access/capacity.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/image/build.hpp"
#include "xpk/queueing/queues.hpp"
#include "xpk/storage/needs.hpp"
#include "xpk/workload/gate.hpp"
#include "xpk/workload/patch.hpp"
#include "xpk/workload/pathways_spec.hpp"
#include "xpk/workload/provenance.hpp"
#include "xpk/workload/sweep.hpp"
#include "xpk/workload/variables.hpp"

namespace xpk::workload {

inline constexpr auto replicated_job = "slice-job";

/// Not a scheduler's name: pods get a gate, which a program in the cluster opens once it has chosen
/// their nodes.
inline constexpr auto gating_scheduler = "gke.io/topology-aware-auto";

/// A volume in the node's memory, for checkpoints.
struct Ramdisk {
  std::string directory{};  ///< Empty for none.
  bool is_multi_tier = false;
};

struct DebugOptions {
  bool logs = false;
  bool stacktrace_sidecar = false;
  std::string dump_url{};
};

/// `workload create`, as typed.
struct Options {
  std::optional<std::string> name{};
  queueing::QueueRef queue{};
  std::optional<std::string> command{};
  hardware::DeviceOptions device{};
  std::string num_slices = "1";
  std::optional<std::string> num_nodes{};
  access::CapacityOptions capacity{};

  std::optional<std::string> image{};
  image::BuildOptions build{};
  std::string container_name = "jax-tpu";
  std::string pull_secret{};
  bool parallel_containers = true;
  Strings env{};
  Strings env_files{};
  /// The names of all the flags, in the order given. Without it, files come before --env.
  Strings flag_order{};
  Strings env_from_secrets{};
  Strings patch_files{};
  std::optional<std::string> requirements_file{};
  storage::MountOptions mounts{};

  std::string priority = "medium";
  std::string scheduler = "default-scheduler";
  std::optional<std::string> time_limit{};
  std::optional<std::string> max_restarts{};
  std::string restart_on_exit_codes{};
  bool restart_on_user_code_failure = false;
  std::optional<std::string> ttl_seconds{};
  std::string grace_seconds = "30";

  Strings sweep{};
  std::optional<std::string> sweep_limit{};
  Strings after{};
  std::optional<kube::Member> member{};  ///< Set if it takes the place of that member of a sweep.

  PathwaysOptions pathways{};
  Ramdisk ramdisk{};
  bool uses_tensorboard = false;
  std::string experiment{};
  DebugOptions debug{};
};

/// A workload that is valid in itself. Whether a cluster can run it is for `place` to say.
struct Spec {
  std::string name;
  std::string local_user{};
  queueing::QueueRef queue{};
  std::string command{};
  hardware::Device device;
  int slices = 1;
  std::optional<access::Capacity> capacity{};

  std::string image{};  ///< Until a build is pushed, its base.
  std::optional<image::Build> build{};
  bool checks_image = false;  ///< Whether to make sure that a Google-hosted image exists.
  std::string container_name;
  std::string pull_secret{};
  int containers = 1;
  Variables variables{};
  std::vector<SecretVariable> secret_variables{};
  std::vector<Patch> patches{};
  std::string requirements{};
  storage::Needs needs{};

  std::string priority;
  std::string scheduler;
  std::optional<int> max_restarts{};      ///< Nothing leaves it to the kind of capacity.
  std::vector<int> restart_exit_codes{};  ///< Rising. Any other code fails the workload at once.
  std::chrono::seconds time_limit{};      ///< Zero for none.
  int ttl_seconds = 0;
  int grace_seconds = 0;

  std::optional<Pathways> pathways{};
  Ramdisk ramdisk{};
  /// The Vertex TensorBoard experiment, if there is to be one. Empty for the usual name.
  std::optional<std::string> experiment{};
  DebugOptions debug{};

  std::optional<Sweep> sweep{};  ///< If set, this stands for all its members.
  std::optional<kube::Member> member{};
  Gate gate{};
  Provenance provenance{};
  bool replaces_all = false;  ///< Whether it keeps no member of an earlier run of its sweep.

  /// The workloads that it stands for: itself, or the members of its sweep.
  std::vector<Spec> members() const;
  /// Makes a sweep of one out of a sweep.
  void keep_to_first_member();
  /// Whether the user gives the container that variable.
  bool sets(const std::string& variable) const;
  bool runs_a_command() const { return !pathways || !pathways->is_headless; }
  int vms() const { return slices * device.vms_per_slice; }
  int pods() const { return vms() + (pathways ? 1 : 0); }
};

/// Checks the options and reads the files that they name. The result is of use only if no problem
/// was added.
Spec make_spec(Problems& problems, const Options& options, const Environment& local);

}  // namespace xpk::workload
