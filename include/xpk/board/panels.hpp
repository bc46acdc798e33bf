#pragma once

#include "xpk/base/time.hpp"
#include "xpk/board/board.hpp"
#include "xpk/process/screen.hpp"

namespace xpk::board {

/// One part of the board, as lines of at most some width.
struct Panel {
  std::string title;
  process::Line heading{};  ///< Of its columns. It stays while the rest scrolls.
  std::size_t size = 0;
  /// Makes one of its lines. Of a long queue, only those in sight are made.
  std::function<process::Line(std::size_t)> line{};
};

/// These refer to the board, and must not outlive it.
Panel slices_panel(const Board& board, int width);
Panel teams_panel(const Board& board, int width);
Panel queue_panel(const Board& board, int width, WallTime now);

/// What the marks of the slices stand for.
std::string legend_of(const Board& board);

/// All of the board, for a pipe.
std::string as_text(const Board& board, WallTime now);

/// `text` in ASCII, cut or padded to exactly that width.
std::string fitted(std::string_view text, int width);

}  // namespace xpk::board
