#pragma once

#include <optional>
#include <vector>

#include "xpk/base/time.hpp"

namespace xpk::agent {

/// When a daemon next has something to do, if nothing happens before.
class Alarm {
 public:
  void set(std::optional<WallTime> time) {
    if (time && (!time_ || *time < *time_)) time_ = time;
  }
  /// Whether `time` has come. If not, the alarm is set for it.
  bool has_come(WallTime time, WallTime now) {
    if (now < time) set(time);
    return now >= time;
  }
  std::optional<WallTime> time() const { return time_; }

  /// Sleeps until then, or until one of the descriptors is readable.
  void sleep(const std::vector<int>& descriptors) const;

 private:
  std::optional<WallTime> time_;
};

/// How long to wait before trying again: a second at first, twice as long each time, up to a
/// minute.
std::chrono::seconds back_off(int earlier_failures);

}  // namespace xpk::agent
