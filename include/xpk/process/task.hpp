#pragma once

#include <poll.h>

#include <vector>

#include "xpk/process/runner.hpp"

namespace xpk::process {

/// What the runner's poll loop drives to a result: a child, or something that does a child's work.
class Task {
 public:
  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Adds the descriptors that it waits for.
  virtual void watch(std::vector<pollfd>& descriptors) const = 0;
  /// When to call `advance` again if none of those stirs.
  virtual Time next_look(Time now) const = 0;
  /// Does what it can without blocking. Gives the result once it has ended, and until then what it
  /// streams.
  virtual std::optional<Result> advance(Time now) = 0;
  /// Asks it to end soon. Destroying it ends it at once.
  virtual void stop() = 0;
};

}  // namespace xpk::process
