#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace xpk::process {

/// ASCII text in one style.
struct Span {
  enum class Tone : std::uint8_t { plain, bold, dim, alarm };

  std::string text;
  Tone tone = Tone::plain;
  int tint = 0;  ///< From 1, the background. There are a few, and they repeat.
};

using Line = std::vector<Span>;

/// The whole terminal, for a view that is redrawn. The terminal is as before once this is gone.
class Screen {
 public:
  enum class Key : std::uint8_t { none, quit, tab, up, down, page_up, page_down, resize };

  virtual ~Screen() = default;

  virtual int columns() const = 0;
  virtual int rows() const = 0;
  /// What does not fit is cut off.
  virtual void draw(const std::vector<Line>& lines) = 0;
  /// It does not wait.
  virtual Key take_key() = 0;
};

/// Takes over the standard streams. Null if the system does not know the terminal's type.
std::unique_ptr<Screen> open_system_screen(bool has_colour);

}  // namespace xpk::process
