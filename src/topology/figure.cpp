#include "figure.hpp"

#include <cmath>
#include <map>
#include <numbers>

#include <fmt/format.h>

namespace xpk::topology {
namespace {

/// Draws in the sheet's own units, in which the chip in column c and row r is at 100c, 100r.
class SheetPainter {
 public:
  SheetPainter(const Slice& slice, const View& view, const Sheet& sheet)
      : slice_(slice),
        view_(view),
        sheet_(sheet),
        size_{slice.layout.shape()[sheet.across], slice.layout.shape()[sheet.down], 1, 1},
        is_solid_(view.style == View::Style::block),
        has_labels_(has_labels(slice, view)) {}

  std::string svg() const {
    const Spot across = view_.steps[sheet_.across] * (1.0 / unit);
    const Spot down = view_.steps[sheet_.down] * (1.0 / unit);
    const Spot first = view_.spot_of(sheet_.first) + sheet_.shift;
    std::string hosts;
    for (const auto& [task, cells] : cells_by_task()) hosts += host(task, cells);
    return fmt::format(
        R"svg(<g transform="matrix({:.5f} {:.5f} {:.5f} {:.5f} {:.1f} {:.1f})" opacity="{}">
{}{}</g>
)svg",
        across.x, across.y, down.x, down.y, first.x, first.y, sheet_.light, links(), hosts);
  }

 private:
  using Cell = Point;  ///< A column and a row.
  static constexpr int unit = 100;

  Point chip_in(const Cell& cell) const {
    return moved(moved(sheet_.first, sheet_.across, cell[0]), sheet_.down, cell[1]);
  }
  std::optional<int> task_in(const Cell& cell) const {
    return slice_.layout.task_of_chip(chip_in(cell));
  }

  /// Chips with no device are under no task.
  std::map<std::optional<int>, std::vector<Cell>> cells_by_task() const {
    std::map<std::optional<int>, std::vector<Cell>> cells;
    for (const Cell& cell : points_of(size_)) cells[task_in(cell)].push_back(cell);
    return cells;
  }

  static std::string box(int x, int y, int width, int height, int radius, std::string_view style) {
    return fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="{}"{}/>)", x, y, width,
                       height, radius, style);
  }

  static std::string label(int x, int y, int size, std::string_view text, std::string_view style) {
    return fmt::format(R"(<text x="{}" y="{}" font-size="{}"{}>{}</text>)", x, y + size * 36 / 100,
                       size, style, text);
  }

  std::string links() const {
    std::string inner;
    std::string wrapping;
    for (const Cell& cell : points_of(size_)) {
      if (!task_in(cell)) continue;
      const std::string start = fmt::format("M{} {}", unit * cell[0], unit * cell[1]);
      for (const auto& [way, axis, pen] :
           {std::tuple(x_axis, sheet_.across, 'h'), std::tuple(y_axis, sheet_.down, 'v')}) {
        if (task_in(moved(cell, way))) inner += fmt::format("{}{}{}", start, pen, unit);
        if (!slice_.wraps(axis) || is_solid_) continue;
        if (cell[way] == 0) wrapping += fmt::format("{}{}-80", start, pen);
        if (cell[way] == size_[way] - 1) wrapping += fmt::format("{}{}80", start, pen);
      }
    }
    std::string svg;
    if (!inner.empty()) {
      svg += fmt::format(R"(<path d="{}" stroke="{}" stroke-width="4" stroke-opacity=".7"/>)",
                         inner, paint::link);
    }
    if (!wrapping.empty()) {
      svg += fmt::format(R"(<path d="{}" stroke="{}" stroke-width="4" stroke-dasharray="10 7"/>)",
                         wrapping, paint::wrap);
    }
    return svg + "\n";
  }

  std::string host(std::optional<int> task, const std::vector<Cell>& cells) const {
    std::string svg = task ? plates(*task, cells) : "";
    for (const Cell& cell : cells) svg += chip(cell);
    return fmt::format("<g fill=\"{}\">{}</g>\n",
                       task ? paint::of_task(*task, slice_.layout.tasks()) : "none", svg);
  }

  /// One plate under a host's chips if they fill a rectangle, or else one under each.
  std::string plates(int task, const std::vector<Cell>& cells) const {
    const Cell& first = cells.front();
    const Shape span = moved(moved(unit_shape, cells.back(), unit_shape), first, {-1, -1, -1, -1});
    const bool is_one =
        volume(span) == std::ssize(cells) && std::ranges::all_of(cells, [&](const Cell& cell) {
          return cell[0] >= first[0] && cell[0] <= cells.back()[0];
        });
    std::string svg;
    if (!is_one) {
      for (const Cell& cell : cells) svg += plates(task, {cell});
      return svg;
    }
    const int x = unit * first[0] - 44;
    const int y = unit * first[1] - 44;
    const int width = unit * span[0] - 12;
    const int height = unit * span[1] - 12;
    svg = box(x, y, width, height, 18, is_solid_ ? R"( opacity=".4")" : R"( opacity=".24")");
    if (has_labels_ && span[0] % 2 == 0 && span[1] % 2 == 0) {  // The middle is free.
      const bool has_room = view_.pitch >= 60;
      svg += label(x + width / 2, y + height / 2, has_room ? 18 : 27,
                   fmt::format("{}{}", has_room ? "task " : "", task), "");
    }
    return svg;
  }

  /// A chip that has labels is cut into a strip for each of its devices.
  std::string chip(const Cell& cell) const {
    const Layout& layout = slice_.layout;
    const int strips = has_labels_ ? layout.shape()[core_axis] : 1;
    const int edge = strips == 1 && !is_solid_ ? 56 : 62;
    const int height = (edge + 2) / strips;
    std::string svg;
    for (int strip = 0; strip < strips; ++strip) {
      const Point point = moved(chip_in(cell), core_axis, strip);
      const bool exists =
          has_labels_ ? layout.seat_at(point).has_value() : task_in(cell).has_value();
      const int top = unit * cell[1] - edge / 2 + strip * height;
      svg += box(unit * cell[0] - edge / 2, top, edge, height - 2, 12 / strips,
                 exists ? ""
                        : fmt::format(R"( fill="{}" stroke="{}" stroke-width="3" )"
                                      R"(stroke-dasharray="7 5")",
                                      paint::page, paint::faint));
      if (!exists || !has_labels_) continue;
      const std::string id = std::to_string(id_of(point, layout.shape()));
      svg += label(unit * cell[0], top + height / 2 - 1, id.size() > 2 || strips > 1 ? 23 : 28, id,
                   fmt::format(R"( fill="{}")", paint::page));
    }
    return svg;
  }

  const Slice& slice_;
  const View& view_;
  const Sheet& sheet_;
  Shape size_;
  bool is_solid_;
  bool has_labels_;
};

std::string stroke_between(Spot from, Spot to) {
  return fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", from.x, from.y, to.x, to.y);
}

/// What lies under one of several layers: a veil over the links that pass behind it, and the links
/// that leave it for the next.
std::string under_layer(const Layout& layout, const View& view, const Sheet& sheet) {
  const Shape chips = layout.chips();
  const auto corners = view.corners_of(sheet, chips);
  std::string veil = stroke_between(corners[0], corners[1]);
  for (const Spot corner : {corners[2], corners[3]}) {
    veil += fmt::format("L{:.1f} {:.1f}", corner.x, corner.y);
  }
  std::string links;
  for (const Point& place : points_of({chips[x_axis], chips[y_axis], 1, 1})) {
    const Point chip = moved(sheet.first, place, unit_shape);
    const Point next = moved(chip, z_axis);
    if (layout.task_of_chip(chip) && layout.task_of_chip(next)) {
      links += stroke_between(view.spot_of(chip), view.spot_of(next));
    }
  }
  std::string svg = fmt::format(R"(<path d="{}z" fill="{}" opacity=".85"/>)", veil, paint::page);
  if (!links.empty()) {
    svg += fmt::format(R"(<path d="{}" stroke="{}" stroke-opacity=".3"/>)", links, paint::link);
  }
  return svg + "\n";
}

/// An arrow along the axis, with as much about it as there is room for.
std::string ruler_of(const Slice& slice, const Ruler& ruler) {
  const Spot run = ruler.to + ruler.from * -1;
  const double length = std::hypot(run.x, run.y);
  const double degrees = std::atan2(run.y, run.x) * 180 / std::numbers::pi;
  const bool is_upright = run.x == 0;
  std::string words(name_of(ruler.axis));
  if (length > 48) words += fmt::format(" = {}", slice.layout.shape()[ruler.axis]);
  if (length > 100 && slice.wraps(ruler.axis)) {
    words += fmt::format(R"(<tspan dx="8" fill="{}">wraps</tspan>)", paint::wrap);
  }
  return fmt::format(
      R"svg(<g transform="translate({:.1f} {:.1f}) rotate({:.1f})">)svg"
      R"svg(<path d="M4 0H{:.1f}m-6 -3l6 3l-6 3" fill="none" stroke="{}" stroke-opacity=".6"/>)svg"
      R"svg(<text transform="translate({:.1f}) rotate({})" y="{}" font-size="13" fill="{}">)svg"
      "{}</text></g>\n",
      ruler.from.x, ruler.from.y, degrees, std::max(length - 4, 10.0), paint::faint, length / 2,
      is_upright ? 180 : 0, is_upright ? -8 : 17, paint::link, words);
}

}  // namespace

std::string paint::of_task(int task, int tasks) {
  static constexpr auto stops = std::to_array<std::array<int, 3>>(
      {{52, 211, 153}, {34, 211, 238}, {96, 165, 250}, {167, 139, 250}, {244, 114, 182}});
  // In whole numbers, so that every machine draws the same picture.
  const int last = std::max(tasks - 1, 1);
  const int way = task * static_cast<int>(stops.size() - 1);
  const auto& from = stops.at(way / last);
  const auto& to = stops.at((way + last - 1) / last);
  std::string colour = "#";
  for (std::size_t part = 0; part < from.size(); ++part) {
    colour += fmt::format("{:02x}", from[part] + (to[part] - from[part]) * (way % last) / last);
  }
  return colour;
}

bool has_labels(const Slice& slice, const View& view) {
  return view.style != View::Style::block && view.pitch >= 34 &&
         slice.layout.shape()[core_axis] <= 2;
}

std::string figure_of(const Slice& slice, const View& view) {
  std::string svg;
  for (const Sheet& sheet : view.sheets) {
    if (view.style == View::Style::layers) svg += under_layer(slice.layout, view, sheet);
    svg += SheetPainter(slice, view, sheet).svg();
  }
  for (const Ruler& ruler : view.rulers) svg += ruler_of(slice, ruler);
  return svg;
}

}  // namespace xpk::topology
