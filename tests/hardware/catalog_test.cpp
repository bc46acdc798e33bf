#include "xpk/hardware/catalog.hpp"

#include <set>

#include "support/support.hpp"

namespace xpk::hardware {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Device device_named(std::string_view name) { return find_device(name).value(); }

TEST(Catalog, DerivesASliceFromItsName) {
  using Facts = std::tuple<std::string, std::string, int, int, std::string>;
  const std::map<std::string, Facts> devices = {
      {"v5p-128", {"v5p-128", "4x4x4", 16, 4, "ct5p-hightpu-4t"}},
      {"v5p-4x4x4", {"v5p-128", "4x4x4", 16, 4, "ct5p-hightpu-4t"}},
      {"v5p-512", {"v5p-512", "4x8x8", 64, 4, "ct5p-hightpu-4t"}},
      {"v5p-4x4x16", {"v5p-512", "4x4x16", 64, 4, "ct5p-hightpu-4t"}},
      {"v4-8x4x4", {"v4-256", "8x4x4", 32, 4, "ct4p-hightpu-4t"}},
      {" V5E-16 ", {"v5litepod-16", "4x4", 4, 4, "ct5lp-hightpu-4t"}},
      {"v6e-1", {"v6e-1", "1x1", 1, 1, "ct6e-standard-1t"}},
      {"tpu7x-2", {"tpu7x-2", "1x1x1", 1, 1, "tpu7x-standard-1t"}},
      {"n2-standard-32-4", {"n2-standard-32-4", "", 4, 32, "n2-standard-32"}},
      {"gb200-4-nolssd", {"gb200-4", "1x72", 1, 4, "a4x-highgpu-4g-nolssd"}},
  };
  for (const auto& [name, facts] : devices) {
    const Device device = device_named(name);
    EXPECT_EQ(Facts(device.device_type, device.topology.text(), device.vms_per_slice,
                    device.chips_per_vm, device.machine_type),
              facts);
  }
}

TEST(Catalog, EveryListedNameIsUniqueAndFindsItself) {
  std::set<std::string> names;
  for (const Device& listed : all_devices()) {
    ASSERT_TRUE(names.insert(listed.name).second) << listed.name;
    const Device found = device_named(listed.name);
    ASSERT_EQ(std::tie(found.name, found.topology), std::tie(listed.name, listed.topology));
    ASSERT_NE(found.machine_type, "") << listed.name;
    ASSERT_TRUE(found.kind != Kind::tpu || found.chips() == found.topology.chips()) << listed.name;
  }
  EXPECT_GE(names.size(), 2057U);
}

TEST(Catalog, KnowsNoOtherSpellings) {
  for (const char* name : {"", "v5p", "v5p-", "v5p-0", "v5p-7", "v5p-008", "v5p--8", "v5p-8x4x4",
                           "v5p-4x4", "v5p-4x4x", "v6e-512", "v5p-99999999999x99999999999", "-8"}) {
    EXPECT_FALSE(find_device(name)) << name;
  }
}

TEST(Catalog, GivesCapabilitiesByShape) {
  EXPECT_TRUE(device_named("tpu7x-16").needs_workload_policy);
  EXPECT_FALSE(device_named("tpu7x-8").needs_workload_policy);
  EXPECT_EQ(device_named("tpu7x-8").containers_per_vm, 2);
  EXPECT_EQ(device_named("tpu7x-2").containers_per_vm, 1);
  EXPECT_EQ(device_named("tpu7x-4x4x8").super_slice_cube.text(), "4x4x4");
  EXPECT_EQ(device_named("tpu7x-2x4x4").super_slice_cube, Topology());
  EXPECT_THAT(device_named("v6e-16").sub_slices, ElementsAre(Topology{{4, 4}}, Topology{{2, 4}}));
  EXPECT_TRUE(device_named("v5p-512").shares_device_type);
  EXPECT_FALSE(device_named("v5p-128").shares_device_type);
  EXPECT_EQ(device_named("tpu7x-128").policy_name(), "tpu7x-128-4x4x4-placement-policy");
}

TEST(Catalog, ListsAFamilyUnderEitherName) {
  EXPECT_EQ(devices_of("V5E").front().name, "v5litepod-8");
  EXPECT_EQ(devices_of("l4").size(), 4U);
  EXPECT_TRUE(devices_of("").empty());
  EXPECT_THAT(family_names(), testing::IsSupersetOf({"v6e", "h100-80gb", "n2-standard-32"}));
}

TEST(Catalog, SuggestsNeighbouringSizesAndNearMisses) {
  EXPECT_THAT(suggest_devices("v5p-100"), ElementsAre("v5p-64", "v5p-128"));
  EXPECT_THAT(suggest_devices("v6e-512"), ElementsAre("v6e-256"));
  EXPECT_THAT(suggest_devices("H100"), ElementsAre("h100-80gb-8", "h100-mega-80gb-8"));
  EXPECT_THAT(suggest_devices("v6e_16"), ElementsAre("v6e-16"));
}

TEST(Catalog, NeedsExactlyOneKnownDevice) {
  const std::vector<std::pair<DeviceOptions, std::string>> cases = {
      {{}, "no hardware is named"},
      {{.tpu_type = "v5p-8", .device_type = "v5p-8"}, "both given"},
      {{.device_type = "v5p-9"}, "Did you mean v5p-8 or v5p-16?"},
  };
  for (const auto& [options, text] : cases) {
    Problems problems;
    EXPECT_FALSE(check_device(problems, options));
    EXPECT_THAT(test::texts_of(problems), ElementsAre(HasSubstr(text)));
  }
}

}  // namespace
}  // namespace xpk::hardware
