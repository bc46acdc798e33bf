#pragma once

#include <cstdint>
#include <map>

#include "xpk/plan/outcome.hpp"
#include "xpk/process/terminal.hpp"

namespace xpk::plan {

/// Shows a running plan on standard error: one line for each finished step and, on a terminal, a
/// live block below them with the count, the elapsed time and what is running.
class Progress {
 public:
  /// Reads are `quiet`: they leave no line behind.
  enum class Style : std::uint8_t { steps, quiet };

  explicit Progress(process::Terminal& terminal) : terminal_(terminal) {}

  void begin(const Plan& plan, Style style, process::Time now);
  void step_started(StepId id, process::Time now);
  /// Shows a command above the live block.
  void echo(std::string_view command);
  void step_retries(StepId id, const Failure& failure, std::chrono::seconds delay);
  void step_ended(StepId id, Outcome::Status status, process::Time now);
  /// Redraws the live block, if that is due.
  void refresh(process::Time now);
  void end();

 private:
  void print_line(const std::string& line);
  std::string erasure();

  process::Terminal& terminal_;
  std::span<const Step> steps_;
  Style style_ = Style::quiet;
  process::Time began_;
  process::Time next_draw_;
  std::map<StepId, process::Time> running_;
  std::size_t total_ = 0;
  std::size_t ended_ = 0;
  std::size_t lines_drawn_ = 0;
};

}  // namespace xpk::plan
