#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "xpk/plan/step.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace xpk::plan {

/// The commands of one run and their output, without secrets. At first they go nowhere.
class RunLog {
 public:
  using Echo = std::function<void(std::string_view)>;

  RunLog();

  /// Starts a file in `folder` that only the user can read, and removes all but the newest hundred.
  /// Throws Error.
  void keep_in(const Path& folder, const process::Argv& xpk_arguments);
  /// Also passes on each command as it starts, for --verbose.
  void echo_commands(Echo echo);

  void started(process::ChildId id, const Run& run);
  void finished(process::ChildId id, const process::Result& result);

  const std::optional<Path>& path() const { return path_; }

 private:
  std::shared_ptr<spdlog::logger> logger_;
  std::optional<Path> path_;
};

}  // namespace xpk::plan
