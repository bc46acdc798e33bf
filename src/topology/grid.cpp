#include "xpk/topology/grid.hpp"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "xpk/base/text.hpp"

namespace xpk::topology {

std::string_view name_of(Axis axis) {
  static constexpr std::array<std::string_view, 4> names = {"x", "y", "z", "core"};
  return names.at(axis);
}

std::int64_t volume(const Shape& shape) {
  std::int64_t product = 1;
  for (const int size : shape) {
    if (product <= INT32_MAX) product *= size;
  }
  return product;
}

bool is_inside(const Point& point, const Shape& shape) {
  return std::ranges::all_of(
      all_axes, [&](Axis axis) { return point[axis] >= 0 && point[axis] < shape[axis]; });
}

Point point_at(int index, const Shape& shape, const Axes& order) {
  Point point{};
  for (const Axis axis : order) {
    point[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return point;
}

std::vector<Point> points_of(const Shape& shape, const Axes& order) {
  std::vector<Point> points(volume(shape));
  for (int index = 0; Point & point : points) point = point_at(index++, shape, order);
  return points;
}

int id_of(const Point& point, const Shape& shape) {
  int id = 0;
  int weight = 1;
  for (const Axis axis : id_order) {
    id += point[axis] * weight;
    weight *= shape[axis];
  }
  return id;
}

Point moved(Point point, Axis axis, int steps) {
  point[axis] += steps;
  return point;
}

Point moved(Point origin, const Point& steps, const Shape& step) {
  for (const Axis axis : all_axes) origin[axis] += steps[axis] * step[axis];
  return origin;
}

std::string point_text(const Point& point) { return fmt::format("{}", fmt::join(point, ",")); }

std::string shape_text(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }

std::optional<Point> parse_point(std::string_view text) {
  text = trim(text);
  if ((text.starts_with('[') && text.ends_with(']')) ||
      (text.starts_with('(') && text.ends_with(')'))) {
    text = text.substr(1, text.size() - 2);
  }
  const std::string list = replace_all(lower(text), "x", ",");
  const std::vector<std::string_view> parts = split(list, ',');
  if (parts.size() != all_axes.size()) return std::nullopt;
  Point point{};
  for (const Axis axis : all_axes) {
    const auto number = parse_integer(trim(parts[axis]));
    if (!number || !std::in_range<int>(*number)) return std::nullopt;
    point[axis] = static_cast<int>(*number);
  }
  return point;
}

}  // namespace xpk::topology
