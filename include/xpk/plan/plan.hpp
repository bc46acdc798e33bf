#pragma once

#include <span>
#include <vector>

#include "xpk/plan/step.hpp"

namespace xpk::plan {

/// Steps and their order. A step can only follow steps already added, so a plan has no cycles.
class Plan {
 public:
  Plan() = default;
  /// Steps that can all run side by side.
  explicit Plan(std::vector<Step> steps);

  StepId add(Step step);
  /// What a step must follow so as to follow all of `steps`: those, or a milestone after them.
  StepIds gather(std::string title, StepIds steps);
  /// Appends a plan that starts once this one has ended.
  Plan& then(Plan next);

  /// Something to tell the user before the plan runs.
  void note(std::string text) { notes_.push_back(std::move(text)); }

  std::span<const Step> steps() const { return steps_; }
  const Strings& notes() const { return notes_; }
  Strings losses() const;
  /// Whether its losses have a line that those lack.
  bool loses_more_than(const Strings& agreed) const;
  bool empty() const { return steps_.empty(); }

 private:
  std::vector<Step> steps_;
  Strings notes_;
};

/// Adds steps to a plan, each after the one before.
struct Chain {
  Plan& plan;
  StepIds last{};  ///< What the next step follows.

  void add(std::string title, Action action, Effect effect = Effect::none, std::string loss = {});
};

}  // namespace xpk::plan
