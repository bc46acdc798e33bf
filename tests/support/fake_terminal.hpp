#pragma once

#include <deque>
#include <functional>

#include "xpk/process/terminal.hpp"

namespace xpk::test {

/// Keeps what is written. It is a pipe until it is given a `width`.
struct FakeTerminal final : process::Terminal {
  std::string output;
  std::string errors;
  std::deque<std::string> typed;       ///< The lines that standard input has left.
  std::function<void()> while_asking;  ///< What happens before each of those is read.
  std::optional<int> width;
  bool colour = false;

  void write(process::Stream stream, std::string_view text) override {
    (stream == process::Stream::out ? output : errors) += text;
  }
  std::optional<std::string> read_line() override {
    if (while_asking) while_asking();
    if (typed.empty()) return std::nullopt;
    std::string line = typed.front();
    typed.pop_front();
    return line;
  }
  bool echoes_input() const override { return width.has_value(); }
  std::optional<int> columns(process::Stream /*stream*/) const override { return width; }
  bool has_colour(process::Stream /*stream*/) const override { return colour; }
};

}  // namespace xpk::test
