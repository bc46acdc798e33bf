#include "xpk/plan/outcome.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "xpk/plan/secrets.hpp"

namespace xpk::plan {
namespace {

/// "Create node pool x" as "create node pool x".
std::string as_clause(const std::string& title) {
  return lower(title.substr(0, 1)) + title.substr(1);
}

Problem problem_of(const Plan& plan, const StepIds& ids, const Failure& failure) {
  Strings clauses;
  for (const StepId id : ids) clauses.push_back(as_clause(plan.steps()[id].title));
  Strings details = {mask_secrets(failure.cause)};
  if (!failure.hint.empty()) details.push_back(failure.hint);
  const Run* run = plan.steps()[ids.front()].first_run();
  if (run != nullptr && failure.kind != ErrorKind::missing_program) {
    constexpr std::size_t longest_command = 2000;
    details.push_back("Command: " + masked_command(run->argv).substr(0, longest_command));
  }
  return {.message = "could not " + some_of(clauses), .hint = join(details, "\n")};
}

}  // namespace

Failure diagnose(const Run& run, std::string cause) {
  Failure failure{.cause = std::move(cause)};
  if (run.program == nullptr) return failure;
  for (const ErrorRule& rule : run.program->rules) {
    if (contains(failure.cause, rule.fragment)) {
      failure.kind = rule.kind;
      failure.hint = rule.hint;
      break;
    }
  }
  return failure;
}

Failure diagnose(const Run& run, const process::Result& result) {
  using End = process::Result::End;
  const std::string& name = run.argv.front();
  if (result.end == End::not_started && result.code == ENOENT) {
    return {.kind = ErrorKind::missing_program,
            .cause = fmt::format("{} is not on PATH.", name),
            .hint = run.program == nullptr ? "" : std::string(run.program->install_hint)};
  }
  if (result.end == End::not_started) {
    return {.cause = fmt::format("{} did not start: {}.", name,
                                 std::generic_category().message(result.code))};
  }
  if (result.end == End::timed_out) {
    return {.kind = ErrorKind::timed_out,
            .cause = fmt::format("{} did not finish within {}.", name, describe(run.deadline))};
  }
  if (result.end == End::signalled) {
    return {.cause = fmt::format("{} was killed by signal {}.", name, result.code)};
  }
  constexpr std::size_t longest_cause = 4000;
  const std::string complaint =
      run.program == nullptr ? result.err : run.program->complaint(result.err);
  if (trim(complaint).empty()) {
    return {.cause = fmt::format("{} exited with code {}.", name, result.code)};
  }
  return diagnose(run, std::string(trim(complaint).substr(0, longest_cause)));
}

std::optional<StepError> failure_of(const Plan& plan, std::span<const Outcome> outcomes) {
  std::vector<StepIds> groups;
  for (StepId id = 0; id < outcomes.size(); ++id) {
    if (outcomes[id].status != Outcome::Status::failed) continue;
    const auto same = std::ranges::find_if(groups, [&](const StepIds& group) {
      return outcomes[group.front()].failure.cause == outcomes[id].failure.cause;
    });
    (same == groups.end() ? groups.emplace_back() : *same).push_back(id);
  }
  if (groups.empty()) return std::nullopt;
  std::vector<Problem> problems;
  problems.reserve(groups.size());
  for (const StepIds& group : groups) {
    problems.push_back(problem_of(plan, group, outcomes[group.front()].failure));
  }
  return StepError(outcomes[groups.front().front()].failure.kind, std::move(problems));
}

void raise_failures(const Plan& plan, std::span<const Outcome> outcomes) {
  if (auto failure = failure_of(plan, outcomes)) throw std::move(*failure);
}

void raise_failure(const Step& step, const Failure& failure) {
  throw StepError(failure.kind, {problem_of(Plan({step}), {0}, failure)});
}

}  // namespace xpk::plan
