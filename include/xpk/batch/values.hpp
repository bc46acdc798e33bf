#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>

#include "xpk/batch/options.hpp"

/// The syntax and units of sbatch's values. Each check adds what is wrong to `problems`.
namespace xpk::batch {

/// The limits that docs/limits.md states.
inline constexpr int most_tasks = 100'000;       ///< Kubernetes tracks no more failed indexes.
inline constexpr int most_task_id = 4'000'000;   ///< Slurm's own.
inline constexpr int most_pods_at_once = 1'024;  ///< SLURM_JOB_NODELIST must fit in a variable.
inline constexpr int most_tasks_per_pod = 256;

inline constexpr auto gpu_resource = "nvidia.com/gpu";

void refuse(Problems& problems, const Choice& choice, std::string hint);

struct Array {
  std::vector<int> ids = {0};  ///< Rising, each once.
  std::optional<int> at_once{};
};

Array check_array(Problems& problems, const Choice& choice);

/// Of a range, such as 2-4, the least.
int check_nodes(Problems& problems, const Choice& choice);

/// Zero for no limit.
std::chrono::seconds check_time(Problems& problems, const Choice& choice);

/// In KiB. A bare number is megabytes, and Slurm's K, M, G and T are powers of 1,024.
std::int64_t check_memory(Problems& problems, const Choice& choice);

/// In thousandths of a CPU.
std::int64_t check_cpus(Problems& problems, const Choice& choice);

struct Accelerators {
  std::map<std::string, int> counts{};  ///< By Kubernetes resource.
  std::string model{};                  ///< Of the GPUs, if the user named one.
  std::string origin{};

  int total() const;
};

/// Reads --gres, or the list of [TYPE:]N that the other GPU options take.
Accelerators check_accelerators(Problems& problems, const Choice& choice);

}  // namespace xpk::batch
