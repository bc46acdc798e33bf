#pragma once

#include "xpk/batch/jobs.hpp"

namespace xpk::batch {

/// What `job info` shows.
struct Info {
  Job job;
  Json labels = Json::object();
  Json mounts = Json::array();  ///< Of the first container.
  std::vector<monitor::Pod> pods{};
  Strings variables{};  ///< The SLURM_* assignments that all tasks have.

  static Info of(const monitor::Status& status, const Json& config_map,
                 std::vector<monitor::Pod> pods);
};

/// Throws Error if there is no such batch job.
Info read_info(plan::Executor& executor, const monitor::Subject& subject);
/// Those reads, for a dry run.
plan::Plan outline_info(const monitor::Subject& subject);

/// YAML, with upstream's keys in upstream's order.
std::string as_text(const Info& info);
Json as_json(const Info& info);

}  // namespace xpk::batch
