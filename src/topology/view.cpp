#include "view.hpp"

#include <algorithm>

namespace xpk::topology {
namespace {

constexpr double largest_pitch = 84;
constexpr double most_height = 640;
/// Around a sheet, in chips, for the ends of its wrap-around links.
constexpr double room_for_stubs = 0.32;
/// Past this many columns of chips side by side, layers would be too small to read.
constexpr int most_columns_of_layers = 48;

View flat_view(const Shape& chips) {
  const bool is_upright = chips[y_axis] > chips[x_axis];  // Pages are wider than they are high.
  const Sheet sheet{.across = is_upright ? y_axis : x_axis, .down = is_upright ? x_axis : y_axis};
  View view{.style = View::Style::flat, .sheets = {sheet}};
  view.steps[sheet.across] = {1, 0};
  view.steps[sheet.down] = {0, 1};
  return view;
}

View view_of_layers(const Shape& chips) {
  View view{.style = View::Style::layers};
  view.steps[x_axis] = {0.82, 0.27};
  view.steps[y_axis] = {0, 1};
  view.steps[z_axis] = {view.steps[x_axis].x * chips[x_axis] + 1.15, 0};
  for (int z = 0; z < chips[z_axis]; ++z) {
    view.sheets.push_back({.across = x_axis, .down = y_axis, .first = {0, 0, z, 0}});
  }
  return view;
}

View block_view(const Shape& chips) {
  std::array<Axis, 3> axes = {y_axis, x_axis, z_axis};
  std::ranges::stable_sort(axes, {}, [&](Axis axis) { return chips[axis]; });
  const auto [down, near, along] = axes;
  View view{.style = View::Style::block};
  view.steps[down] = {0, 1};
  view.steps[near] = {0.74, 0.4};
  view.steps[along] = {0.96, -0.2};
  view.sheets = {
      {.across = near, .down = down, .shift = view.steps[along] * -0.5, .light = 0.62},
      {.across = along, .down = near, .shift = view.steps[down] * -0.5},
      {.across = along,
       .down = down,
       .first = moved({}, near, chips[near] - 1),
       .shift = view.steps[near] * 0.5,
       .light = 0.8},
  };
  return view;
}

/// Scales and moves the view so that it fills the band, with room for its rulers.
void fit(View& view, const Shape& chips, double width) {
  Spot least{1e9, 1e9};
  Spot most{-1e9, -1e9};
  for (const Sheet& sheet : view.sheets) {
    for (const Spot corner : view.corners_of(sheet, chips)) {
      least = {std::min(least.x, corner.x), std::min(least.y, corner.y)};
      most = {std::max(most.x, corner.x), std::max(most.y, corner.y)};
    }
  }
  const double for_stubs = view.style == View::Style::block ? 0.1 : room_for_stubs;
  constexpr double for_text = 30;
  const Spot size = most + least * -1 + Spot{2 * for_stubs, 2 * for_stubs};
  view.pitch = std::min({largest_pitch, (width - 2 * for_text) / size.x, most_height / size.y});
  view.height = size.y * view.pitch + for_text;
  view.origin = Spot{width, view.height - for_text} * 0.5 + (least + most) * (-0.5 * view.pitch);
  for (Spot& step : view.steps) step = step * view.pitch;
  for (Sheet& sheet : view.sheets) sheet.shift = sheet.shift * view.pitch;
}

/// They run down the left of the first sheet, along its foot, and on to the last.
std::vector<Ruler> rulers_of(const View& view, const Shape& chips) {
  const Sheet& front = view.sheets.front();
  const auto first = view.corners_of(front, chips);
  const auto last = view.corners_of(view.sheets.back(), chips);
  const double clear = (view.style == View::Style::block ? 0 : room_for_stubs * view.pitch) + 10;
  const Spot left{-clear, 0};
  const Spot below{0, clear};
  std::vector<Ruler> rulers = {{front.down, first[0] + left, first[3] + left},
                               {front.across, first[3] + below, first[2] + below}};
  if (view.style != View::Style::flat) {
    const Axis third = view.style == View::Style::block ? view.sheets.back().across : z_axis;
    rulers.push_back({third, first[2] + below, last[2] + below});
  }
  return rulers;
}

}  // namespace

Spot View::spot_of(const Point& chip) const {
  Spot spot = origin;
  for (const Axis axis : chip_axes) spot = spot + steps[axis] * chip[axis];
  return spot;
}

std::array<Spot, 4> View::corners_of(const Sheet& sheet, const Shape& chips) const {
  const Spot across = steps[sheet.across];
  const Spot down = steps[sheet.down];
  const Spot start = spot_of(sheet.first) + sheet.shift + (across + down) * -0.5;
  const Spot side = down * chips[sheet.down];
  const Spot top = across * chips[sheet.across];
  return {start, start + top, start + top + side, start + side};
}

View view_of(const Shape& chips, double width) {
  View view = flat_view(chips);
  if (chips[z_axis] > 1) {
    const bool fits = (chips[x_axis] + 2) * chips[z_axis] <= most_columns_of_layers;
    view = fits ? view_of_layers(chips) : block_view(chips);
  }
  fit(view, chips, width);
  view.rulers = rulers_of(view, chips);
  return view;
}

}  // namespace xpk::topology
