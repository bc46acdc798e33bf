#pragma once

#include <cstdint>
#include <string>

#include "xpk/base/environment.hpp"

/// Names that batch jobs and shells share with those that upstream made through kjob.
namespace xpk::batch {

inline constexpr auto profile = "xpk-def-app-profile";
inline constexpr auto mode_label = "kjobctl.x-k8s.io/mode";
inline constexpr auto script_annotation = "kjobctl.x-k8s.io/script";
/// On a job's ConfigMap and Service: the name of the Job.
inline constexpr auto job_label = "xpk.google.com/job";

inline constexpr auto task_container = "xpk-batch-container";
inline constexpr auto shell_container = "xpk-interactive-container";
inline constexpr auto scripts_folder = "/slurm/scripts";

/// A job's name, with an ending that is drawn from `entropy`.
std::string job_name(std::uint64_t entropy);
/// What a dry run calls the job.
std::string assumed_job_name();

/// The name of a person's shell. Many people are `root` on their own machines, and several may
/// share one account of the cluster, so it takes both to tell them apart.
std::string shell_name(const std::string& user, const std::string& account);

}  // namespace xpk::batch
