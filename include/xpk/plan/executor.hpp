#pragma once

#include <vector>

#include "xpk/plan/outcome.hpp"
#include "xpk/plan/progress.hpp"
#include "xpk/plan/run_log.hpp"
#include "xpk/plan/streams.hpp"

namespace xpk::plan {

/// Carries out plans. Nothing else starts a program or changes anything.
///
/// Every function throws Error on an interrupt, after stopping its programs. The error names the
/// cloud operations that go on.
class Executor {
 public:
  /// Programs at a time. A gcloud takes about 70 MB.
  static constexpr std::size_t most_programs = 8;
  /// Cloud operations at a time.
  static constexpr std::size_t most_operations = 100;

  Executor(process::Runner& runner, Progress& progress, RunLog& log)
      : runner_(runner), progress_(progress), log_(log) {}

  /// Runs every step that does not follow a failed one. The outcomes are in the order of the steps.
  std::vector<Outcome> attempt(const Plan& plan, Progress::Style style = Progress::Style::steps);
  /// `attempt`, then StepError if anything failed.
  std::vector<Outcome> run(const Plan& plan, Progress::Style style = Progress::Style::steps);

  /// Runs reads side by side and quietly. Throws StepError if any fails.
  std::vector<Outcome> read(std::vector<Step> reads);
  Outcome read(Step step);

  process::Time now() const { return runner_.now(); }
  void pause(std::chrono::milliseconds duration);
  /// Lets a command clean up after an interrupt, until the next one. Gives the signal, or 0.
  int take_interrupt() { return runner_.take_interrupt(); }

  Streams streams() { return {runner_, log_}; }
  /// Gives the terminal to the step's program, and returns its exit code as a shell would.
  int hand_over(const Step& step);

 private:
  process::Runner& runner_;
  Progress& progress_;
  RunLog& log_;
};

}  // namespace xpk::plan
