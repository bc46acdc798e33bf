#include "xpk/plan/plan.hpp"

#include <stdexcept>

namespace xpk::plan {

const Run* Step::first_run() const {
  if (const auto* operation = std::get_if<Operation>(&action)) return &operation->start;
  if (const auto* wait = std::get_if<Wait>(&action)) return &wait->probe;
  return std::get_if<Run>(&action);
}

Plan::Plan(std::vector<Step> steps) {
  for (Step& step : steps) add(std::move(step));
}

StepId Plan::add(Step step) {
  if (std::ranges::any_of(step.after, [&](StepId id) { return id >= steps_.size(); })) {
    throw std::logic_error("a step follows one that is not in its plan: " + step.title);
  }
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

StepIds Plan::gather(std::string title, StepIds steps) {
  constexpr std::size_t few = 8;
  if (steps.size() <= few) return steps;
  return {add({.title = std::move(title), .action = Milestone{}, .after = std::move(steps)})};
}

Plan& Plan::then(Plan next) {
  append(notes_, next.notes_);
  if (next.empty()) return *this;

  std::vector<bool> is_followed(steps_.size());
  for (const Step& step : steps_) {
    for (const StepId id : step.after) is_followed[id] = true;
  }
  StepIds last;
  for (StepId id = 0; id < steps_.size(); ++id) {
    if (!is_followed[id]) last.push_back(id);
  }
  last = gather("Wait for the steps above", std::move(last));

  const StepId offset = steps_.size();
  for (Step& step : next.steps_) {
    for (StepId& id : step.after) id += offset;
    if (step.after.empty()) step.after = last;
    add(std::move(step));
  }
  return *this;
}

Strings Plan::losses() const {
  Strings losses;
  for (const Step& step : steps_) {
    if (!step.loss.empty()) losses.push_back(step.loss);
  }
  return losses;
}

void Chain::add(std::string title, Action action, Effect effect, std::string loss) {
  last = {plan.add({.title = std::move(title),
                    .action = std::move(action),
                    .effect = effect,
                    .after = last,
                    .loss = std::move(loss)})};
}

bool Plan::loses_more_than(const Strings& agreed) const {
  const std::string before = join(agreed, "\n");
  const std::string now = join(losses(), "\n");
  return std::ranges::any_of(lines(now),
                             [shown = lines(before)](auto line) { return !has(shown, line); });
}

}  // namespace xpk::plan
