#include "xpk/plan/progress.hpp"

#include <fmt/format.h>

#include "xpk/plan/secrets.hpp"

namespace xpk::plan {
namespace {

using process::Colour;

constexpr std::chrono::milliseconds redraw_interval{200};

std::string time_between(process::Time from, process::Time to) {
  return describe(std::chrono::duration_cast<std::chrono::seconds>(to - from));
}

bool is_shown(const Step& step) { return !std::holds_alternative<Milestone>(step.action); }

}  // namespace

void Progress::begin(const Plan& plan, Style style, process::Time now) {
  steps_ = plan.steps();
  style_ = style;
  began_ = now;
  next_draw_ = now + 2 * redraw_interval;  // Quick work shows no flicker.
  total_ = std::ranges::count_if(steps_, is_shown);
  ended_ = 0;
}

void Progress::step_started(StepId id, process::Time now) { running_.try_emplace(id, now); }

void Progress::echo(std::string_view command) {
  print_line(terminal_.paint(Colour::dim, one_line(command)));
}

void Progress::step_retries(StepId id, const Failure& failure, std::chrono::seconds delay) {
  constexpr std::size_t longest_cause = 200;
  print_line(fmt::format(
      "{} {}: {}", terminal_.paint(Colour::yellow, "retry in " + describe(delay) + ":"),
      one_line(steps_[id].title), one_line(mask_secrets(failure.cause)).substr(0, longest_cause)));
}

void Progress::step_ended(StepId id, Outcome::Status status, process::Time now) {
  const auto started = running_.extract(id);
  if (!is_shown(steps_[id])) return;
  ++ended_;
  if (style_ == Style::quiet) return;
  std::string verdict = terminal_.paint(Colour::green, "done   ");
  if (status == Outcome::Status::failed) verdict = terminal_.paint(Colour::red, "FAILED ");
  if (status == Outcome::Status::skipped) verdict = terminal_.paint(Colour::dim, "skipped");
  std::string line = fmt::format("[{:>{}}/{}] {} {}", ended_, std::to_string(total_).size(), total_,
                                 verdict, one_line(steps_[id].title));
  if (started && now - started.mapped() >= std::chrono::seconds(1)) {
    line += terminal_.paint(Colour::dim, " (" + time_between(started.mapped(), now) + ")");
  }
  print_line(line);
}

void Progress::refresh(process::Time now) {
  if (now < next_draw_) return;
  next_draw_ = now + redraw_interval;
  const std::optional<int> columns = terminal_.columns(process::Stream::err);
  if (!columns) return;

  constexpr std::size_t most_listed = 6;
  Strings block;
  if (style_ == Style::steps) {
    block.push_back(
        fmt::format("{} of {} steps done, {} elapsed", ended_, total_, time_between(began_, now)));
  }
  std::size_t listed = 0;
  for (const auto& [id, since] : running_) {
    if (listed++ == most_listed) {
      block.push_back(fmt::format("  and {} more", running_.size() - most_listed));
      break;
    }
    block.push_back(fmt::format("  {:>6}  {}", time_between(since, now), steps_[id].title));
  }
  std::string text = erasure();
  for (const std::string& line : block) {
    // A line that wrapped would throw the erasure off.
    text += terminal_.paint(Colour::dim, printable(line).substr(0, *columns - 1)) + "\n";
  }
  lines_drawn_ = block.size();
  terminal_.err(text);
}

void Progress::end() {
  terminal_.err(erasure());
  running_.clear();
  steps_ = {};
}

void Progress::print_line(const std::string& line) {
  if (lines_drawn_ > 0) next_draw_ = began_;
  terminal_.err(erasure() + line + "\n");
}

std::string Progress::erasure() {
  const std::size_t count = std::exchange(lines_drawn_, 0);
  return count == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", count);
}

}  // namespace xpk::plan
