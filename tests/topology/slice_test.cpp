#include "examples.hpp"

namespace xpk::topology {
namespace {

TEST(Point, IsReadAsPeopleWriteIt) {
  for (const char* text : {"2,4,1,1", " 2, 4, 1, 1 ", "[2,4,1,1]", "(2, 4, 1, 1)", "2X4x1x01"}) {
    EXPECT_EQ(parse_point(text), Point({2, 4, 1, 1})) << text;
  }
  for (const char* text :
       {"", "[", "2,4,1", "2,4,1,1,", "2,,1,1", "2,4,1,1.5", "4294967297,1,1,1"}) {
    EXPECT_EQ(parse_point(text), std::nullopt) << text;
  }
}

TEST(Layout, NamesWhatDoesNotAgree) {
  const auto cause = [](const Shape& shape, int tasks, int each,
                        const std::vector<Point>& devices) {
    return error_of([&] { (void)Layout(shape, tasks, each, devices); });
  };
  const Shape pair = {2, 1, 1, 1};
  EXPECT_THAT(cause({2, 0, 1, 1}, 1, 1, {{}}), HasSubstr("2x0x1x1 has a size below 1"));
  EXPECT_THAT(cause({65536, 65536, 65536, 65536}, 1, 1, {{}}), HasSubstr("over the limit"));
  EXPECT_THAT(cause({1024, 1025, 1, 1}, 1, 1, {{}}), HasSubstr("over the limit"));
  EXPECT_THAT(cause(pair, -1, -1, {{}}), HasSubstr("at least one of each"));
  EXPECT_THAT(cause(pair, 65536, 65536, {}), HasSubstr("but coordinates for 0"));
  EXPECT_THAT(cause(pair, 1, 1, {{0, 0, 0, 1}}), HasSubstr("is at 0,0,0,1, outside the mesh"));
  EXPECT_THAT(cause(pair, 2, 1, {{}, {}}),
              HasSubstr("/task:0/device:TPU:0 and /task:1/device:TPU:0 are both at 0,0,0,0"));
}

TEST(Layout, HasNoDeviceInAGapOrOutside) {
  const Layout layout = degraded_layout();
  EXPECT_EQ(layout.missing(), 4);
  EXPECT_EQ(layout.seat_at({1, 1, 0, 0}), Seat({0, 3}));
  for (const Point& point : {Point{2, 0, 0, 0}, Point{4, 0, 0, 0}, Point{-1, 1, 0, 0}}) {
    EXPECT_EQ(layout.seat_at(point), std::nullopt);
  }
  EXPECT_EQ(layout.point_of({0, 4}), std::nullopt);
  EXPECT_EQ(layout.point_of({1, 0}), std::nullopt);
}

TEST(Slice, NumbersHostsAlongXFirstAndDevicesByCoreFirst) {
  const Layout layout = slice_named("tpu7x-128").layout;
  EXPECT_EQ(layout.shape(), Shape({4, 4, 4, 2}));
  EXPECT_EQ(layout.point_of({0, 1}), Point({0, 0, 0, 1}));
  EXPECT_EQ(layout.point_of({1, 2}), Point({3, 0, 0, 0}));
  EXPECT_EQ(layout.point_of({2, 4}), Point({0, 3, 0, 0}));
  EXPECT_EQ(layout.point_of({4, 0}), Point({0, 0, 1, 0}));
  EXPECT_EQ(id_of({1, 2, 3, 1}, layout.shape()), 1 + 2 * (1 + 4 * (2 + 4 * 3)));
  EXPECT_EQ(Seat({7, 2}).name("worker"), "/job:worker/task:7/device:TPU:2");
  EXPECT_EQ(Seat({7, 2}).host(), "/task:7/device:CPU:0");
}

TEST(Slice, LooksUpBothWays) {
  for (const char* name : {"v6e-1", "tpu7x-2", "v5e-32", "v4-8x4x4", "tpu7-64"}) {
    const Layout layout = slice_named(name).layout;
    for (const Point& point : points_of(layout.shape())) {
      ASSERT_EQ(layout.point_of(layout.seat_at(point).value()), point) << name;
    }
  }
}

TEST(Slice, WrapsAroundByItsFamilysRule) {
  using Wraps = std::array<bool, 3>;
  const std::map<std::string, Wraps> expected = {
      {"v5p-2x4x4", {}},   {"v5p-4x4x12", {true, true, true}}, {"v4-2x2x4", {}},
      {"v6e-8x8", {}},     {"v6e-8x16", {false, true, false}}, {"v5e-16x16", {true, true, false}},
      {"tpu7x-1x1x1", {}}, {"tpu7x-4x4x4", {true, true, true}}};
  for (const auto& [name, wraps] : expected)
    EXPECT_EQ(slice_named(name).model->wraps, wraps) << name;
}

TEST(Slice, HasOnlyPublicFigures) {
  const Slice v5p = slice_named("v5p-8");
  EXPECT_EQ(v5p.model->hbm_gib, 95);
  EXPECT_EQ(v5p.model->bf16_tflops, 459);
  EXPECT_TRUE(v5p.model->is_megacore);
  EXPECT_FALSE(slice_named("tpu7x-8").model->is_megacore);
  EXPECT_EQ(slice_named("tpu7-8").model->hbm_gib, std::nullopt);
  EXPECT_EQ(slice_named("v4-8").sparse_cores, std::nullopt);
  EXPECT_EQ(slice_named("v4-8").embedding_feature, EmbeddingFeature::v1);
  EXPECT_EQ(slice_named("v5e-8").embedding_feature, EmbeddingFeature::unsupported);
}

TEST(Slice, SaysWhatIsUnverified) {
  EXPECT_THAT(slice_named("v6e-256").unverified, ElementsAre("embedding_feature"));
  EXPECT_THAT(slice_named("v5p-2x2x4").unverified, ElementsAre("embedding_feature"));
  EXPECT_TRUE(slice_named("v5p-2x4x4").doubts("device_coordinates"));
  EXPECT_TRUE(slice_named("tpu7x-8").doubts("device_coordinates"));
  EXPECT_FALSE(slice_named("tpu7x-8").doubts("mesh_shape"));
  EXPECT_TRUE(slice_named("tpu7-8").doubts("mesh_shape"));
}

TEST(Slice, IsOnlyForTpus) {
  EXPECT_THAT(error_of([] { slice_named("h100-80gb-8"); }), HasSubstr("xpk topology gpu"));
  EXPECT_THAT(error_of([] { slice_named("n2-standard-32-1"); }), HasSubstr("is not a TPU"));
}

}  // namespace
}  // namespace xpk::topology
