#pragma once

#include <array>

#include "xpk/board/panels.hpp"

namespace xpk::board {

/// Lays the panels out on a screen, and remembers how far each is scrolled.
class View {
 public:
  /// Exactly `rows` lines. A wide screen has the teams beside the queue.
  std::vector<process::Line> draw(const Board& board, int columns, int rows, WallTime now);

  /// Tab goes to the next panel, and the arrows scroll it.
  void press(process::Screen::Key key);

 private:
  std::vector<process::Line> frame(std::size_t index, const Panel& panel, int width, int height);

  std::size_t focus_ = 2;  ///< The queue.
  std::array<int, 3> offsets_{};
  std::array<int, 3> pages_{};  ///< How many lines each showed last.
};

}  // namespace xpk::board
