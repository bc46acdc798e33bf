#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The four axes that all of this layer counts in: three of chips, and the devices of a chip.
namespace xpk::topology {

enum Axis : std::uint8_t { x_axis, y_axis, z_axis, core_axis };
using Axes = std::array<Axis, 4>;

inline constexpr Axes all_axes = {x_axis, y_axis, z_axis, core_axis};
inline constexpr std::array<Axis, 3> chip_axes = {x_axis, y_axis, z_axis};
/// The order, fastest axis first, in which JAX numbers devices.
inline constexpr Axes id_order = {core_axis, x_axis, y_axis, z_axis};

/// "x", "y", "z" or "core".
std::string_view name_of(Axis axis);

using Point = std::array<int, 4>;
/// A size of at least 1 along each axis.
using Shape = std::array<int, 4>;

inline constexpr Shape unit_shape = {1, 1, 1, 1};

/// The number of points. Past INT32_MAX it is only known to be past that.
std::int64_t volume(const Shape& shape);
bool is_inside(const Point& point, const Shape& shape);

/// The point that comes `index`th in `shape`, when the first axis of `order` runs fastest.
Point point_at(int index, const Shape& shape, const Axes& order = id_order);
/// All the points, in that order.
std::vector<Point> points_of(const Shape& shape, const Axes& order = id_order);
/// The inverse of `point_at`, in `id_order`.
int id_of(const Point& point, const Shape& shape);

/// `point`, moved by `steps` along one axis.
Point moved(Point point, Axis axis, int steps = 1);
/// `origin` + `steps` * `step`, axis by axis.
Point moved(Point origin, const Point& steps, const Shape& step);

/// "1,0,2,0".
std::string point_text(const Point& point);
/// "4x4x8x1".
std::string shape_text(const Shape& shape);
/// Four whole numbers, as "1,0,2,0", "[1, 0, 2, 0]" or "4x4x8x1".
std::optional<Point> parse_point(std::string_view text);

}  // namespace xpk::topology
