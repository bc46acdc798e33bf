#pragma once

#include "xpk/batch/state.hpp"

namespace xpk::batch {

/// All three have the job's name.
struct Objects {
  Json job;
  Json config_map;  ///< The script, the entry point and its variables.
  Json service;     ///< Gives the pods their host names.
};

inline constexpr auto variables_key = "variables.sh";

/// The containers of a pod, in the order of its tasks.
Strings task_containers(const Layout& layout);

/// `share` is what each task has of the accelerators.
Objects make_objects(const Spec& spec, const Accelerators& share, const State& state,
                     std::span<const storage::Mount> mounts);

}  // namespace xpk::batch
