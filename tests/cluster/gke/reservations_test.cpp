#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

constexpr auto block = "r/reservationBlocks/b";

std::string sub_block(const std::string& name) {
  return std::string(block) + "/reservationSubBlocks/" + name;
}

struct Reservations : testing::Test {
  Stock stock;
  PoolChanges pools;
  std::string type = "v5p-32";  // Four VMs.
  bool joins_cubes = false;

  gcloud::Reservation& reserve(const std::string& path, std::int64_t free_vms) {
    const std::string machine_type = hardware::find_device(type).value().machine_type;
    return stock.reservations[access::ReservationPath::parse(path).value()] = {
               .is_dense = true, .machine_type = machine_type, .free_vms = free_vms};
  }

  void part(const std::string& path, std::int64_t free_vms, const char* health = "HEALTHY") {
    stock.parts[access::ReservationPath::parse(path).value()] = {
        .name = "", .free_vms = free_vms, .health = health};
  }

  Spec spec_for(const std::string& list, int added) {
    Options options =
        options_for(type, added + static_cast<int>(pools.kept.size()), {.reservation = list});
    options.super_slicing = joins_cubes;
    pools.added.resize(added);
    return spec_of(options);
  }

  Strings assign(const std::string& list, int added) {
    return assign_reservations(spec_for(list, added), test_place(), stock, pools);
  }
  std::string refusal(const std::string& list, int added) {
    return test::error_of([&] { assign(list, added); });
  }
};

TEST_F(Reservations, AreFilledInOrderWithWholeSlices) {
  reserve("a", 11);
  reserve("projects/other/reservations/b", 8);
  EXPECT_THAT(assign("projects/acme/reservations/a,a,projects/other/reservations/b", 3),
              ElementsAre("a", "a", "projects/other/reservations/b"));
  EXPECT_THAT(refusal("a,projects/other/reservations/b", 5),
              AllOf(HasSubstr("room for 4 of the 5 slices"), HasSubstr("--num-slices=4")));
}

TEST_F(Reservations, AnAggregateOneCountsTheChipsOfTheFamily) {
  reserve("r", 0) =
      gcloud::Reservation::parse(Json::parse(R"({"status": "READY", "aggregateReservation": {
      "reservedResources": [{"accelerator": {"acceleratorType": "/projects/1/zones/us-east5-a/acceleratorTypes/ct5p", "acceleratorCount": 64}},
                            {"accelerator": {"acceleratorType": "projects/1/zones/us-east5-a/acceleratorTypes/ct6e", "acceleratorCount": 999}}],
      "inUseResources": [{"accelerator": {"acceleratorType": "projects/1/zones/us-east5-a/acceleratorTypes/ct5p", "acceleratorCount": 20}}]}})"));
  EXPECT_THAT(assign("r", 2), ElementsAre("r", "r"));
  EXPECT_THAT(refusal("r", 3), HasSubstr("room for 2"));
}

TEST_F(Reservations, EachFaultIsNamedAndAllAtOnce) {
  reserve("wrong", 9).machine_type = "ct6e-standard-4t";
  reserve("young", 9).status = "CREATING";
  reserve("r", 9);
  EXPECT_THAT(
      refusal(std::string("absent,wrong,young,") + block, 1),
      AllOf(HasSubstr("absent does not exist in us-east5-a"),
            HasSubstr("is for ct6e-standard-4t, not for ct5p-hightpu-4t"),
            HasSubstr("young is CREATING"), HasSubstr("reservationBlocks/b does not exist")));
}

TEST_F(Reservations, ABlockCountsOnlyItsOwnVmsAndThoseOnlyOnce) {
  reserve("r", 8);
  part(block, 4);
  EXPECT_THAT(refusal(block, 2), HasSubstr("room for 1"));
  EXPECT_THAT(assign(std::string(block) + ",r", 2), ElementsAre(block, "r"));
  EXPECT_THAT(refusal(std::string(block) + ",r", 3), HasSubstr("room for 2"));
}

TEST_F(Reservations, AFullEntryIsAMistakeUnlessTheClusterFilledIt) {
  reserve("a", 3);
  reserve("b", 4);
  EXPECT_THAT(refusal("a,b", 1),
              HasSubstr("a has no room for 1 slice of v5p-32\nThat takes 4 VMs, and 3 are free."));
  pools.kept = {{.name = "demo-np-0", .reservation = "a"}};
  EXPECT_THAT(assign("a,b", 1), ElementsAre("b"));
}

TEST_F(Reservations, WhatDeletedPoolsGiveBackIsFree) {
  reserve("r", 0);
  pools.removed = {{.pool = {.name = "demo-np-0",
                             .zones = {"us-east5-a"},
                             .nodes_per_zone = 8,
                             .reservation = "r"},
                    .reason = ""}};
  EXPECT_THAT(assign("r", 2), ElementsAre("r", "r"));
  pools.removed[0].pool.status = "ERROR";
  EXPECT_THAT(refusal("r", 1), HasSubstr("no room"));
}

TEST_F(Reservations, EachCubeGoesToAHealthySubBlockWithRoom) {
  type = "tpu7x-128";
  joins_cubes = true;
  reserve("r", 63);
  part(block, 63);
  part(sub_block("s0"), 16, "DEGRADED");
  part(sub_block("s1"), 16);
  part(sub_block("s2"), 15);
  part(sub_block("s3"), 16);
  EXPECT_THAT(assign("r", 2), ElementsAre(sub_block("s1"), sub_block("s3")));
  EXPECT_THAT(refusal(block, 3), HasSubstr("room for 2"));
  EXPECT_THAT(refusal(sub_block("s0"), 1), HasSubstr("s0 is DEGRADED"));
  reserve("r", 63).is_dense = false;
  EXPECT_THAT(refusal("r", 0), HasSubstr("is not dense"));
}

TEST_F(Reservations, UncheckedTheyMustBeOneOrOneForEachPool) {
  const auto unchecked = [&](const std::string& list, int added) {
    Spec spec = spec_for(list, added);
    spec.checks_reservations = false;
    return assign_reservations(spec, test_place(), std::nullopt, pools);
  };
  EXPECT_THAT(unchecked("a", 2), ElementsAre("a", "a"));
  EXPECT_THAT(unchecked("a,b", 2), ElementsAre("a", "b"));
  EXPECT_THAT(test::error_of([&] { unchecked("a,b", 3); }),
              HasSubstr("cannot tell how to share 3 new node pools"));
  pools.kept = {{.name = "demo-np-0", .reservation = "a"}};
  EXPECT_THAT(unchecked("a,b", 1), ElementsAre("b"));
}

TEST_F(Reservations, APoolGrowsOnlyIntoFreeVms) {
  reserve("r", 2);
  pools.resized = {
      {.name = "demo-np-0", .zones = {"us-east5-a"}, .nodes_per_zone = 1, .reservation = "r"}};
  EXPECT_THAT(refusal("r", 0), HasSubstr("r has no room for 3 VMs more in node pool demo-np-0"));
  reserve("r", 7);
  EXPECT_THAT(assign("r", 1), ElementsAre("r"));
  EXPECT_THAT(refusal("r", 2), HasSubstr("room for 1"));
}

}  // namespace
}  // namespace xpk::cluster
