#pragma once

#include "xpk/board/board.hpp"
#include "xpk/flow/backend.hpp"
#include "xpk/process/screen.hpp"

namespace xpk::flow {

/// Keeps the board on the screen that `open` gives, until the user quits. If that gives none, it
/// gives the board as it is now.
std::optional<board::Board> show_board(
    Run& run, Backend& backend, const std::function<std::unique_ptr<process::Screen>()>& open);

}  // namespace xpk::flow
