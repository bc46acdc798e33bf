#include "xpk/plan/executor.hpp"

#include <map>

#include <fmt/format.h>

#include "xpk/plan/retry.hpp"

namespace xpk::plan {
namespace {

using process::Time;
using Status = Outcome::Status;

enum class Phase : std::uint8_t { pending, running, polling, ended };

struct Task {
  Phase phase = Phase::pending;
  Time not_before{};
  std::optional<Time> first_started{};
  std::map<ErrorKind, int> failures{};
  int looks = 0;
  Time operation_started{};
};

/// The poll that the operations of a plan share.
struct Poll {
  std::optional<process::ChildId> child{};
  const Operation* source = nullptr;
  Time due{};
  int looks = 0;
  int failures_in_a_row = 0;
};

/// Does a step that waits for no program.
void act_at_once(const Step& step) {
  if (const auto* file = std::get_if<WriteFile>(&step.action)) {
    std::error_code reported_by_the_write;
    if (file->makes_its_folder)
      std::filesystem::create_directories(file->path.parent_path(), reported_by_the_write);
    write_file(file->path, file->content, file->permissions);
  } else if (const auto* folder = std::get_if<RemoveFolder>(&step.action)) {
    remove_folder(folder->path);
  } else if (const auto* start = std::get_if<StartDaemon>(&step.action)) {
    start->daemon.start(start->argv, start->search_path);
  } else if (const auto* stop = std::get_if<StopDaemon>(&step.action)) {
    stop->daemon.stop();
  }
}

/// One run of one plan.
class Execution {
 public:
  Execution(const Plan& plan, process::Runner& runner, Progress& progress, RunLog& log)
      : steps_(plan.steps()),
        runner_(runner),
        progress_(progress),
        log_(log),
        tasks_(steps_.size()),
        outcomes_(steps_.size()) {}

  std::vector<Outcome> run() && {
    constexpr std::chrono::milliseconds tick{100};
    while (true) {
      if (runner_.interrupted()) stop();
      start_ready_steps();
      if (ended_ == steps_.size()) break;
      start_poll_if_due();
      progress_.refresh(runner_.now());
      if (auto finished = runner_.wait(runner_.now() + tick)) handle(std::move(*finished));
    }
    return std::move(outcomes_);
  }

 private:
  void start_ready_steps() {
    const Time now = runner_.now();
    for (StepId id = 0; id < steps_.size(); ++id) {
      if (tasks_[id].phase != Phase::pending || now < tasks_[id].not_before) continue;
      const StepIds& after = steps_[id].after;
      if (!std::ranges::all_of(after, [&](StepId other) { return has_ended(other); })) continue;
      if (!std::ranges::all_of(after, [&](StepId other) { return has_succeeded(other); })) {
        end(id, {.status = Status::skipped});
      } else if (has_room_for(steps_[id])) {
        start(id);
      }
    }
  }

  bool has_ended(StepId id) const { return tasks_[id].phase == Phase::ended; }
  bool has_succeeded(StepId id) const {
    return outcomes_[id].status == Status::done || outcomes_[id].status == Status::tolerated;
  }

  bool has_room_for(const Step& step) const {
    return children_.size() < Executor::most_programs &&
           (!std::holds_alternative<Operation>(step.action) ||
            operations_.size() + children_.size() < Executor::most_operations);
  }

  void start(StepId id) {
    Task& task = tasks_[id];
    task.first_started = task.first_started.value_or(runner_.now());
    progress_.step_started(id, runner_.now());
    if (const Run* run = steps_[id].first_run()) {
      task.phase = Phase::running;
      children_[launch(*run)] = id;
      return;
    }
    try {
      act_at_once(steps_[id]);
      end(id, {.status = Status::done});
    } catch (const Error& error) {
      fail(id, {.cause = error.what()});
    }
  }

  process::ChildId launch(const Run& run) {
    // JSON, unlike YAML, leaves kubectl nothing to reinterpret.
    std::string input = run.input;
    for (const Json& object : run.objects) input += object.dump() + "\n";
    const process::ChildId child = runner_.start({.argv = run.argv,
                                                  .input = std::move(input),
                                                  .time_limit = run.deadline,
                                                  .input_file = run.input_file,
                                                  .output_file = run.output_file});
    log_.started(child, run);
    return child;
  }

  void handle(process::Finished finished) {
    log_.finished(finished.id, finished.result);
    if (finished.id == poll_.child) {
      handle_poll(finished.result);
      return;
    }
    const StepId id = children_.extract(finished.id).mapped();
    process::Result& result = finished.result;
    if (!result.succeeded()) {
      handle_failure(id, diagnose(*steps_[id].first_run(), result));
    } else if (const auto* operation = std::get_if<Operation>(&steps_[id].action)) {
      handle_operation_start(id, *operation, result.out);
    } else if (const auto* wait = std::get_if<Wait>(&steps_[id].action)) {
      handle_probe(id, *wait, result.out);
    } else {
      end(id, {.status = Status::done, .out = std::move(result.out), .err = std::move(result.err)});
    }
  }

  void handle_failure(StepId id, Failure failure) {
    const Run& run = *steps_[id].first_run();
    if (has(run.tolerated, failure.kind)) {
      end(id, {.status = Status::tolerated, .failure = std::move(failure)});
      return;
    }
    const auto delay = retry_delay(run.retry, failure.kind, ++tasks_[id].failures[failure.kind]);
    if (!delay) {
      fail(id, std::move(failure));
      return;
    }
    progress_.step_retries(id, failure, *delay);
    // Steps that were refused together should not all come back together.
    postpone(id, *delay + std::chrono::milliseconds(id % 16 * 50));
  }

  void handle_probe(StepId id, const Wait& wait, std::string_view out) {
    if (std::ranges::none_of(wait.busy_words, [&](auto& word) { return contains(out, word); })) {
      end(id, {.status = Status::done});
    } else if (runner_.now() - wait.deadline >= tasks_[id].first_started) {
      fail(id, {.kind = ErrorKind::timed_out,
                .cause = fmt::format("After {} it is still {}.", describe(wait.deadline),
                                     one_line(out))});
    } else {
      tasks_[id].failures.clear();
      postpone(id, wait.interval.value_or(poll_delay(tasks_[id].looks++)));
    }
  }

  void handle_operation_start(StepId id, const Operation& operation, std::string_view out) {
    const std::vector<OperationStatus> statuses = operation.parse(out);
    if (statuses.size() != 1) {
      fail(id, {.cause = "The reply names no operation, so its result is unknown."});
      return;
    }
    if (operations_.empty()) poll_.looks = 0;
    poll_.due = runner_.now() + poll_delay(poll_.looks);
    poll_.source = &operation;
    tasks_[id].phase = Phase::polling;
    tasks_[id].operation_started = runner_.now();
    operations_[statuses[0].id] = id;
    update_operation(statuses[0]);
  }

  void update_operation(const OperationStatus& status) {
    const auto found = operations_.find(status.id);
    if (found == operations_.end() || !status.done) return;
    const StepId id = found->second;
    operations_.erase(found);
    if (status.error.empty()) {
      end(id, {.status = Status::done});
    } else {
      fail(id, diagnose(*steps_[id].first_run(), status.error));
    }
  }

  /// Each start puts the poll off, so the number of polls does not grow with that of operations.
  void start_poll_if_due() {
    if (operations_.empty() || poll_.child || runner_.now() < poll_.due) return;
    poll_.child = launch(poll_.source->poll);
  }

  void handle_poll(const process::Result& result) {
    constexpr int most_failures = 15;
    poll_.child.reset();
    poll_.due = runner_.now() + poll_delay(++poll_.looks);
    if (result.succeeded()) {
      poll_.failures_in_a_row = 0;
      for (const OperationStatus& status : poll_.source->parse(result.out)) {
        update_operation(status);
      }
    } else if (const Failure failure = diagnose(poll_.source->poll, result);
               ++poll_.failures_in_a_row >= most_failures || failure.kind == ErrorKind::denied ||
               failure.kind == ErrorKind::unauthenticated) {
      give_up_on_operations(failure, runner_.now());
    }
    const std::chrono::seconds deadline = poll_.source->deadline;
    give_up_on_operations(
        {.kind = ErrorKind::timed_out, .cause = "It has not ended in " + describe(deadline) + "."},
        runner_.now() - deadline);
  }

  void give_up_on_operations(Failure failure, Time started_by) {
    failure.hint = "xpk stopped watching. The operation may still go on in the cloud.";
    std::erase_if(operations_, [&](const auto& operation) {
      if (tasks_[operation.second].operation_started > started_by) return false;
      fail(operation.second, failure);
      return true;
    });
  }

  void postpone(StepId id, std::chrono::milliseconds delay) {
    tasks_[id].phase = Phase::pending;
    tasks_[id].not_before = runner_.now() + delay;
  }

  void fail(StepId id, Failure failure) {
    end(id, {.status = Status::failed, .failure = std::move(failure)});
  }

  void end(StepId id, Outcome outcome) {
    tasks_[id].phase = Phase::ended;
    ++ended_;
    // A step that the user may not take is no failure if the plan does without it. Nor is it done.
    const bool was_refused =
        outcome.status == Status::tolerated && outcome.failure.kind == ErrorKind::denied;
    progress_.step_ended(id, was_refused ? Status::skipped : outcome.status, runner_.now());
    outcomes_[id] = std::move(outcome);
  }

  [[noreturn]] void stop() {
    runner_.stop_all();
    Strings going_on;
    for (const auto& [operation, id] : operations_) {
      going_on.push_back(fmt::format("  {} ({})", steps_[id].title, operation));
    }
    for (const auto& [child, id] : children_) {
      if (!steps_[id].first_run()->goes_on) continue;
      going_on.push_back(fmt::format("  {} (if the request had been sent)", steps_[id].title));
    }
    std::string hint = going_on.empty()
                           ? ""
                           : "These operations go on in the cloud:\n" + join(going_on, "\n") + "\n";
    if (std::ranges::any_of(steps_, [](const Step& step) { return step.effect != Effect::none; })) {
      hint += "Run the same command again to finish.";
    }
    throw Error(Fault::interrupted, "interrupted", hint);
  }

  std::span<const Step> steps_;
  process::Runner& runner_;
  Progress& progress_;
  RunLog& log_;
  std::vector<Task> tasks_;
  std::vector<Outcome> outcomes_;
  std::size_t ended_ = 0;
  std::map<process::ChildId, StepId> children_;
  std::map<std::string, StepId> operations_;  ///< Those under way, by the cloud's id.
  Poll poll_;
};

}  // namespace

std::vector<Outcome> Executor::attempt(const Plan& plan, Progress::Style style) {
  progress_.begin(plan, style, runner_.now());
  try {
    std::vector<Outcome> outcomes = Execution(plan, runner_, progress_, log_).run();
    runner_.stop_all();  // A poll may still be out.
    progress_.end();
    return outcomes;
  } catch (...) {
    runner_.stop_all();
    progress_.end();
    throw;
  }
}

std::vector<Outcome> Executor::run(const Plan& plan, Progress::Style style) {
  std::vector<Outcome> outcomes = attempt(plan, style);
  raise_failures(plan, outcomes);
  return outcomes;
}

std::vector<Outcome> Executor::read(std::vector<Step> reads) {
  return run(Plan(std::move(reads)), Progress::Style::quiet);
}

Outcome Executor::read(Step step) { return std::move(read(std::vector{std::move(step)}).front()); }

void Executor::pause(std::chrono::milliseconds duration) {
  runner_.wait(runner_.now() + duration);
  if (runner_.interrupted()) throw Error(Fault::interrupted, "interrupted");
}

int Executor::hand_over(const Step& step) {
  using End = process::Result::End;
  const Run& run = std::get<Run>(step.action);
  log_.started(
      runner_.start(
          {.argv = run.argv, .time_limit = run.deadline, .wiring = process::Wiring::terminal}),
      run);
  const std::optional<process::Finished> finished = runner_.wait(Time::max());
  if (!finished) {
    runner_.stop_all();
    throw Error(Fault::interrupted, "interrupted");
  }
  const process::Result& result = finished->result;
  log_.finished(finished->id, result);
  if (result.end != End::exited && result.end != End::signalled) {
    raise_failure(step, diagnose(run, result));
  }
  return result.end == End::exited ? result.code : 128 + result.code;
}

}  // namespace xpk::plan
