#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "xpk/base/environment.hpp"
#include "xpk/process/screen.hpp"

namespace xpk::process {

enum class Stream : std::uint8_t { out, err };

/// ANSI colours, by their codes.
enum class Colour : std::uint8_t { bold = 1, dim = 2, red = 31, green = 32, yellow = 33 };

/// The user's side: standard input, output and error.
class Terminal {
 public:
  virtual ~Terminal() = default;

  /// Results go to `Stream::out`, and losing one throws Error. Messages go to `Stream::err`.
  virtual void write(Stream stream, std::string_view text) = 0;
  /// A line of standard input, or nothing at its end. Throws Error on an interrupt.
  virtual std::optional<std::string> read_line() = 0;
  /// Whether what is typed shows up on the screen, with its line break.
  virtual bool echoes_input() const = 0;
  /// The width of the screen, or nothing if `stream` goes to a pipe, a file or a CI log.
  virtual std::optional<int> columns(Stream stream) const = 0;
  virtual bool has_colour(Stream stream) const = 0;
  /// False once whatever read the results has gone, as `head` does.
  virtual bool has_reader() const { return true; }

  /// Null unless the user both types on a terminal and reads the results there.
  virtual std::unique_ptr<Screen> open_screen() { return nullptr; }

  void out(std::string_view text) { write(Stream::out, text); }
  void err(std::string_view text) { write(Stream::err, text); }
  /// `text` as a hyperlink for standard output or, where that is not shown in colour, with the URL
  /// after it.
  std::string link(std::string_view text, std::string_view url) const;
  std::string paint(Colour colour, std::string_view text, Stream stream = Stream::err) const;
};

std::unique_ptr<Terminal> make_system_terminal(const Environment& environment);

}  // namespace xpk::process
