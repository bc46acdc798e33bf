#pragma once

#include "xpk/process/runner.hpp"

namespace xpk::process {

/// A program that outlives xpk. It runs in `folder`, writes to NAME.log there, and holds a lock on
/// NAME.lock for as long as it lives. The kernel names the holder of a lock, so no process id is
/// ever stored, and none can be stale.
struct Daemon {
  Path folder;
  std::string name;
  bool ends_with_xpk = false;  ///< Whether it is killed when the xpk that started it ends.

  Path log() const { return folder / (name + ".log"); }
  bool is_running() const;
  /// Whether a line of its log ends so.
  bool has_logged(std::string_view ending) const;
  /// The last few lines, as the hint of an error.
  std::string end_of_log() const;

  /// `argv` starts with the program's path. It gets no environment but `search_path` as its PATH.
  /// Throws Error if it does not start or is running already.
  void start(const Argv& argv, const std::string& search_path) const;
  /// Kills it with all that it started, and returns once it has ended.
  void stop() const;
};

}  // namespace xpk::process
