#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "xpk/base/files.hpp"
#include "xpk/base/time.hpp"

/// A container's log is a file of lines that each start with their time, as those of
/// `kubectl logs --timestamps` do. It is locked for as long as the container runs.
namespace xpk::agent {

/// Opens the log to append to it, and takes the lock.
Descriptor open_log(const Path& path);

/// Whether a container still writes to the log that is open for reading as `descriptor`.
bool is_being_written(int descriptor);

class LogWriter {
 public:
  /// Past `most_bytes`, the start of the log gives its room back to the disk.
  explicit LogWriter(int descriptor, std::int64_t most_bytes = std::int64_t{256} * 1024 * 1024)
      : descriptor_(descriptor), most_bytes_(most_bytes) {}

  /// Writes the whole lines and what a carriage return has ended, and keeps the rest for later.
  void write(std::string_view output, WallTime now);
  /// Writes that rest as a line.
  void finish(WallTime now);

 private:
  int descriptor_;
  std::int64_t most_bytes_;
  std::int64_t dropped_ = 0;
  std::string unfinished_;
};

struct LogQuery {
  std::optional<std::int64_t> tail{};
  std::string since{};  ///< The time of the first line, as the log spells it.
  bool follows = false;
};

/// Gives `sink` some whole lines at a time, for as long as it returns true.
void read_log(const Path& path, const LogQuery& query,
              const std::function<bool(std::string_view)>& sink);

}  // namespace xpk::agent
