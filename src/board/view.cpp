#include "xpk/board/view.hpp"

#include <fmt/format.h>

namespace xpk::board {
namespace {

using process::Line;

int height_of(const Panel& panel) {
  return static_cast<int>(panel.size) + (panel.heading.empty() ? 1 : 2);
}

int width_of(const Line& line) {
  std::size_t width = 0;
  for (const process::Span& span : line) width += span.text.size();
  return static_cast<int>(width);
}

Line status_of(const Board& board, int columns) {
  if (!board.trouble.empty())
    return {{fitted("Lost the cluster, and trying again: " + board.trouble, columns),
             process::Span::Tone::alarm}};
  const std::string keys = "Tab, arrows, q";
  return {
      {fitted(legend_of(board) + "  + borrowed", columns - static_cast<int>(keys.size())) + keys,
       process::Span::Tone::dim}};
}

}  // namespace

std::vector<Line> View::frame(std::size_t index, const Panel& panel, int width, int height) {
  if (height <= 0) return {};
  const int size = static_cast<int>(panel.size);
  const int page = pages_.at(index) = std::max(height - (height_of(panel) - size), 0);
  const int offset = offsets_.at(index) =
      std::clamp(offsets_.at(index), 0, std::max(size - page, 0));
  const std::string title = (index == focus_ ? "> " : "- ") + panel.title + " ";
  const std::string part =
      size > page ? fmt::format(" {}-{} of {} ", offset + 1, offset + page, size) : "";
  const std::string rule(std::max(width - static_cast<int>(title.size() + part.size()), 0), '-');
  std::vector<Line> lines = {
      {{title, process::Span::Tone::bold}, {rule + part, process::Span::Tone::dim}}};
  if (!panel.heading.empty()) lines.push_back(panel.heading);
  for (int row = offset; row < std::min(size, offset + page); ++row)
    lines.push_back(panel.line(row));
  lines.resize(height);
  return lines;
}

std::vector<Line> View::draw(const Board& board, int columns, int rows, WallTime now) {
  constexpr int gap = 3;
  const bool is_wide = columns >= 160;
  const int teams_width = is_wide ? columns * 2 / 5 : columns;
  const int queue_width = is_wide ? columns - teams_width - gap : columns;
  Panel slices = slices_panel(board, columns);
  slices.title += " of cluster " + board.cluster;
  const Panel teams = teams_panel(board, teams_width);
  Panel queue = queue_panel(board, queue_width, now);
  if (!board.only_space.empty()) queue.title += " (only of " + board.only_space + ")";

  // Each gets what it needs, or else a fair share. What one leaves goes to the others.
  const int room = rows - 1;
  const int lists =
      is_wide ? std::max(height_of(teams), height_of(queue)) : height_of(teams) + height_of(queue);
  const int top = std::min(height_of(slices), std::max(room * 2 / 5, room - lists));
  const int below = room - top;
  std::vector<Line> lines = frame(0, slices, columns, top);
  if (is_wide) {
    const std::vector<Line> second = frame(2, queue, queue_width, below);
    for (auto other = second.begin(); Line & line : frame(1, teams, teams_width, below)) {
      line.push_back({std::string(std::max(teams_width - width_of(line), 0) + gap, ' ')});
      append(line, *other++);
      lines.push_back(std::move(line));
    }
  } else {
    const int middle = std::min(height_of(teams), std::max(below / 2, below - height_of(queue)));
    append(lines, frame(1, teams, teams_width, middle));
    append(lines, frame(2, queue, queue_width, below - middle));
  }
  lines.push_back(status_of(board, columns));
  return lines;
}

void View::press(process::Screen::Key key) {
  using enum process::Screen::Key;
  int& offset = offsets_.at(focus_);
  if (key == up || key == down) offset += key == up ? -1 : 1;
  if (key == page_up || key == page_down) offset += (key == page_up ? -1 : 1) * pages_.at(focus_);
  if (key == tab) focus_ = (focus_ + 1) % offsets_.size();
}

}  // namespace xpk::board
