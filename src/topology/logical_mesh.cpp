#include "xpk/topology/logical_mesh.hpp"

#include <cmath>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

namespace xpk::topology {
namespace {

using Sizes = std::vector<int>;

/// Of all but the remainder. It is exact up to any number of devices, and cannot overflow.
double product_of(const Sizes& sizes) {
  return std::abs(std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies()));
}

/// The sizes with the remainder worked out, if they can multiply to `devices`.
std::optional<Sizes> resolved(Sizes sizes, std::int64_t devices) {
  const int share = static_cast<int>(static_cast<double>(devices) / product_of(sizes));
  std::ranges::replace(sizes, the_remainder, share);
  if (product_of(sizes) != static_cast<double>(devices)) return std::nullopt;
  return sizes;
}

/// Every way to make `size` as a product of one divisor from each axis of `unused`.
std::vector<Shape> ways_to_take(int size, const Shape& unused) {
  std::vector<Shape> ways = {unit_shape};
  for (const Axis axis : all_axes) {
    std::vector<Shape> longer;
    for (Shape way : ways) {
      const int most = std::gcd(size / static_cast<int>(volume(way)), unused[axis]);
      for (; way[axis] <= most; ++way[axis]) {
        if (most % way[axis] == 0) longer.push_back(way);
      }
    }
    ways = std::move(longer);
  }
  std::erase_if(ways, [&](const Shape& way) { return volume(way) != size; });
  return ways;
}

/// How much JAX likes one way to serve a logical axis. The members decide in turn.
struct Merit {
  int size_of_whole_axes = 1;
  int whole_axes = 0;
  int size_on_shared_axes = 1;
  Shape factors;

  Merit(const Shape& way, const Shape& mesh, const Shape& unused) : factors(way) {
    for (const Axis axis : all_axes) {
      if (unused[axis] < mesh[axis]) size_on_shared_axes *= way[axis];
      if (way[axis] == 1 || way[axis] < mesh[axis]) continue;
      size_of_whole_axes *= way[axis];
      ++whole_axes;
    }
  }

  friend auto operator<=>(const Merit&, const Merit&) = default;
};

/// Physical axes handed out to logical ones, from the last to the first and with no going back.
struct Handout {
  std::vector<Shape> factors;
  Shape unused;
  std::optional<std::size_t> stuck_at{};  ///< The logical axis that nothing was left for.
};

Handout hand_out(const Shape& mesh, const Sizes& sizes, Splitting splitting) {
  Handout handout{.factors = std::vector(sizes.size(), unit_shape), .unused = mesh};
  for (std::size_t logical = sizes.size(); logical-- > 0;) {
    std::optional<Merit> best;
    for (const Shape& way : ways_to_take(sizes[logical], handout.unused)) {
      const Merit merit(way, mesh, handout.unused);
      if (splitting == Splitting::allowed || merit.size_of_whole_axes == sizes[logical]) {
        best = std::max(best.value_or(merit), merit);
      }
    }
    if (!best) {
      handout.stuck_at = logical;
      break;
    }
    handout.factors[logical] = best->factors;
    for (const Axis axis : all_axes) handout.unused[axis] /= best->factors[axis];
  }
  return handout;
}

/// The last logical axis runs fastest, and within each the last of its physical axes.
std::vector<int> ids_by_factors(const Shape& mesh, const std::vector<Shape>& factors) {
  std::vector<Point> points = {Point{}};
  // Of a split physical axis, the later logical axes have the near chips.
  Shape spacing = unit_shape;
  for (const Shape& taken : std::views::reverse(factors)) {
    const std::vector<Point> inner = std::exchange(points, {});
    for (const Point& place : points_of(taken, {core_axis, z_axis, y_axis, x_axis})) {
      for (const Point& point : inner) points.push_back(moved(point, place, spacing));
    }
    spacing = moved({}, spacing, taken);
  }
  std::vector<int> ids(points.size());
  std::ranges::transform(points, ids.begin(),
                         [&](const Point& point) { return id_of(point, mesh); });
  return ids;
}

/// The ids in the order that JAX has for just this slice, if it has one for these sizes.
std::optional<std::vector<int>> fixed_ids(const Slice& slice, const Sizes& sizes) {
  const std::optional<FixedOrder>& order = slice.model->jax_order;
  const int devices = static_cast<int>(volume(slice.layout.shape()));
  if (!order || (order->needs_one_axis && !has(sizes, devices))) return std::nullopt;
  std::vector<int> ids;
  while (std::ssize(ids) < devices) {
    for (const auto first = static_cast<int>(ids.size()); const int id : order->ids) {
      ids.push_back(first + id);
    }
  }
  return ids;
}

/// The shapes worth suggesting: each way to give out whole physical axes, and `wanted` with one
/// size changed so that it has the right product.
std::set<Sizes> shapes_to_try(const Shape& mesh, const Sizes& wanted) {
  std::set<Sizes> shapes = {Sizes(wanted.size(), 1)};
  for (const int physical : mesh) {
    for (const Sizes& partial : std::exchange(shapes, {})) {
      for (std::size_t logical = 0; logical < wanted.size(); ++logical) {
        Sizes sizes = partial;
        sizes[logical] *= physical;
        shapes.insert(std::move(sizes));
      }
    }
  }
  for (std::size_t logical = 0; logical < wanted.size(); ++logical) {
    Sizes sizes = wanted;
    std::ranges::replace(sizes, the_remainder, 1);
    sizes[logical] = the_remainder;
    if (const auto mended = resolved(sizes, volume(mesh))) shapes.insert(*mended);
  }
  return shapes;
}

/// Smaller is nearer. First comes the ratio by which the given sizes change in all, then that of
/// the remainder, then that of each axis from the busiest down.
std::vector<long> distance_between(const Sizes& wanted, const Sizes& sizes, std::int64_t devices) {
  std::vector<long> distance = {0, 0};
  for (std::size_t logical = wanted.size(); logical-- > 0;) {
    const bool is_free = wanted[logical] == the_remainder;
    const double aim =
        is_free ? static_cast<double>(devices) / product_of(wanted) : wanted[logical];
    // Rounded, so that equal ratios tie.
    const long change = std::lround(1000 * std::abs(std::log2(sizes[logical] / aim)));
    distance[is_free ? 1 : 0] += change;
    distance.push_back(change);
  }
  return distance;
}

std::string advice_for(const Slice& slice, const LogicalAxes& axes, Splitting splitting) {
  std::string advice = "The nearest shapes that fit:";
  for (const LogicalAxes& fit : nearest_fits(slice, axes, splitting)) advice += "\n  " + fit.text();
  return advice;
}

}  // namespace

std::string LogicalAxes::text() const {
  Strings parts;
  for (const std::string& name : names) {
    parts.push_back(fmt::format("{}={}", name, sizes[parts.size()]));
  }
  return join(parts, ",");
}

std::string factors_text(const Shape& factors) {
  Strings parts;
  for (const Axis axis : all_axes) {
    if (factors[axis] > 1) parts.push_back(fmt::format("{}={}", name_of(axis), factors[axis]));
  }
  return join(parts);
}

LogicalAxes check_axes(Problems& problems, std::string_view flag, std::string_view text) {
  const std::string example = "Write NAME=SIZE for each axis, as in data=4,fsdp=-1,tensor=4.";
  LogicalAxes axes;
  if (trim(text).empty()) problems.add(fmt::format("{} is required", flag), example);
  if (trim(text).empty()) return axes;
  for (const std::string_view part : split(text, ',')) {
    const std::vector<std::string_view> sides = split(part, '=');
    const std::string name(trim(sides.front()));
    const std::int64_t size = parse_integer(trim(sides.back())).value_or(0);
    if (sides.size() != 2 || name.empty() || !is_text(name)) {
      problems.add(fmt::format("{} cannot have '{}'", flag, part), example);
    } else if (size != the_remainder && (size < 1 || size > most_positions)) {
      problems.add(fmt::format("the size of the axis {} cannot be '{}'", name, sides.back()),
                   fmt::format("Give a whole number from 1 to {}, or -1 for the devices that the "
                               "other axes leave.",
                               most_positions));
    } else if (has(axes.names, name)) {
      problems.add(fmt::format("{} has the axis {} twice", flag, name));
    } else {
      axes.names.push_back(name);
      axes.sizes.push_back(static_cast<int>(size));
    }
  }
  if (std::ranges::count(axes.sizes, the_remainder) > 1) {
    problems.add(fmt::format("{} has more than one size of -1", flag),
                 "Only one axis can take the devices that the others leave.");
  }
  if (axes.sizes.size() > most_logical_axes) {
    problems.add(fmt::format("{} is over the limit of {} axes", flag, most_logical_axes));
  }
  return axes;
}

std::vector<LogicalAxes> nearest_fits(const Slice& slice, const LogicalAxes& axes,
                                      Splitting splitting) {
  const Shape& mesh = slice.layout.shape();
  std::vector<std::pair<std::vector<long>, Sizes>> ranked;
  for (const Sizes& sizes : shapes_to_try(mesh, axes.sizes)) {
    ranked.emplace_back(distance_between(axes.sizes, sizes, volume(mesh)), sizes);
  }
  std::ranges::sort(ranked);
  std::vector<LogicalAxes> fits;
  for (const auto& [distance, sizes] : ranked) {
    if (fixed_ids(slice, sizes) || !hand_out(mesh, sizes, splitting).stuck_at) {
      fits.push_back({.names = axes.names, .sizes = sizes});
    }
    if (fits.size() == 3) break;
  }
  return fits;
}

LogicalMesh lay_out(const Slice& slice, const LogicalAxes& axes, Splitting splitting) {
  const Shape& mesh = slice.layout.shape();
  const std::string& type = slice.model->device_type;
  const std::optional<Sizes> sizes = resolved(axes.sizes, volume(mesh));
  if (!sizes) {
    throw Error(Fault::failure,
                fmt::format("JAX would fail: the sizes multiply to {:.15g}, which {} the {} of {}",
                            product_of(axes.sizes),
                            has(axes.sizes, the_remainder) ? "does not divide" : "is not",
                            count_of(volume(mesh), "device"), type),
                advice_for(slice, axes, splitting));
  }
  const LogicalAxes whole{.names = axes.names, .sizes = *sizes};
  if (auto ids = fixed_ids(slice, *sizes)) return {.axes = whole, .device_ids = std::move(*ids)};

  Handout handout = hand_out(mesh, *sizes, Splitting::refused);
  if (handout.stuck_at && splitting == Splitting::refused) {
    const std::size_t stuck = *handout.stuck_at;
    throw Error(
        Fault::failure,
        fmt::format("JAX would fail: {}={} is not a product of whole axes among those that "
                    "{} has left ({})",
                    axes.names[stuck], sizes->at(stuck), type, factors_text(handout.unused)),
        advice_for(slice, axes, splitting) +
            "\nOr keep the shape, and pass --allow-split-physical-axes here and "
            "allow_split_physical_axes=True to JAX.");
  }
  if (handout.stuck_at) handout = hand_out(mesh, *sizes, Splitting::allowed);
  return {.axes = whole,
          .factors = handout.factors,
          .device_ids = ids_by_factors(mesh, handout.factors)};
}

}  // namespace xpk::topology
