#include "xpk/access/pools.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/support.hpp"
#include "xpk/hardware/catalog.hpp"

namespace xpk::access {
namespace {

using enum Capacity::Kind;

Pool pool_of(const char* type, Capacity::Kind kind, std::int64_t slices, bool is_added = true) {
  const hardware::Device device = hardware::find_device(type).value();
  return {.name = is_added ? Pool::name_for(device, kind) : device.device_type,
          .is_added = is_added,
          .device = device,
          .vms = slices * device.vms_per_slice,
          .capacity = Capacity{.kind = kind}};
}

Strings chosen(const std::vector<Pool>& pools, const char* type, int slices,
               const std::optional<Capacity>& capacity = {}) {
  const hardware::Device job = hardware::find_device(type).value();
  Strings names;
  for (const Pool& pool : pools_for(pools, job, std::int64_t{slices} * job.vms_per_slice, capacity))
    names.push_back(pool.name);
  return names;
}

TEST(Pools, AJobMayGoToEachThatHasItsHardwareAndIsLargeEnough) {
  const std::vector<Pool> pools = {pool_of("v5p-16", on_demand, 1, false),
                                   pool_of("v5p-16", spot, 4), pool_of("v6e-16", spot, 1)};
  EXPECT_EQ(chosen(pools, "v5p-16", 1), (Strings{"v5p-16", "v5p-16-spot"}));
  EXPECT_EQ(chosen(pools, "v5p-16", 2), Strings{"v5p-16-spot"});
  EXPECT_EQ(chosen(pools, "v5p-16", 1, Capacity{.kind = on_demand}), Strings{"v5p-16"});
  EXPECT_EQ(chosen(pools, "v6e-4x4", 1), Strings{"v6e-16-spot"});
  EXPECT_EQ(chosen(pools, "v4-8", 1), Strings());
  EXPECT_THAT(test::error_of([&] { chosen(pools, "v5p-16", 1, Capacity{.kind = flex_start}); }),
              testing::HasSubstr("no pool has v5p-16 as --flex"));
}

TEST(Pools, ATypeThatSeveralAddedOnesHaveNamesNone) {
  const std::vector<Pool> pools = {pool_of("v6e-16", spot, 1), pool_of("v6e-16", flex_start, 1)};
  EXPECT_EQ(find_pool(pools, "v6e-16-flex", "demo").name, "v6e-16-flex");
  EXPECT_THAT(test::error_of([&] { find_pool(pools, "v6e-16", "demo"); }),
              testing::HasSubstr("Name one of v6e-16-spot, v6e-16-flex."));
}

TEST(Pools, ADeviceKeepsItsShapeInARecordAndFitsInANodePoolsName) {
  for (int index = 0; const hardware::Device& device : hardware::all_devices()) {
    if (device.kind == hardware::Kind::tpu && index++ % 17 != 0) continue;
    const Pool pool{.name = Pool::name_for(device, on_demand),
                    .is_added = true,
                    .device = device,
                    .capacity = Capacity()};
    const Pool read = Pool::parse(pool.name, pool.record()).value();
    ASSERT_EQ(read.device.topology, device.topology) << device.name;
    ASSERT_EQ(read.device.machine_type, device.machine_type) << device.name;
    ASSERT_EQ(Pool::assumed(pool.name).value().name, pool.name);
    ASSERT_LE((pool.name + "-np-4095").size(), 40U) << pool.name;
  }
}

}  // namespace
}  // namespace xpk::access
