#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cluster/shared_world.hpp"
#include "xpk/base/data.hpp"
#include "xpk/base/version.hpp"
#include "xpk/cluster/as_spec.hpp"
#include "xpk/cluster/slices.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

using AddedPool = SharedWorld;

TEST_F(AddedPool, IsRecordedBeforeItsNodesWhichAreLabelledAndTainted) {
  Options options = added(options_for("v6e-16", 2));
  options.pool_arguments = "--node-labels=a=b --node-taints=c=d:NoSchedule";
  const plan::Plan plan = world.plan(options);
  EXPECT_THAT(
      test::argv_of(plan, "Create node pool v6e-16-spot-np-1"),
      AllOf(Contains(testing::MatchesRegex("--node-labels=.*xpk.google.com/pool=v6e-16-spot,a=b")),
            Contains("--node-taints=xpk.google.com/pool=v6e-16-spot:NoSchedule,c=d:NoSchedule")));
  EXPECT_TRUE(test::follows(plan, "Create node pool v6e-16-spot-np-0",
                            "Record 0 slices of v6e-16 as pool v6e-16-spot"));
  EXPECT_TRUE(
      test::follows(plan, "Set up the queue for 32 chips", "Create node pool v6e-16-spot-np-1"));
  EXPECT_THAT(plan.losses(), IsEmpty());
  EXPECT_TRUE(stored(plan, "ConfigMap", "demo-resources-configmap").is_null());
}

TEST_F(AddedPool, ACommandThatIsRepeatedChangesNothing) {
  const std::vector<Options> all = {options_for("v5p-16", 4), added(options_for("v6e-16", 2)),
                                    added(options_for("v5p-16", 1, {.on_demand = true})),
                                    added(options_for("n2-standard-32-2", 1)),
                                    added(gpu_options("l4-1", 3, {.flex = true}))};
  for (const Options& options : all) create(options);
  for (const Options& options : all)
    EXPECT_THAT(test::titles(world.plan(options)), IsEmpty()) << options.device.device_type;
  EXPECT_THAT(quotas(), testing::UnorderedElementsAre("default v5p-16 32", "default v6e-16-spot 32",
                                                      "default v5p-16-on-demand 8",
                                                      "default n2-standard-32-2-spot 64",
                                                      "default l4-1-flex 3"));
}

TEST_F(AddedPool, OutlivesAChangeOfTheClustersOwnHardware) {
  create(added(options_for("v6e-16", 2)));
  create(options_for("v4-8", 1));
  EXPECT_THAT(quotas(), ElementsAre("default v4-8 4", "default v6e-16-spot 32"));
  EXPECT_EQ(world.cluster().pools.size(), 3U);
}

TEST_F(AddedPool, ComesBackToAQueueThatAnotherToolHasRewritten) {
  const Json plain = world.contents.find(kube::object("", "ClusterQueue", "cluster-queue"));
  create(added(options_for("v6e-16", 2)));
  world.put(plain);
  create(options_for("v5p-16", 4));
  EXPECT_THAT(quotas(), ElementsAre("default v5p-16 32", "default v6e-16-spot 32"));
}

TEST_F(AddedPool, AnAdmissionCheckHoldsOnlyForItsOwnFlavor) {
  world = World::after(gpu_options("l4-1", 2, {.flex = true}));
  create(added(gpu_options("a100-40gb-1", 2, {.flex = true})));
  create(added(options_for("v6e-16", 1)));
  EXPECT_EQ(
      at(spec_at("ClusterQueue", "cluster-queue"), "/admissionChecksStrategy/admissionChecks"),
      R"([{"name": "dws-prov", "onFlavors": ["1xl4-1"]},
{"name": "a100-40gb-1-flex-dws-prov", "onFlavors": ["a100-40gb-1-flex"]}])"_json);
  create(removal("a100-40gb-1"));
  EXPECT_THAT(spec_at("ClusterQueue", "cluster-queue").dump(), Not(HasSubstr("a100")));
}

TEST_F(AddedPool, CpusShareAGroupWithTheHeadsOfPathwaysInEitherOrder) {
  Options pathways = options_for("v5p-16", 4);
  pathways.features.pathways = true;
  const Options cpus = added(options_for("n2-standard-32-1", 1));
  const World start = world;
  for (const auto& [first, second] : {std::pair(pathways, cpus), std::pair(cpus, pathways)}) {
    world = start;
    create(first);
    create(second);
    const Json groups = at(spec_at("ClusterQueue", "cluster-queue"), "/resourceGroups");
    ASSERT_EQ(groups.size(), 2U);
    EXPECT_EQ(groups[1]["coveredResources"], Json::array({"cpu", "memory"}));
    EXPECT_EQ(groups[1]["flavors"].size(), 2U);
  }
}

TEST_F(AddedPool, ItsRemovalNamesItsWorkAndForgetsItLast) {
  create(added(options_for("v6e-16", 1)));
  world.contents.tenants["v6e-16-spot-np-0"] = {"vision/train"};
  world.contents.claims = {{.name = "vision/next", .permits = {"v6e-16-spot"}}, {.name = "other"}};
  const plan::Plan plan = world.plan(removal("v6e-16-spot"));
  EXPECT_THAT(plan.losses(), ElementsAre(HasSubstr("Running on it: vision/train"),
                                         testing::EndsWith("no longer run there: vision/next.")));
  EXPECT_TRUE(test::follows(plan, "Forget pool v6e-16-spot", "Delete node pool v6e-16-spot-np-0"));
  create(removal("v6e-16-spot"));
  EXPECT_THAT(records().added, IsEmpty());
  EXPECT_THAT(quotas(), ElementsAre("default v5p-16 32"));
  EXPECT_EQ(world.cluster().pools.size(), 4U);
}

TEST_F(AddedPool, IsRefusedWhereTwoPoolsCouldNotBeToldApart) {
  const auto refusal = [&](const Options& options) {
    return test::error_of([&] { world.plan(options); });
  };
  EXPECT_THAT(refusal(added(options_for("v5p-16", 1))),
              HasSubstr("type cluster create with its type"));
  Options on_demand = added(options_for("v6e-8", 1));
  on_demand.autoprovisioning = true;
  EXPECT_THAT(refusal(on_demand), HasSubstr("auto-provisioned"));
  create(added(gpu_options("h100-80gb-8", 1)));
  EXPECT_THAT(refusal(added(gpu_options("h100-mega-80gb-8", 1))), HasSubstr("GPU networks"));
  EXPECT_THAT(refusal(gpu_options("h100-80gb-8", 1)), HasSubstr("type pool add with its type"));
  world.put(controller(access::kueue_controller, ":v0.19.0"));
  EXPECT_THAT(refusal(added(options_for("v5p-16", 1, {.on_demand = true}))),
              HasSubstr("cannot tell the two apart"));
}

TEST_F(AddedPool, ARecordOfALaterFormatStopsTheCommand) {
  Json later = access::Records::all_identities("demo").back();
  later["data"]["v6e-16-spot"] = R"({"format": 2})";
  world.put(later);
  EXPECT_THAT(test::error_of([&] { world.plan(options_for("v5p-16", 4)); }),
              HasSubstr("cannot read the record of pool v6e-16-spot"));
}

TEST_F(AddedPool, ASliceIsBrokenByOneNodeThatIsCordonedNotReadyOrGone) {
  create(added(options_for("v5p-16", 1, {.on_demand = true})));
  const auto node = [](const std::string& pool) {
    return Node{.name = pool + "-n", .pool = pool, .machine_type = "ct5p-hightpu-4t"};
  };
  std::vector<Node> nodes = {node("demo-np-10"), node("demo-np-10"),  node("demo-np-2"),
                             node("demo-np-2"),  node("demo-np-3"),   node("other"),
                             node("other"),      node("default-pool")};
  nodes[2].is_cordoned = true;
  nodes[5].added_pool = nodes[6].added_pool = "v5p-16-on-demand";
  nodes[6].is_ready = false;
  const std::vector<access::Pool> pools = records().pools();
  Strings seen;
  for (const Slice& slice : slices_of(pools, nodes))
    seen.push_back(slice.pool + " " + slice.name + (slice.is_broken() ? " broken" : ""));
  EXPECT_THAT(seen, ElementsAre("v5p-16 demo-np-2 broken", "v5p-16 demo-np-3 broken",
                                "v5p-16 demo-np-10", "v5p-16-on-demand other broken"));
  EXPECT_EQ(absent_slices(pools.front(), slices_of(pools, nodes)), 1);
}

TEST_F(AddedPool, ALiveClusterIsWrittenAsTheSpecThatMadeIt) {
  create(added(gpu_options("l4-1", 3, {.flex = true})));
  set({.name = "vision",
       .quotas = {"v5p-16=8"},
       .borrow = "16",
       .members = {"user:a@example.com"}});
  link.gke = world.cluster().ref;
  Json spec;
  for (const auto& [key, value] :
       as_spec({.link = link, .gke = world.cluster(), .contents = world.contents}))
    spec[key] = value;
  EXPECT_EQ(spec,
            R"({"xpk": "cluster create", "cluster": "demo", "project": "acme", "zone": "us-east5-a",
"tpu-type": "v5p-16", "num-slices": 4, "spot": true,
"pools": [{"device-type": "l4-1", "num-nodes": 3, "flex": true}],
"teams": {"vision": {"quota": {"v5p-16": 8}, "borrow": 16, "max-time": "none",
                     "member": ["user:a@example.com"]}}})"_json);

  world.cluster().pools = {{.name = "theirs", .zones = {"us-east5-a"}}};
  EXPECT_EQ(
      as_spec({.link = link, .gke = world.cluster(), .contents = world.contents}).front().second,
      "cluster adapt");
}

TEST_F(AddedPool, ThePinnedKueueTellsPoolsOfOneTypeApart) {
  const Json pin = data::json("pins.yaml").at("kueue");
  EXPECT_TRUE(is_older(text_at(pin, "/version"), text_at(pin, "/mixes_alike_pools_from")));
}

TEST_F(AddedPool, WhatGkeHasProvisionedGoesTooOnceItMayMakeNoMore) {
  Options options = added(gpu_options("l4-1", 2));
  options.autoprovisioning = true;
  create(options);
  world.cluster().autoprovisioning["nvidia-l4"] = {0, 2};
  world.cluster().pools.push_back(
      {.name = "nap-ours",
       .is_autoprovisioned = true,
       .settings = {{"--node-labels", "xpk.google.com/pool=l4-1-spot"}}});
  world.cluster().pools.push_back({.name = "nap-theirs", .is_autoprovisioned = true});
  const plan::Plan plan = world.plan(removal("l4-1"));
  EXPECT_TRUE(
      test::follows(plan, "Delete node pool nap-ours", "Stop GKE from provisioning nvidia-l4"));
  EXPECT_THAT(test::titles(plan), Not(Contains(HasSubstr("nap-theirs"))));
}

}  // namespace
}  // namespace xpk::cluster
