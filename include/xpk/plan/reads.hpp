#pragma once

#include <functional>

#include "xpk/plan/executor.hpp"

namespace xpk::plan {

/// Reads that run side by side, each with the code that takes its reply.
class Reads {
 public:
  void add(Step read, std::function<void(const Outcome&)> take);
  void add_all(const std::vector<Step>& reads, std::function<void(std::span<const Outcome>)> take);

  /// Throws StepError if any fails.
  void run(Executor& executor) const { hand_out(executor.read(steps_)); }

  /// For a caller who runs the steps in another way.
  const std::vector<Step>& steps() const { return steps_; }
  /// Calls the takers in the order in which they were added.
  void hand_out(std::span<const Outcome> replies) const;

 private:
  struct Taker {
    std::size_t count;
    std::function<void(std::span<const Outcome>)> take;
  };

  std::vector<Step> steps_;
  std::vector<Taker> takers_;
};

}  // namespace xpk::plan
