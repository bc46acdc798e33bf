#pragma once

#include <memory>
#include <optional>
#include <string>

#include "xpk/plan/step.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace xpk::plan {

/// The record of one run: its commands and their output, readable only by the user.
class RunLog {
 public:
  /// A log that keeps nothing.
  RunLog() = default;
  /// Starts a file in `folder`, and removes all but the newest hundred. Throws Error.
  RunLog(const Path& folder, const process::Argv& xpk_arguments);

  void started(process::ChildId id, const Run& run);
  void finished(process::ChildId id, const process::Result& result);
  void write(std::string_view text);

  const std::optional<Path>& path() const { return path_; }

 private:
  std::shared_ptr<spdlog::logger> logger_;
  std::optional<Path> path_;
};

}  // namespace xpk::plan
