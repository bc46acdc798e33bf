#include "xpk/topology/logical_mesh.hpp"

#include <numeric>

#include "examples.hpp"

namespace xpk::topology {
namespace {

LogicalAxes axes_in(std::string_view text) {
  Problems problems;
  LogicalAxes axes = check_axes(problems, "--axes", text);
  problems.raise(Fault::usage);
  return axes;
}

LogicalMesh mesh_on(std::string_view type, std::string_view axes,
                    Splitting splitting = Splitting::refused) {
  return lay_out(slice_named(type), axes_in(axes), splitting);
}

Strings physical_axes_of(const LogicalMesh& mesh) {
  Strings texts;
  std::ranges::transform(mesh.factors, std::back_inserter(texts), factors_text);
  return texts;
}

TEST(LogicalAxes, AreReadWithBlanksAndRefusedWithTheCause) {
  EXPECT_EQ(axes_in(" data = 4, fsdp=-1").text(), "data=4,fsdp=-1");
  const std::map<std::string, std::string> causes = {{"", "--axes is required"},
                                                     {"4,4", "cannot have '4'"},
                                                     {"a=4,", "cannot have ''"},
                                                     {"=4", "cannot have '=4'"},
                                                     {"a=0", "axis a cannot be '0'"},
                                                     {"a=-2", "axis a cannot be '-2'"},
                                                     {"a=4294967300", "cannot be '429"},
                                                     {"a=2,a=2", "axis a twice"},
                                                     {"a=-1,b=-1", "more than one size of -1"}};
  for (const auto& [text, cause] : causes) {
    EXPECT_THAT(error_of([&] { axes_in(text); }), HasSubstr(cause));
  }
}

TEST(LogicalMesh, GivesTheBusiestAxisTheMostAndEarliestPhysicalAxes) {
  EXPECT_THAT(physical_axes_of(mesh_on("v5p-4x4x16", "data=-1,model=16")),
              ElementsAre("z=16", "x=4, y=4"));
  EXPECT_THAT(physical_axes_of(mesh_on("v5p-4x4x8", "a=8,b=1,c=4,d=4")),
              ElementsAre("z=8", "", "y=4", "x=4"));
}

TEST(LogicalMesh, RunsAlongXSlowestWithinALogicalAxis) {
  EXPECT_THAT(mesh_on("v4-2x2x2", "a=2,b=4").device_ids, ElementsAre(0, 2, 1, 3, 4, 6, 5, 7));
}

TEST(LogicalMesh, TakesTheFixedOrderOfASmallSlice) {
  EXPECT_THAT(mesh_on("v6e-4", "a=2,b=2").device_ids, ElementsAre(0, 1, 3, 2));
  EXPECT_THAT(mesh_on("tpu7x-16", "a=-1").device_ids,
              ElementsAre(0, 1, 2, 3, 6, 7, 4, 5, 8, 9, 10, 11, 14, 15, 12, 13));
  EXPECT_THAT(mesh_on("v6e-16", "a=1,b=16").factors, IsEmpty());
  EXPECT_THAT(physical_axes_of(mesh_on("v6e-16", "a=4,b=4")), ElementsAre("y=4", "x=4"));
}

TEST(LogicalMesh, SplitsOnlyWhenItMustAndGivesLaterAxesTheNearChips) {
  EXPECT_THAT(physical_axes_of(mesh_on("v6e-32", "a=4,b=8", Splitting::allowed)),
              ElementsAre("x=4", "y=8"));
  const LogicalMesh mesh = mesh_on("v6e-16", "a=2,b=4,c=2", Splitting::allowed);
  EXPECT_THAT(physical_axes_of(mesh), ElementsAre("x=2", "y=4", "x=2"));
  EXPECT_THAT(mesh.device_ids, ElementsAre(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
}

TEST(LogicalMesh, FinishesAPartlyUsedAxisBeforeItSplitsAnother) {
  EXPECT_THAT(physical_axes_of(mesh_on("v6e-4x8", "a=2,b=2,c=2,d=4", Splitting::allowed)),
              ElementsAre("y=2", "y=2", "y=2", "x=4"));
  EXPECT_THAT(physical_axes_of(mesh_on("v5p-4x4x12", "a=32,b=2,c=3", Splitting::allowed)),
              ElementsAre("x=4, y=4, z=2", "z=2", "z=3"));
}

TEST(LogicalMesh, SaysWhereJaxWouldFailAndWhatFits) {
  const std::string error = error_of([] { mesh_on("v6e-256", "data=4,fsdp=-1,tensor=4"); });
  EXPECT_THAT(error, HasSubstr("JAX would fail: tensor=4"));
  EXPECT_THAT(error, HasSubstr("(x=16, y=16)"));
  EXPECT_THAT(error, HasSubstr("fit:\n  data=1,fsdp=16,tensor=16\n  data=16,fsdp=16,tensor=1\n"));
  EXPECT_THAT(error, HasSubstr("--allow-split-physical-axes"));
}

TEST(LogicalMesh, MendsAWrongProduct) {
  EXPECT_THAT(error_of([] { mesh_on("v5p-128", "data=4,tensor=4"); }),
              HasSubstr("16, which is not the 64 devices of v5p-128\nThe nearest shapes that fit:\n"
                        "  data=16,tensor=4\n"));
  EXPECT_THAT(error_of([] { mesh_on("v5p-128", "a=-1,b=3"); }),
              HasSubstr("3, which does not divide"));
  EXPECT_THAT(error_of([] { mesh_on("v5p-8", "a=65536,b=65536,c=65536,d=65536,e=-1"); }),
              HasSubstr("does not divide"));
}

/// One to four axes that multiply to `devices`.
LogicalAxes random_axes(Dice& dice, int devices) {
  LogicalAxes axes{.names = {"a", "b", "c", "d"}};
  axes.names.resize(dice.between(1, 4));
  axes.sizes.assign(axes.names.size(), 1);
  for (int prime = 2; devices > 1; ++prime) {
    for (; devices % prime == 0; devices /= prime) {
      axes.sizes[dice.between(0, int(axes.sizes.size()) - 1)] *= prime;
    }
  }
  return axes;
}

TEST(LogicalMesh, HasEachDeviceOnceAndSuggestsOnlyWhatFits) {
  Dice dice;
  for (const char* type : {"v6e-1", "v6e-16", "v5e-128", "v4-12x4x4", "v5p-4x4x28", "tpu7x-128"}) {
    const Slice slice = slice_named(type);
    std::vector<int> all(slice.layout.devices().size());
    std::iota(all.begin(), all.end(), 0);
    for (int round = 0; round < 40; ++round) {
      const LogicalAxes axes = random_axes(dice, int(all.size()));
      std::vector<int> ids = lay_out(slice, axes, Splitting::allowed).device_ids;
      std::ranges::sort(ids);
      ASSERT_EQ(ids, all) << type << " " << axes.text();
      const std::vector<LogicalAxes> fits = nearest_fits(slice, axes, Splitting::refused);
      ASSERT_THAT(fits, Not(IsEmpty()));
      for (const LogicalAxes& fit : fits) ASSERT_NO_THROW(lay_out(slice, fit, Splitting::refused));
    }
  }
}

}  // namespace
}  // namespace xpk::topology
