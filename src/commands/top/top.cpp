#include "xpk/flow/top.hpp"

#include "xpk/board/panels.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/session.hpp"

namespace xpk::commands {
namespace {

struct Top : InNamespace {
  ExitCode run(Session& session) const {
    const auto open_screen = [&] {
      return session.prints_text() ? session.terminal().open_screen() : nullptr;
    };
    const std::optional<board::Board> board =
        flow::show_board(session.run(), session.begin(target), open_screen);
    if (!board) return ExitCode::success;
    if (!board->only_space.empty())
      session.console().note("You may see only the workloads of " + board->only_space + ".");
    session.prints_text() ? session.print({}, board::as_text(*board, wall_time()))
                          : session.print(board::json_of(*board), "");
    return ExitCode::success;
  }
};

}  // namespace

Commands top_commands() {
  return {{.name = "top",
           .summary = "Watch a cluster's slices, teams and queue. In a pipe, it prints them once.",
           .examples = "xpk top --cluster demo\nxpk top --cluster demo --output json",
           .handler = argv::reads<Top>}};
}

}  // namespace xpk::commands
