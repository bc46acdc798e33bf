#pragma once

#include "xpk/batch/script.hpp"
#include "xpk/batch/settings.hpp"
#include "xpk/batch/values.hpp"
#include "xpk/hardware/device.hpp"
#include "xpk/queueing/queues.hpp"
#include "xpk/storage/needs.hpp"
#include "xpk/workload/gate.hpp"

namespace xpk::batch {

/// `batch` or `run`, as typed.
struct Options {
  std::string script{};
  Strings arguments{};
  std::string space = kube::default_namespace;
  std::string device_type{};
  TypedOptions sbatch{};
  std::map<std::string, bool> sbatch_switches{};
  bool ignores_unknown = false;
  std::optional<std::string> image{};
  storage::MountOptions mounts{};
  std::string priority = "medium";
};

/// Who submits, and when.
struct Submitter {
  std::string user;
  std::string time;  ///< RFC 3339.
};

/// Tasks fill pods in the order of their ids.
struct Layout {
  std::vector<int> ids = {0};
  bool is_array = false;
  int tasks_per_pod = 1;
  int pods_at_once = 1;
  /// Whether --ntasks-per-node is given, which leaves --ntasks to mean the total, as in Slurm.
  bool counts_all_tasks = false;

  int tasks() const { return static_cast<int>(ids.size()); }
  int pods() const { return (tasks() + tasks_per_pod - 1) / tasks_per_pod; }
  bool takes_turns() const { return pods() > pods_at_once; }

  /// "7 tasks in 7 pods, 3 pods at a time".
  std::string text() const;
  /// SLURM_NTASKS. Where --ntasks counts the tasks of a pod, it is that number.
  int slurm_ntasks() const {
    return !is_array && (counts_all_tasks || tasks_per_pod == 1) ? tasks() : tasks_per_pod;
  }
};

/// What one task takes. Zero is an amount that was not asked for.
struct Demand {
  std::int64_t millicpus = 0;
  std::int64_t memory_kib = 0;
  std::string memory_option{};  ///< The one that it came from.
  std::int64_t given_kib = 0;   ///< That option's own value.
  /// Nothing leaves it to the cluster: the GPUs of a VM are divided among the tasks.
  std::optional<Accelerators> accelerators{};
};

/// Patterns, which the entry point expands. Empty if not given.
struct Files {
  std::string input{};
  std::string output{};
  std::string error{};
  bool appends_output = false;
  bool appends_error = false;
};

/// A job that is valid in itself.
struct Spec {
  std::string name;   ///< Of the Job, its ConfigMap and its Service.
  std::string title;  ///< Slurm's job name.
  Submitter submitter;
  Script script;
  Strings arguments{};
  Surroundings surroundings;
  std::string start_folder{};
  Files files{};
  queueing::QueueRef queue{};
  storage::Needs needs{};

  Layout layout{};
  Demand demand{};
  std::optional<hardware::Device> device{};  ///< Nothing leaves it to the demand.
  std::chrono::seconds time_limit{};
  bool requeues = false;  ///< Whether a pod that loses its node starts again.
  std::string priority;
  workload::Gate gate{};
};

/// Checks the options. The result is of use only if no problem was added.
Spec make_spec(Problems& problems, const Options& options, Script script,
               const Environment& environment, const ConfigValues& config);

}  // namespace xpk::batch
