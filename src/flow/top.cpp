#include "xpk/flow/top.hpp"

#include "xpk/board/feed.hpp"
#include "xpk/board/view.hpp"

namespace xpk::flow {
namespace {

using namespace std::chrono_literals;

/// A busy cluster has news all the time, so the board is made anew only so often.
void keep_showing(board::Feed& feed, plan::Streams& streams, process::Screen& screen) {
  using Key = process::Screen::Key;
  board::View view;
  board::Board shown = feed.board();
  process::Time made = streams.now();
  process::Time drawn;
  for (bool has_news = false;; has_news |= feed.step(streams, streams.now() + 50ms)) {
    bool is_due = streams.now() >= drawn + 1s;  // The ages go on.
    for (Key key = screen.take_key(); key != Key::none; key = screen.take_key()) {
      if (key == Key::quit) return;
      view.press(key);
      is_due = true;
    }
    if (has_news && streams.now() >= made + 250ms) {
      shown = feed.board();
      made = streams.now();
      has_news = false;
      is_due = true;
    }
    if (!is_due) continue;
    screen.draw(view.draw(shown, screen.columns(), screen.rows(), wall_time()));
    drawn = streams.now();
  }
}

}  // namespace

std::optional<board::Board> show_board(
    Run& run, Backend& backend, const std::function<std::unique_ptr<process::Screen>()>& open) {
  const access::Link assumed = backend.assumed_link();
  auto [link, sources] = backend.read(
      run,
      plan::Plan(board::Sources::reads(assumed)).then(board::Feed({.link = assumed}).outline()),
      [&](const access::Link& trial) {
        return board::Sources::observe(run.executor(), trial, backend.target().space);
      });
  sources.link = link;
  board::Feed feed(std::move(sources));
  plan::Streams streams = run.executor().streams();
  while (!feed.is_complete()) {
    feed.step(streams, streams.now() + 1s);
    if (!feed.trouble().empty())
      throw Error(Fault::failure, "lost cluster " + link.cluster + " while reading it",
                  feed.trouble());
  }
  const std::unique_ptr<process::Screen> screen = open();
  if (!screen) return feed.board();
  keep_showing(feed, streams, *screen);
  return std::nullopt;
}

}  // namespace xpk::flow
