#include "xpk/board/panels.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::board {
namespace {

using process::Line;
using process::Span;
using Tone = process::Span::Tone;

/// A letter tells teams apart where there is no colour, or too few.
Span mark_of(const Board& board, const std::string& team) {
  constexpr std::string_view letters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  const auto found = std::ranges::find(
      board.teams, team,
      [](const queueing::Standing& standing) -> const std::string& { return standing.team.name; });
  const auto index = static_cast<std::size_t>(found - board.teams.begin());
  const bool is_default = found == board.teams.end() || found->is_default();
  return {.text = is_default ? "#" : std::string(1, letters[index % letters.size()]),
          .tint = is_default ? 1 : static_cast<int>(index) + 2};
}

Span cell_of(const Board& board, const Board::Slice& slice) {
  using enum Board::Slice::State;
  if (slice.state == broken) return {"!", Tone::alarm};
  if (slice.state == idle) return {".", Tone::dim};
  if (slice.state == unknown) return {"?", Tone::dim};
  return slice.teams.size() == 1 ? mark_of(board, slice.teams.front()) : Span{"*", Tone::bold};
}

Line title_of(const Board::Pool& row) {
  using enum Board::Slice::State;
  Line line = {{row.pool.name, Tone::bold}, {fmt::format("  {} busy", row.count(busy))}};
  if (row.count(unknown) == 0) line.push_back({fmt::format(", {} idle", row.count(idle))});
  if (row.count(broken) > 0)
    append(line, Line{{", "}, {fmt::format("{} broken", row.count(broken)), Tone::alarm}});
  const char* const absence = row.pool.comes_on_demand() ? "to be had on demand" : "with no nodes";
  if (row.absent > 0)
    line.push_back({fmt::format(", {} {}", row.absent, row.pool.stop ? "stopped" : absence)});
  return line;
}

/// A cell is as wide as leaves the grid a few lines high.
void add_grid(std::vector<Line>& lines, const Board& board, const Board::Pool& row, int width) {
  std::vector<Span> cells;
  cells.reserve(row.slices.size() + row.absent);
  for (const Board::Slice& slice : row.slices) cells.push_back(cell_of(board, slice));
  cells.insert(cells.end(), row.absent, {"_", Tone::dim});
  const int size = static_cast<int>(cells.size());
  int pitch = 4;
  while (pitch > 1 && size * pitch > width * (pitch == 4 ? 2 : 4)) pitch /= 2;
  const int per_line = std::max(width / pitch / 8 * 8, 1);
  for (int index = 0; Span & cell : cells) {
    if (index++ % per_line == 0) lines.emplace_back();
    if (pitch == 4) cell.text = " " + cell.text + " ";
    lines.back().push_back(std::move(cell));
    if (pitch > 1) lines.back().push_back({" "});
  }
}

Panel panel_of(std::string title, Line heading, std::vector<Line> lines) {
  const std::size_t size = lines.size();
  return {std::move(title), std::move(heading), size,
          [lines = std::move(lines)](std::size_t index) { return lines[index]; }};
}

/// Its own quota in use, what it borrows, and its quota that is free.
Line bar_of(const queueing::Standing::Share& share, int tint, int width) {
  const std::int64_t whole = std::max({share.quota, share.used, std::int64_t{1}});
  const auto cells = [&](std::int64_t chips) {
    return static_cast<std::size_t>((chips * width + whole - 1) / whole);
  };
  const std::size_t own = cells(std::min(share.used, share.quota));
  const std::size_t all = cells(share.used);
  return {{.text = std::string(own, '='), .tint = tint},
          {std::string(all - own, '+'), Tone::bold},
          {std::string(width - all, share.quota > 0 ? '-' : ' '), Tone::dim}};
}

template <typename Range>
int widest(const Range& range, std::string_view heading, int most, const auto& text_of) {
  std::size_t width = heading.size();
  for (const auto& item : range) width = std::max(width, text_of(item).size());
  return std::min(static_cast<int>(width), std::max(most, static_cast<int>(heading.size())));
}

}  // namespace

std::string fitted(std::string_view text, int width) {
  const std::string line = one_line(text);
  std::string plain;
  for (std::string_view rest = line; !rest.empty();) {
    const std::int32_t character = take_character(rest);
    plain += character >= ' ' && character <= '~' ? static_cast<char>(character) : '?';
  }
  const auto size = static_cast<std::size_t>(std::max(width, 0));
  if (plain.size() > size && size > 0) plain[size - 1] = '~';
  plain.resize(size, ' ');
  return plain;
}

Panel slices_panel(const Board& board, int width) {
  std::vector<Line> lines;
  for (const Board::Pool& row : board.pools) {
    lines.push_back(title_of(row));
    add_grid(lines, board, row, width);
  }
  return panel_of("Slices", {}, std::move(lines));
}

Panel teams_panel(const Board& board, int width) {
  constexpr auto figures = " {:>11} {:>7} {:>7}";
  const int name = widest(board.teams, "TEAM", width / 4,
                          [](const auto& standing) { return standing.team.name; });
  const int pool =
      widest(board.pools, "POOL", width / 3, [](const auto& row) { return row.pool.name; });
  const int bar = std::clamp(width - name - pool - 34, 0, 40);
  std::vector<Line> lines;
  for (const queueing::Standing& standing : board.teams) {
    std::vector<queueing::Standing::Share> shares = standing.shares;
    std::erase_if(shares, [](const auto& share) { return share.quota == 0 && share.used == 0; });
    if (shares.empty()) shares.push_back({.pool = "-"});
    const Span mark = mark_of(board, standing.team.name);
    for (const queueing::Standing::Share& share : shares) {
      const bool is_first = &share == &shares.front();
      const auto once = [&](std::int64_t count) { return is_first ? std::to_string(count) : ""; };
      Line& line =
          lines.emplace_back(Line{is_first ? mark : Span{" "},
                                  {" " + fitted(is_first ? standing.team.name : "", name + 2) +
                                   fitted(share.pool, pool) + "  "}});
      append(line, bar_of(share, mark.tint, bar));
      line.push_back({fmt::format(figures, fmt::format("{}/{}", share.used, share.quota),
                                  once(standing.running), once(standing.waiting))});
    }
  }
  const std::string heading = "  " + fitted("TEAM", name + 2) + fitted("POOL", pool + 2 + bar) +
                              fmt::format(figures, "USED/QUOTA", "RUNNING", "WAITING");
  return panel_of("Teams", {{heading, Tone::dim}}, std::move(lines));
}

Panel queue_panel(const Board& board, int width, WallTime now) {
  using Text = std::function<std::string(const Board::Waiter&)>;
  struct Column {
    std::string_view heading;
    int width;
    Text text;
  };
  std::vector<Column> columns;
  const auto add = [&](std::string_view heading, int most, const Text& text) {
    columns.push_back({heading, widest(board.queue, heading, most, text), text});
  };
  add("WORKLOAD", width / 5, [](const auto& waiter) { return waiter.workload.name; });
  add("TEAM", width / 8, [](const auto& waiter) { return waiter.workload.space; });
  if (width >= 110)
    add("OWNER", width / 7, [](const auto& waiter) { return waiter.workload.submitter; });
  add("PRIORITY", 9, [](const auto& waiter) { return waiter.workload.priority; });
  add("NEEDS", width / 6,
      [](const auto& waiter) { return workload::hardware_text(waiter.workload.hardware); });
  columns.push_back({"AGE", 6, [now](const Board::Waiter& waiter) {
                       return describe(std::chrono::floor<std::chrono::seconds>(
                           now - std::min(now, parse_time(waiter.workload.created).value_or(now))));
                     }});
  int rest = width;
  for (const Column& column : columns) rest -= column.width + 1;
  columns.push_back({"WAITS FOR", rest, [](const Board::Waiter& waiter) { return waiter.reason; }});

  std::string heading;
  for (const Column& column : columns) heading += fitted(column.heading, column.width) + " ";
  heading.pop_back();
  const auto line = [&board, columns](std::size_t index) {
    Line cells;
    for (const Column& column : columns)
      append(cells, Line{{fitted(column.text(board.queue[index]), column.width)}, {" "}});
    cells.pop_back();
    return cells;
  };
  if (board.queue.empty()) return panel_of("Queue", {}, {{{"Nothing waits.", Tone::dim}}});
  return {fmt::format("Queue: {} waiting", board.queue.size()),
          {{heading, Tone::dim}},
          board.queue.size(),
          line};
}

std::string legend_of(const Board& board) {
  return fmt::format("{}  ! broken  _ no nodes  * shared",
                     board.only_space.empty() ? ". idle" : "? idle or another team's");
}

std::string as_text(const Board& board, WallTime now) {
  std::string text;
  const auto add = [&](const Line& line) {
    std::string plain;
    for (const Span& span : line) plain += span.text;
    text += plain.substr(0, plain.find_last_not_of(' ') + 1) + "\n";
  };
  for (const Panel& panel :
       {slices_panel(board, 100), teams_panel(board, 100), queue_panel(board, 300, now)}) {
    text += text.empty() ? fmt::format("{} of cluster {} ({})\n", panel.title, board.cluster,
                                       legend_of(board))
                         : "\n" + panel.title + "\n";
    if (!panel.heading.empty()) add(panel.heading);
    for (std::size_t index = 0; index < panel.size; ++index) add(panel.line(index));
  }
  return text;
}

}  // namespace xpk::board
