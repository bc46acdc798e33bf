#pragma once

#include <functional>
#include <set>
#include <span>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"
#include "xpk/process/terminal.hpp"

namespace xpk::flow {

/// What xpk tells the user on standard error while it works, and what it asks.
class Console {
 public:
  explicit Console(process::Terminal& terminal) : terminal_(terminal) {}

  process::Terminal& terminal() const { return terminal_; }

  /// Has the last word on hints, notes and what is said.
  std::function<std::string(std::string_view)> amend = [](std::string_view text) {
    return std::string(text);
  };

  /// A line that is neither a result nor a warning.
  void say(std::string_view text);
  /// These two say each thing once, however often a command plans.
  void note(const std::string& text);
  void warn(const Error& error);
  void report(const Error& error);

  /// Lists what will be lost, and asks. Throws Error at the end of the input.
  bool ask(std::span<const std::string> losses, std::string_view question);
  /// The list alone, for a user who has agreed already.
  void list(std::span<const std::string> losses);

 private:
  void print(const Error& error, process::Colour colour, std::string_view label);

  process::Terminal& terminal_;
  std::set<std::string> noted_;
};

}  // namespace xpk::flow
