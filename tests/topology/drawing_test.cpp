#include "xpk/topology/drawing.hpp"

#include "examples.hpp"
#include "xpk/topology/picture.hpp"

namespace xpk::topology {
namespace {

using testing::StartsWith;

TEST(Drawing, JoinsTheChipsOfAHostAndPutsLayersSideBySide) {
  EXPECT_THAT(draw(slice_named("v5p-2x4x4").layout, {.columns = 26}),
              StartsWith(R"(   z=0            z=1
   0   1          0   1
0  0───0       0  2───2
   │   │          │   │
1  0───0       1  2───2
   :   :          :   :
2  1───1       2  3───3
   │   │          │   │
3  1───1       3  3───3

   z=2            z=3
)"));
}

TEST(Drawing, MarksMissingChips) {
  EXPECT_THAT(draw(degraded_layout(), {.columns = 80}), HasSubstr("0  0───0   x   x\n"));
}

TEST(Drawing, StaysWithinTheScreenAndSaysWhatItLeftOut) {
  const Layout large = slice_named("v5p-16x20x28").layout;
  const std::string text = draw(large, {.columns = 80});
  EXPECT_THAT(text, HasSubstr("1 of 28 layers"));
  for (const std::string_view line : lines(text)) {
    EXPECT_LE(std::ranges::count_if(line, [](unsigned char c) { return c >> 6 != 2; }), 80);
  }
  EXPECT_THAT(draw(large, {.columns = 40}), StartsWith("A layer is too large"));
}

TEST(Drawing, HasColourOnlyIfTheScreenDoes) {
  EXPECT_THAT(draw(degraded_layout(), {.columns = 80}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(draw(degraded_layout(), {.columns = 80, .has_colour = true}), HasSubstr("\x1b[32m0"));
}

TEST(Picture, LabelsEachDeviceOfASmallSlice) {
  const std::string svg = to_svg(slice_named("tpu7x-32"), "t");
  for (int id = 0; id < 32; ++id) EXPECT_THAT(svg, HasSubstr(">" + std::to_string(id) + "</text>"));
}

TEST(Picture, ShowsWrapAroundOnlyWhereThereIsSome) {
  EXPECT_THAT(to_svg(slice_named("v6e-128"), "t"), HasSubstr("opposite side"));
  EXPECT_THAT(to_svg(slice_named("v6e-64"), "t"), Not(HasSubstr("opposite side")));
}

TEST(Picture, SaysWhatIsUnverifiedOrMissing) {
  EXPECT_THAT(to_svg(slice_named("tpu7-8"), "t"), HasSubstr("geometry is unverified"));
  EXPECT_THAT(to_svg(slice_named("v5p-128"), "t"), HasSubstr("order of tasks is unverified"));
  EXPECT_THAT(to_svg(slice_named("v6e-16"), "t"), Not(HasSubstr("unverified")));
  EXPECT_THAT(to_svg({.layout = degraded_layout()}, "t"), HasSubstr("4 devices missing"));
}

TEST(Picture, KeepsItsTitleText) {
  const Slice slice{.layout = degraded_layout()};
  EXPECT_THAT(to_svg(slice, "<é>&\x01"), HasSubstr(">&lt;é&gt;&amp;</text>"));
  EXPECT_THAT(to_svg(slice, "a\xff"), HasSubstr(">a\ufffd</text>"));
  EXPECT_THAT(to_svg(slice, "a\xef\xbf\xbf"), HasSubstr(">a" + std::string(3, '?') + "</text>"));
}

TEST(Picture, HasALimit) {
  const Slice slice{.layout = {{1024, 1024, 1, 1}, 1, 1, {Point{}}}};
  EXPECT_THAT(error_of([&] { to_svg(slice, "t"); }), HasSubstr("over the limit of 32768"));
}

}  // namespace
}  // namespace xpk::topology
