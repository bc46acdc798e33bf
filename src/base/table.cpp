#include "xpk/base/table.hpp"

#include <algorithm>
#include <numeric>

namespace xpk {
namespace {

using Widths = std::vector<std::size_t>;

constexpr std::string_view between_words = " ";
constexpr std::string_view within_words = " _-/,:";

/// Each piece ends with one of the `marks`, or with the text.
std::vector<std::string_view> pieces_of(std::string_view text, std::string_view marks) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, std::min(text.find_first_of(marks), text.size() - 1) + 1));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

/// For each column, the widest piece of its cells.
Widths widths_of(const std::vector<Strings>& rows, std::string_view marks) {
  Widths widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = one_line(row[column]);
      // A heading can be broken anywhere, since nobody copies it.
      for (const std::string_view piece :
           pieces_of(cell, &row == rows.data() && !marks.empty() ? within_words : marks))
        widths[column] =
            std::max(widths[column], display_width(marks.empty() ? piece : trim(piece)));
    }
  }
  return widths;
}

std::size_t sum_of(const Widths& widths) { return std::reduce(widths.begin(), widths.end()); }

/// Narrows the widest column that is above its `least`, until all fit in `room`.
void narrow(Widths& widths, const Widths& least, std::size_t room) {
  while (sum_of(widths) > room) {
    std::optional<std::size_t> widest;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] > least[column] && (!widest || widths[column] >= widths[*widest]))
        widest = column;
    }
    if (!widest) return;
    const std::size_t step =
        1 + (sum_of(widths) - room) / widths.size() / 2;  // A cell may be very long.
    widths[*widest] -= std::min(step, widths[*widest] - least[*widest]);
  }
}

/// Adds text to the last of `parts`, and starts another where `width` would be passed.
void flow_into(Strings& parts, std::string_view text, std::size_t width, std::string_view marks) {
  for (std::string_view piece : pieces_of(text, marks)) {
    if (display_width(trim(piece)) <= width) {
      if (display_width(parts.back()) + display_width(trim(piece)) > width) parts.emplace_back();
      parts.back() += piece;
    } else if (marks == between_words) {
      flow_into(parts, piece, width, within_words);
    } else {
      for (std::string_view rest = piece; !rest.empty(); piece = rest) {
        take_character(rest);
        const std::string_view character = piece.substr(0, piece.size() - rest.size());
        if (display_width(parts.back()) + display_width(character) > width) parts.emplace_back();
        parts.back() += character;
      }
    }
  }
}

Strings wrapped(const std::string& cell, std::size_t width) {
  if (display_width(cell) <= width) return {cell};
  const bool is_a_command = cell.starts_with("xpk ") && width > 4;
  Strings parts(1);
  flow_into(parts, cell, width - (is_a_command ? 2 : 0), between_words);
  for (std::string& part : parts) {
    part.erase(part.find_last_not_of(' ') + 1);
    if (is_a_command && &part != &parts.back()) part += " \\";
  }
  return parts;
}

}  // namespace

std::string format_table(const std::vector<Strings>& rows, Width width, std::size_t gap,
                         const PaintCell& paint) {
  Widths widths = widths_of(rows, "");
  const auto gaps = [&] { return gap * (widths.size() - 1); };
  if (width && !widths.empty() && sum_of(widths) + gaps() > static_cast<std::size_t>(*width)) {
    gap = std::min<std::size_t>(gap, 2);
    const std::size_t room = *width - std::min<std::size_t>(gaps(), *width);
    const Widths words = widths_of(rows, between_words);
    Widths parts = widths_of(rows, within_words);
    parts.front() = words.front();
    for (const Widths& least : {words, parts, Widths(widths.size(), 2)})
      narrow(widths, least, room);
  }

  std::string table;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Strings row_lines(1);
    for (std::size_t column = 0, start = 0; column < rows[row].size();
         start += widths[column++] + gap) {
      const Strings parts = wrapped(one_line(rows[row][column]), widths[column]);
      row_lines.resize(std::max(row_lines.size(), parts.size()), std::string(start, ' '));
      for (std::size_t index = 0; index < row_lines.size(); ++index) {
        const std::string part = index < parts.size() ? parts[index] : "";
        row_lines[index] += paint && !part.empty() ? paint(row, column, part) : part;
        row_lines[index].append(widths[column] + gap - display_width(part), ' ');
      }
    }
    for (const std::string& line : row_lines)
      table.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  }
  return table;
}

}  // namespace xpk
