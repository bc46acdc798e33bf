#include "support/support.hpp"

#include <set>
#include <stdexcept>

namespace xpk::test {
namespace {

plan::StepId id_of(const plan::Plan& plan, std::string_view title) {
  const Strings all = titles(plan);
  if (std::ranges::count(all, title) != 1) {
    throw std::logic_error("not one step '" + std::string(title) + "' among: " + join(all, "; "));
  }
  return std::ranges::find(all, title) - all.begin();
}

const plan::Run& run_of(const plan::Plan& plan, std::string_view title) {
  const plan::Run* run = step_of(plan, title).first_run();
  if (run == nullptr) throw std::logic_error("no program in step " + std::string(title));
  return *run;
}

}  // namespace

Strings titles(const plan::Plan& plan) {
  Strings all;
  for (const plan::Step& step : plan.steps()) all.push_back(step.title);
  return all;
}

const plan::Step& step_of(const plan::Plan& plan, std::string_view title) {
  return plan.steps()[id_of(plan, title)];
}

const process::Argv& argv_of(const plan::Plan& plan, std::string_view title) {
  return run_of(plan, title).argv;
}

const std::vector<Json>& objects_of(const plan::Plan& plan, std::string_view title) {
  return run_of(plan, title).objects;
}

bool follows(const plan::Plan& plan, std::string_view later, std::string_view earlier) {
  const plan::StepIds& direct = step_of(plan, later).after;
  std::set<plan::StepId> before(direct.begin(), direct.end());
  for (plan::StepId id = plan.steps().size(); id-- > 0;) {
    const plan::StepIds& after = plan.steps()[id].after;
    if (before.contains(id)) before.insert(after.begin(), after.end());
  }
  return before.contains(id_of(plan, earlier));
}

plan::Outcome printed(std::string out) {
  return {.status = plan::Outcome::Status::done, .out = std::move(out)};
}

Strings texts_of(const Problems& problems) {
  Strings texts;
  for (const Problem& problem : problems.all()) {
    texts.push_back(problem.message + "\n" + problem.hint);
  }
  return texts;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    Problems problems;
    problems.add(error);
    return join(texts_of(problems), "\n");
  }
  ADD_FAILURE() << "no Error was thrown";
  return "";
}

}  // namespace xpk::test
