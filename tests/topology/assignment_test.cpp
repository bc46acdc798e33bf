#include "xpk/topology/assignment.hpp"

#include <set>

#include "examples.hpp"

namespace xpk::topology {
namespace {

/// "x,y,z,core x,y,z,core" for each replica.
Strings replicas_of(const Layout& layout, const Computation& computation) {
  Strings replicas;
  for (const std::vector<Point>& cores : assign(layout, computation).replicas) {
    Strings points;
    std::ranges::transform(cores, std::back_inserter(points), point_text);
    replicas.push_back(join(points, " "));
  }
  return replicas;
}

/// Whether each point, and the last too, is one `step` along one axis from the next.
bool is_closed_ring(const std::vector<Point>& points, const Shape& step) {
  Point last = points.back();
  return std::ranges::all_of(points, [&](const Point& point) {
    const Point from = std::exchange(last, point);
    return std::ranges::any_of(chip_axes, [&](Axis axis) {
      return point == moved(from, axis, step[axis]) || point == moved(from, axis, -step[axis]);
    });
  });
}

int room_for(const Shape& mesh, const Computation& computation) {
  int room = 1;
  for (const Axis axis : all_axes) {
    room *= mesh[axis] / (computation.shape[axis] * computation.stride[axis]) *
            computation.stride[axis];
  }
  return room;
}

TEST(Assign, SnakesThroughAPlaneAndComesHomeAlongItsEdge) {
  EXPECT_THAT(replicas_of(layout_of({4, 1, 2, 1}), {.replicas = 8}),
              ElementsAre("0,0,0,0", "1,0,0,0", "2,0,0,0", "3,0,0,0", "3,0,1,0", "2,0,1,0",
                          "1,0,1,0", "0,0,1,0"));
}

TEST(Assign, ToursLayersToAndFro) {
  EXPECT_THAT(replicas_of(layout_of({2, 2, 2, 1}), {.shape = {2, 2, 2, 1}}),
              ElementsAre("0,0,0,0 1,0,0,0 1,1,0,0 0,1,0,0 0,1,1,0 1,1,1,0 1,0,1,0 0,0,1,0"));
}

TEST(Assign, SaysWhenARingIsNotClosed) {
  EXPECT_THAT(assign(layout_of({4, 3, 1, 1}), {.replicas = 12}).notes,
              ElementsAre(HasSubstr("replicas form 4x3x1")));
  EXPECT_THAT(assign(layout_of({4, 2, 1, 1}), {.replicas = 2, .shape = {4, 1, 1, 1}}).notes,
              ElementsAre(HasSubstr("chips of a replica form 4x1x1")));
  EXPECT_THAT(assign(layout_of({4, 4, 1, 1}), {.replicas = 16}).notes, IsEmpty());
}

TEST(Assign, PacksFewerReplicasIntoASquare) {
  EXPECT_THAT(replicas_of(layout_of({4, 4, 1, 1}), {.replicas = 4}),
              ElementsAre("0,0,0,0", "1,0,0,0", "0,1,0,0", "1,1,0,0"));
}

TEST(Assign, RunsAlongYBeforeXWithinAReplicaInMeshOrder) {
  EXPECT_THAT(replicas_of(layout_of({2, 2, 1, 1}), {.shape = {2, 2, 1, 1}, .order = Order::mesh}),
              ElementsAre("0,0,0,0 0,1,0,0 1,0,0,0 1,1,0,0"));
}

TEST(Assign, InterleavesReplicasWithAStride) {
  EXPECT_THAT(replicas_of(layout_of({8, 1, 1, 1}),
                          {.replicas = 3, .shape = {2, 1, 1, 1}, .stride = {2, 1, 1, 1}}),
              ElementsAre("0,0,0,0 2,0,0,0", "1,0,0,0 3,0,0,0", "4,0,0,0 6,0,0,0"));
}

TEST(Assign, DealsOutADegradedSliceWhateverTheOrder) {
  const Computation computation{.replicas = 2, .shape = {1, 2, 1, 1}, .order = Order::ring};
  EXPECT_THAT(replicas_of(degraded_layout(), computation),
              ElementsAre("0,0,0,0 1,0,0,0", "0,1,0,0 1,1,0,0"));
  EXPECT_THAT(assign(degraded_layout(), computation).notes, ElementsAre(HasSubstr("task order")));
}

TEST(Assign, SaysWhyItIsImpossible) {
  const auto cause = [](const Computation& computation,
                        const Layout& layout = layout_of({4, 2, 1, 2})) {
    return error_of([&] { assign(layout, computation); });
  };
  const Shape chip = {1, 1, 1, 2};
  const Shape huge = {65536, 1, 1, 1};
  EXPECT_THAT(cause({.replicas = 17}), HasSubstr("It has room for 16."));
  EXPECT_THAT(cause({.shape = {1, 3, 1, 1}}), HasSubstr("spans 3 along the y axis"));
  EXPECT_THAT(cause({.shape = huge, .stride = huge}), HasSubstr("spans 4294967296"));
  EXPECT_THAT(cause({.replicas = 16, .order = Order::ring}), HasSubstr("1 of a chip's 2 cores"));
  EXPECT_THAT(cause({.replicas = 7, .shape = chip, .order = Order::ring}), HasSubstr("all 8"));
  EXPECT_THAT(cause({.replicas = 8, .shape = chip, .stride = {2, 1, 1, 1}, .order = Order::ring}),
              HasSubstr("the stride"));
  EXPECT_THAT(cause({.replicas = 5}, degraded_layout()),
              HasSubstr("it has 4, and the computation needs 5"));
  EXPECT_THAT(cause({.stride = {2, 1, 1, 1}}, degraded_layout()), HasSubstr("takes no stride"));
}

/// A random mesh with its devices shuffled, and sometimes with a few gone.
Layout random_layout(Dice& dice) {
  const Shape mesh = dice.shape_within({6, 6, 6, 2});
  std::vector<Point> devices = points_of(mesh);
  const int count = static_cast<int>(devices.size());
  for (Point& point : devices) std::swap(point, devices[dice.between(0, count - 1)]);
  if (dice.between(0, 4) == 0) devices.resize(dice.between(1, count));
  return {mesh, static_cast<int>(devices.size()), 1, devices};
}

TEST(Assign, NeverGivesADeviceTwice) {
  Dice dice;
  std::map<Order, int> orders;
  for (int round = 0; round < 3000; ++round) {
    const Layout layout = random_layout(dice);
    Computation computation{.shape = dice.shape_within({3, 2, 2, layout.shape()[core_axis]})};
    if (layout.missing() == 0 && round % 3 == 0)
      computation.stride = dice.shape_within({2, 3, 2, 1});
    const int room = std::min(room_for(layout.shape(), computation),
                              int(std::ssize(layout.devices()) / volume(computation.shape)));
    if (room == 0) continue;
    computation.replicas = round % 2 == 0 ? room : dice.between(1, room);

    const Assignment assignment = assign(layout, computation);
    ++orders[assignment.order];
    ASSERT_EQ(assignment.replicas.size(), computation.replicas);
    std::set<Point> taken;
    for (const std::vector<Point>& cores : assignment.replicas) {
      ASSERT_EQ(cores.size(), volume(computation.shape));
      for (const Point& point : cores) {
        ASSERT_TRUE(layout.seat_at(point) && taken.insert(point).second) << "round " << round;
      }
    }
  }
  for (const Order order : {Order::ring, Order::mesh, Order::task}) EXPECT_GT(orders[order], 100);
}

TEST(Assign, KeepsNeighboursInARingOneHopApart) {
  Dice dice;
  // Two or three even sides.
  const auto even_box = [&](int most) {
    Shape box = {2 * dice.between(1, most), 2 * dice.between(1, most), 2 * dice.between(1, most),
                 1};
    box[dice.between(x_axis, core_axis)] = 1;
    return box;
  };
  for (int round = 0; round < 150; ++round) {
    const Shape capacity = even_box(3);
    const Shape shape = round % 2 == 0 ? unit_shape : even_box(2);
    const Assignment assignment = assign(layout_of(moved({}, capacity, shape)),
                                         {.replicas = int(volume(capacity)), .shape = shape});
    ASSERT_EQ(assignment.order, Order::ring);
    std::vector<Point> origins;
    for (const std::vector<Point>& cores : assignment.replicas) {
      origins.push_back(cores.front());
      ASSERT_TRUE(cores.size() == 1 || is_closed_ring(cores, unit_shape)) << shape_text(shape);
    }
    ASSERT_TRUE(is_closed_ring(origins, shape)) << shape_text(capacity);
  }
}

}  // namespace
}  // namespace xpk::topology
