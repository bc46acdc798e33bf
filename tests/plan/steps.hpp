#pragma once

#include <array>

#include "support/support.hpp"

/// Steps of an imaginary program, whose errors are the names of their kinds.
namespace xpk::plan::tool {

inline constexpr auto rules = std::to_array<ErrorRule>({
    {"not_found", ErrorKind::not_found},
    {"denied", ErrorKind::denied},
    {"stock_out", ErrorKind::stock_out, "Try later."},
    {"rate_limited", ErrorKind::rate_limited},
    {"busy", ErrorKind::busy},
    {"unavailable", ErrorKind::unavailable},
});

inline constexpr Program program = {
    .install_hint = "Install the tool.",
    .complaint = [](std::string_view err) { return std::string(err); },
    .rules = rules,
};

inline Run run(const std::string& argument, Retry retry = Retry::never) {
  return {.argv = {"tool", argument}, .program = &program, .retry = retry};
}

/// "Do NAME" runs `tool NAME`.
inline Step step(const std::string& name, StepIds after = {}) {
  return {.title = "Do " + name, .action = run(name), .after = std::move(after)};
}

/// Reads lines of the form ID[:done[:ERROR]].
inline std::vector<OperationStatus> parse_statuses(std::string_view out) {
  std::vector<OperationStatus> statuses;
  for (const std::string_view line : lines(out)) {
    const auto words = split(line, ':');
    statuses.push_back({.id = std::string(words[0]),
                        .done = words.size() > 1,
                        .error = std::string(words.size() > 2 ? words[2] : "")});
  }
  return statuses;
}

/// "Make NAME" runs `tool start-NAME`, and then `tool poll`.
inline Step operation(const std::string& name) {
  Run start = run("start-" + name);
  start.goes_on = true;
  return {.title = "Make " + name,
          .action = Operation{.start = start,
                              .poll = run("poll"),
                              .parse = parse_statuses,
                              .deadline = std::chrono::minutes(10)},
          .effect = Effect::add};
}

}  // namespace xpk::plan::tool
