#include "xpk/topology/assignment.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "xpk/base/error.hpp"

namespace xpk::topology {
namespace {

using Replicas = std::vector<std::vector<Point>>;

/// The chip axes along which `box` has more than one position.
std::vector<Axis> long_axes(const Shape& box) {
  std::vector<Axis> axes;
  std::ranges::copy_if(chip_axes, std::back_inserter(axes),
                       [&](Axis axis) { return box[axis] > 1; });
  return axes;
}

/// From beside the origin round a plane to its other side: to and fro over all but the first
/// column, and home along that.
std::vector<Point> tour_of_plane(const Shape& box, Axis across, Axis down) {
  std::vector<Point> tour;
  for (int row = 0; row < box[down]; ++row) {
    for (int step = 1; step < box[across]; ++step) {
      tour.push_back(moved(moved({}, down, row), across, row % 2 == 0 ? step : box[across] - step));
    }
  }
  for (int row = box[down] - 1; row > 0; --row) tour.push_back(moved({}, down, row));
  return tour;
}

/// How many replicas fit along each axis. Those of a stride interleave.
Shape capacity_for(const Shape& mesh, const Computation& computation) {
  Shape capacity{};
  for (const Axis axis : all_axes) {
    const std::int64_t span = std::int64_t{computation.shape[axis]} * computation.stride[axis];
    if (span > mesh[axis]) {
      throw Error(Fault::failure,
                  fmt::format("a replica spans {} along the {} axis, where the mesh {} has {}",
                              span, name_of(axis), shape_text(mesh), mesh[axis]),
                  "Along each axis, the computation's shape times its stride must fit the mesh.");
    }
    capacity[axis] = mesh[axis] / static_cast<int>(span) * computation.stride[axis];
  }
  if (computation.replicas > volume(capacity)) {
    throw Error(Fault::failure,
                fmt::format("{} replicas of {} do not fit the mesh {}", computation.replicas,
                            shape_text(computation.shape), shape_text(mesh)),
                fmt::format("It has room for {}.", volume(capacity)));
  }
  return capacity;
}

/// What keeps the replicas from forming a ring.
std::optional<std::string> obstacle_to_ring(const Shape& mesh, const Computation& computation,
                                            const Shape& capacity) {
  if (computation.shape[core_axis] != mesh[core_axis]) {
    return fmt::format("a replica takes {} of a chip's {} cores, and must take them all",
                       computation.shape[core_axis], mesh[core_axis]);
  }
  if (computation.stride != unit_shape) return "the stride is not 1,1,1,1";
  if (computation.replicas != volume(capacity)) {
    return fmt::format("it takes all {} replicas that fit, not {}", volume(capacity),
                       computation.replicas);
  }
  return std::nullopt;
}

/// A replica for each origin, with its logical cores at `offsets` times `step` from there.
Replicas stamp(const std::vector<Point>& origins, const std::vector<Point>& offsets,
               const Shape& step) {
  Replicas replicas;
  replicas.reserve(origins.size());
  for (const Point& origin : origins) {
    for (auto& cores = replicas.emplace_back(); const Point& offset : offsets) {
      cores.push_back(moved(origin, offset, step));
    }
  }
  return replicas;
}

Assignment in_ring_order(const Computation& computation, const Shape& capacity) {
  std::vector<Point> origins = ring_through(capacity);
  for (Point& origin : origins) origin = moved({}, origin, computation.shape);
  std::vector<Point> offsets;
  for (const Point& chip : ring_through(computation.shape)) {
    for (int core = 0; core < computation.shape[core_axis]; ++core) {
      offsets.push_back(moved(chip, core_axis, core));
    }
  }
  Assignment assignment{.order = Order::ring, .replicas = stamp(origins, offsets, unit_shape)};
  const auto check_closed = [&](Shape box, std::string_view what) {
    box[core_axis] = 1;
    if (volume(box) <= 2 || has_closed_ring(box)) return;
    assignment.notes.push_back(
        fmt::format("The {} form {}x{}x{}, a line or a block with an odd side. They are in plain "
                    "order, x first, which is not a closed ring.",
                    what, box[x_axis], box[y_axis], box[z_axis]));
  };
  check_closed(capacity, "replicas");
  check_closed(computation.shape, "chips of a replica");
  return assignment;
}

/// The smallest number whose `degree`th power is at least `value`.
int root_rounded_up(int value, int degree) {
  int root = 1;
  while (std::pow(root, degree) < value) ++root;
  return root;
}

/// A block of at least `replicas` places, as near to a cube as `capacity` allows.
Shape block_for(int replicas, const Shape& capacity) {
  Axes narrowest_first = id_order;
  std::ranges::stable_sort(narrowest_first, {}, [&](Axis axis) { return capacity[axis]; });
  Shape block{};
  for (int axes_left = narrowest_first.size(); const Axis axis : narrowest_first) {
    block[axis] = std::min(capacity[axis], root_rounded_up(replicas, axes_left--));
    replicas = (replicas + block[axis] - 1) / block[axis];
  }
  return block;
}

Assignment in_mesh_order(const Computation& computation, const Shape& capacity) {
  const Shape block = block_for(computation.replicas, capacity);
  std::vector<Point> origins(computation.replicas);
  for (int replica = 0; Point & origin : origins) {
    const Point place = point_at(replica++, block);
    for (const Axis axis : all_axes) {
      const int phase = place[axis] % computation.stride[axis];
      origin[axis] = (place[axis] - phase) * computation.shape[axis] + phase;
    }
  }
  const auto offsets = points_of(computation.shape, {core_axis, z_axis, y_axis, x_axis});
  return {.order = Order::mesh, .replicas = stamp(origins, offsets, computation.stride)};
}

Assignment in_task_order(const Layout& layout, const Computation& computation) {
  const std::string lack = "the slice lacks " + count_of(layout.missing(), "device");
  if (computation.stride != unit_shape) {
    throw Error(Fault::failure, lack + ", so it takes no stride",
                "The devices of a degraded slice are dealt out in task order.");
  }
  const std::int64_t each = volume(computation.shape);
  if (each * computation.replicas > std::ssize(layout.devices())) {
    throw Error(Fault::failure, fmt::format("{}: it has {}, and the computation needs {}", lack,
                                            layout.devices().size(), each * computation.replicas));
  }
  Assignment assignment{.order = Order::task};
  for (int replica = 0; replica < computation.replicas; ++replica) {
    const auto first = layout.devices().begin() + replica * each;
    assignment.replicas.emplace_back(first, first + each);
  }
  assignment.notes.push_back(fmt::format(
      "Since {}, the rest are dealt out in task order, whatever order or shape was asked for.",
      lack));
  return assignment;
}

}  // namespace

std::string_view name_of(Order order) {
  static constexpr std::array<std::string_view, 3> names = {"ring", "mesh", "task"};
  return names.at(static_cast<std::size_t>(order));
}

bool has_closed_ring(const Shape& box) {
  const std::vector<Axis> axes = long_axes(box);
  return axes.size() > 1 &&
         std::ranges::all_of(axes, [&](Axis axis) { return box[axis] % 2 == 0; });
}

std::vector<Point> ring_through(const Shape& box) {
  if (!has_closed_ring(box)) return points_of({box[x_axis], box[y_axis], box[z_axis], 1});
  // A plane is a stack of one layer. Layers are toured in turn, each back the way of the last.
  const std::vector<Axis> axes = long_axes(box);
  const int layers = axes.size() == chip_axes.size() ? box[z_axis] : 1;
  std::vector<Point> tour = tour_of_plane(box, axes[0], axes[1]);
  std::vector<Point> ring = {Point{}};
  for (int layer = 0; layer < layers; ++layer) {
    for (const Point& point : tour) ring.push_back(moved(point, z_axis, layer));
    std::ranges::reverse(tour);
  }
  for (int layer = layers - 1; layer > 0; --layer) ring.push_back(moved({}, z_axis, layer));
  return ring;
}

Assignment assign(const Layout& layout, const Computation& computation) {
  const Shape capacity = capacity_for(layout.shape(), computation);
  if (layout.missing() > 0) return in_task_order(layout, computation);
  const auto obstacle = obstacle_to_ring(layout.shape(), computation, capacity);
  if (obstacle && computation.order == Order::ring) {
    throw Error(Fault::failure, "a ring is not possible: " + *obstacle,
                "Change that, or pass --order mesh.");
  }
  return obstacle || computation.order == Order::mesh ? in_mesh_order(computation, capacity)
                                                      : in_ring_order(computation, capacity);
}

}  // namespace xpk::topology
