#include <random>

#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

Strings flags_for(const Options& options) {
  return pool_flags(spec_of(options), "us-east5-a", "", "1.34");
}

PoolChanges changes_to(const Options& options, const std::vector<gcloud::NodePool>& pools) {
  return compare_pools(spec_of(options), test_place(), pools);
}

Strings removed_by(const PoolChanges& changes) {
  Strings texts;
  for (const auto& [pool, reason] : changes.removed) texts.push_back(pool.name + ": " + reason);
  return texts;
}

std::vector<gcloud::NodePool> pools_made_by(const Options& options,
                                            const std::vector<int>& indexes) {
  std::vector<gcloud::NodePool> pools;
  pools.reserve(indexes.size());
  for (const int index : indexes)
    pools.push_back(pool_made_by(options, "demo-np-" + std::to_string(index)));
  return pools;
}

TEST(PoolFlags, NodeCountAndPolicyDescribeTheSameSlice) {
  const Options options = options_for("tpu7x-128", 1);
  const plan::Plan plan = World::bare(options).plan(options);
  EXPECT_THAT(
      test::argv_of(plan, "Create node pool demo-np-0"),
      IsSupersetOf({"--num-nodes=16", "--placement-policy=tpu7x-128-4x4x4-placement-policy"}));
  EXPECT_THAT(test::argv_of(plan, "Create placement policy tpu7x-128-4x4x4-placement-policy"),
              Contains("--accelerator-topology=4x4x4"));
  EXPECT_TRUE(test::follows(plan, "Create node pool demo-np-0",
                            "Create placement policy tpu7x-128-4x4x4-placement-policy"));
}

TEST(PoolFlags, ASingleHostHasNoTopologyButGetsTheCustomTpuArguments) {
  for (const char* type : {"v6e-1", "v6e-4", "v5p-8", "tpu7x-8"}) {
    Options options = options_for(type, 1);
    options.tpu_pool_arguments = "--tags=tpu";
    EXPECT_THAT(flags_for(options),
                AllOf(IsSupersetOf({"--num-nodes=1", "--tags=tpu"}),
                      Not(Contains(HasSubstr("topology"))), Not(Contains(HasSubstr("placement")))));
  }
}

TEST(PoolFlags, CustomNodeLabelsJoinOurs) {
  Options options = options_for("v6e-16", 1);
  options.pool_arguments = "--node-labels team=ml";
  EXPECT_THAT(flags_for(options),
              Contains("--node-labels=cloud.google.com/gke-networking-dra-driver=true,team=ml"));
}

TEST(ComparePools, WhatCreateMadeNeedsNoChange) {
  std::mt19937 random(7);
  const std::vector<hardware::Device> devices = hardware::all_devices();
  const std::vector<access::CapacityOptions> capacities = {
      {.on_demand = true}, {.spot = true}, {.flex = true}, {.reservation = "r"}};
  for (int round = 0; round < 60; ++round) {
    const hardware::Device& device = devices[random() % devices.size()];
    const Options options = options_for(device.name, 2, capacities[random() % capacities.size()]);
    EXPECT_THAT(test::titles(World::after(options).plan(options)), IsEmpty()) << device.name;
  }
}

TEST(ComparePools, GrowsIntoTheLowestFreeIndexes) {
  const Options options = options_for("v5p-8", 5);
  const PoolChanges changes = changes_to(options, pools_made_by(options, {1, 7}));
  EXPECT_THAT(changes.added, ElementsAre("demo-np-0", "demo-np-2", "demo-np-3"));
  EXPECT_THAT(changes.removed, IsEmpty());
}

TEST(ComparePools, ShrinksInNumericOrder) {
  const Options options = options_for("v5p-8", 2);
  EXPECT_THAT(removed_by(changes_to(options, pools_made_by(options, {1, 10, 2}))),
              ElementsAre("demo-np-10: the cluster shrinks to 2 slices"));
  EXPECT_THAT(changes_to(options_for("v5p-8", 0), pools_made_by(options, {0, 1})).removed,
              testing::SizeIs(2));
}

TEST(ComparePools, NeverTouchesAPoolThatItDidNotMake) {
  std::vector<gcloud::NodePool> pools;
  for (const char* name : {"default-pool", "cpu-np", "demo-np-x", "demo-np-01", "demo-np-0-old",
                           "my-demo-np-0", "demo-np--1", "demo-np-"}) {
    pools.push_back({.name = name, .status = "ERROR"});
  }
  EXPECT_TRUE(changes_to(options_for("v5p-8", 0), pools).empty());
  EXPECT_THAT(removed_by(changes_to(options_for("v5p-8", 0), {{.name = "cpu-rm-np"}})),
              ElementsAre(StartsWith("cpu-rm-np")));
}

TEST(ComparePools, ReplacesAPoolOfOtherHardwareOrCapacity) {
  const std::vector<std::tuple<Options, Options, const char*>> cases = {
      {options_for("v5p-8", 1), options_for("v6e-4", 1), "its machines are ct5p-hightpu-4t"},
      {options_for("v4-4x4x8", 1), options_for("v4-8x4x4", 1), "its shape is 4x4x8, not 8x4x4"},
      {options_for("v5p-8", 1), options_for("v5p-16", 1), "its shape is one host"},
      {options_for("v5p-16", 1), options_for("v5p-8", 1), "its shape is 2x2x2"},
      {options_for("tpu7x-128", 1), options_for("tpu7x-256", 1),
       "its shape is tpu7x-128-4x4x4-placement-policy"},
      {options_for("v5p-8", 1), options_for("v5p-8", 1, {.on_demand = true}),
       "its VMs are Spot, not on-demand"},
      {options_for("v5p-8", 1, {.flex = true}), options_for("v5p-8", 1, {.reservation = "r"}),
       "flex-start, not reserved"},
      {options_for("v5p-8", 1, {.reservation = "a"}), options_for("v5p-8", 1, {.reservation = "b"}),
       "it uses reservation a"},
  };
  for (const auto& [before, now, reason] : cases) {
    const PoolChanges changes = changes_to(now, pools_made_by(before, {0}));
    EXPECT_THAT(removed_by(changes), ElementsAre(HasSubstr(reason)));
    EXPECT_THAT(changes.added, ElementsAre("demo-np-0"));
  }
}

TEST(ComparePools, KeepsItsPoolsWhenItGrowsFromAnotherReservation) {
  const auto pools = pools_made_by(options_for("v5p-8", 1, {.reservation = "a"}), {0});
  EXPECT_THAT(changes_to(options_for("v5p-8", 2, {.reservation = "b"}), pools).removed, IsEmpty());
  EXPECT_TRUE(
      changes_to(options_for("v5p-8", 1, {.reservation = "projects/acme/reservations/a"}), pools)
          .empty());
}

TEST(ComparePools, ShrinksTowardsTheNamedReservationSoThatARepeatChangesNothing) {
  std::vector<gcloud::NodePool> pools =
      pools_made_by(options_for("v5p-8", 1, {.reservation = "a"}), {0, 1});
  pools[1].reservation = "b";
  const Options options = options_for("v5p-8", 1, {.reservation = "b"});
  EXPECT_THAT(removed_by(changes_to(options, pools)), ElementsAre(StartsWith("demo-np-0")));
  EXPECT_TRUE(changes_to(options, changes_to(options, pools).kept).empty());
}

TEST(ComparePools, AMoveThatWasCutShortIsNotTakenForGrowth) {
  World world = World::after(options_for("v5p-8", 2, {.reservation = "a"}));
  const Options options = options_for("v5p-8", 2, {.reservation = "b"});
  const plan::Plan plan = world.plan(options);
  EXPECT_TRUE(test::follows(plan, "Delete node pool demo-np-0", "Note that the pools move"));
  EXPECT_TRUE(
      test::follows(plan, "Note that the old pools have gone", "Delete node pool demo-np-1"));

  world.cluster().pools.pop_back();
  EXPECT_THAT(world.plan(options).notes(),
              Contains(HasSubstr("that you did not name: demo-np-0.")));
  world.put(test::objects_of(plan, "Note that the pools move").front());
  EXPECT_TRUE(world.cloud.learn_from(world.contents, spec_of(options)));
  EXPECT_THAT(removed_by(world.cloud.compare(spec_of(options))),
              ElementsAre("demo-np-0: it uses reservation a"));
}

TEST(ComparePools, APoolThatRunsWithAnErrorIsReplacedOnlyIfItIsShortOfNodesAndIdle) {
  const Options options = options_for("v5p-16", 3);
  World world = World::after(options);
  for (gcloud::NodePool& pool : world.cluster().pools) pool.status = "RUNNING_WITH_ERROR";
  for (const char* pool : {"demo-np-0", "demo-np-0", "demo-np-1", "demo-np-2"})
    world.contents.node_list.push_back({.name = "", .pool = pool});
  world.contents.tenants["demo-np-1"] = {"train"};
  EXPECT_TRUE(world.cloud.learn_from(world.contents, spec_of(options)));
  EXPECT_THAT(removed_by(world.cloud.compare(spec_of(options))),
              ElementsAre("demo-np-2: it is broken"));
  EXPECT_THAT(test::titles(
                  plan_settlement(spec_of(options), world.cloud, world.contents, {.name = "test"})),
              ElementsAre("Record 2 slices of v5p-16", "Set up the queue for 16 chips"));
}

TEST(ComparePools, AcceptsThePoolsOfUpstream012) {
  for (const char* type : {"v5p-8", "tpu7x-128"}) {
    const Options options = options_for(type, 1);
    gcloud::NodePool pool = pool_made_by(options, "demo-np-0");
    pool.policy.clear();
    pool.topology = spec_of(options).device.topology.text();
    EXPECT_TRUE(changes_to(options, {pool}).empty()) << type;
  }
}

TEST(ComparePools, KnowsWhatCustomArgumentsMadeOfAPool) {
  Options options = options_for("v5p-16", 1, {.on_demand = true});
  options.pool_arguments = "--spot --placement-policy=mine --node-locations=us-east5-b";
  EXPECT_TRUE(changes_to(options, pools_made_by(options, {0})).empty());
}

TEST(ComparePools, ResizesAPoolThatIsRightButForItsSize) {
  const PoolChanges changes = changes_to(options_for("n2-standard-32-4", 1),
                                         pools_made_by(options_for("n2-standard-32-2", 1), {0}));
  EXPECT_THAT(changes.resized, testing::SizeIs(1));
  EXPECT_THAT(changes.removed, IsEmpty());
}

TEST(ComparePools, WithAutoprovisioningAnyShapeOfTheAcceleratorStays) {
  Options options = options_for("v6e-256", 1);
  options.autoprovisioning = true;
  EXPECT_TRUE(changes_to(options, pools_made_by(options_for("v6e-16", 1), {0})).empty());
  EXPECT_FALSE(changes_to(options, pools_made_by(options_for("v5p-16", 1), {0})).empty());
}

TEST(ComparePools, RefusesPoolsInAnotherZone) {
  const Options options = options_for("v5p-8", 1);
  auto pools = pools_made_by(options, {0});
  pools[0].zones = {"us-east5-b"};
  EXPECT_THAT(test::error_of([&] { changes_to(options, pools); }),
              HasSubstr("is in us-east5-b, not in us-east5-a"));
}

}  // namespace
}  // namespace xpk::cluster
