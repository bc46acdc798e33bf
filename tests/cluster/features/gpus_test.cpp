#include "xpk/cluster/features/gpus.hpp"

#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

Strings gpu_pool_flags(const Options& options) {
  return test::argv_of(World::bare(options).plan(options), "Create node pool demo-np-0");
}

Strings starting_with(Strings words, std::string_view prefix) {
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(prefix); });
  return words;
}

TEST(GpuPools, OfEveryTypeAreOnePoolWithTheDriver) {
  for (const hardware::GpuFamily& family : hardware::GpuFamily::all()) {
    for (const hardware::Device& device : hardware::devices_of(family.name)) {
      const Options options = gpu_options(device.name, 3, {.reservation = "block"});
      const plan::Plan plan = World::bare(options).plan(options);
      EXPECT_THAT(starting_with(test::titles(plan), "Create node pool"), testing::SizeIs(1));
      EXPECT_THAT(test::argv_of(plan, "Create node pool demo-np-0"),
                  AllOf(Contains("--num-nodes=3"), Not(Contains(StartsWith("--node-version"))),
                        Contains("--accelerator=type=" + device.accelerator +
                                 ",count=" + std::to_string(device.chips_per_vm) +
                                 ",gpu-driver-version=latest")));
      EXPECT_EQ(at(stored(plan, "ConfigMap", "demo-resources-configmap"), "/data"),
                Json({{device.device_type, "3"}}));
    }
  }
}

TEST(GpuPools, AreAttachedToTheSubnetsThatTheirPairsName) {
  for (const auto& [type, count] : {std::pair("h100-80gb-8", 4), std::pair("h100-mega-80gb-8", 8),
                                    std::pair("h200-141gb-8", 9), std::pair("b200-8", 9)}) {
    const Options options = gpu_options(type, 2);
    const plan::Plan plan = World::bare(options).plan(options);
    Strings expected;
    for (const Json& object : plan::stored_objects(plan)) {
      if (object["kind"] != "GKENetworkParamSet") continue;
      const std::string subnet = text_at(object, "/spec/vpcSubnet");
      expected.push_back("--additional-node-network=network=" + text_at(object, "/spec/vpc") +
                         ",subnetwork=" + subnet);
      EXPECT_TRUE(test::follows(plan, "Create node pool demo-np-0", "Create subnet " + subnet));
      EXPECT_EQ(at(object, "/spec/deviceMode") == "RDMA", contains(subnet, "rdma"));
    }
    const Strings flags = test::argv_of(plan, "Create node pool demo-np-0");
    EXPECT_THAT(expected, testing::SizeIs(count));
    EXPECT_EQ(starting_with(flags, "--additional-node-network"), expected);
    EXPECT_THAT(starting_with(flags, "--accelerator-network-profile"), IsEmpty());
  }
}

TEST(GpuPools, GetNoNetworksOfXpksIfTheUserNamesOthers) {
  Options options = gpu_options("h100-80gb-8", 2);
  options.pool_arguments = "--additional-node-network=network=mine,subnetwork=mine";
  EXPECT_THAT(starting_with(gpu_pool_flags(options), "--additional"), testing::SizeIs(1));
  EXPECT_THAT(test::titles(World::bare(options).plan(options)),
              Not(Contains(HasSubstr("network"))));
}

TEST(GpuPools, GrowWithoutAQuestionAndShrinkOnlyAfterOne) {
  World world = World::after(gpu_options("l4-1", 4));
  world.contents.tenants["demo-np-0"] = {"train"};
  const plan::Plan growth = world.plan(gpu_options("l4-1", 6));
  EXPECT_THAT(growth.losses(), IsEmpty());
  EXPECT_THAT(test::titles(growth), Not(Contains(StartsWith("Delete node pool"))));
  EXPECT_TRUE(
      test::follows(growth, "Record 6 nodes of l4-1", "Resize node pool demo-np-0 to 6 VMs"));

  const plan::Plan shrinking = world.plan(gpu_options("l4-1", 1));
  EXPECT_THAT(shrinking.losses(), ElementsAre(HasSubstr("shrinks to 1 VM. Running on it: train")));
  EXPECT_TRUE(
      test::follows(shrinking, "Resize node pool demo-np-0 to 1 VM", "Record 1 node of l4-1"));
  EXPECT_TRUE(world.plan(gpu_options("l4-1", 4)).empty());
}

TEST(GpuPools, WithFlexStartAreQueuedAndGateAdmission) {
  const Options options = gpu_options("h200-141gb-8", 4, {.flex = true});
  const plan::Plan plan = World::bare(options).plan(options);
  EXPECT_THAT(gpu_pool_flags(options),
              AllOf(IsSupersetOf({"--flex-start", "--enable-queued-provisioning", "--num-nodes=0"}),
                    Not(Contains("--placement-type=COMPACT"))));
  EXPECT_THAT(stored(plan, "ClusterQueue", "cluster-queue").dump(), HasSubstr("dws-prov"));
  EXPECT_EQ(at(stored(plan, "AdmissionCheck", "dws-prov"), "/spec/parameters/name"), "dws-config");
}

TEST(GpuInstallers, ArePinnedAndOnlyForTheFamiliesThatNeedThem) {
  for (const auto& [type, count] :
       {std::pair("l4-1", 0), std::pair("a100-40gb-8", 0), std::pair("h100-80gb-8", 2),
        std::pair("h100-mega-80gb-8", 2), std::pair("b200-8", 1), std::pair("gb200-4", 1)}) {
    const Options options = gpu_options(type, 2, {.reservation = "block"});
    const plan::Plan plan = World::bare(options).plan(options);
    Strings commands;
    for (const plan::Step& step : plan.steps()) {
      const std::string command = step.first_run() ? join(step.first_run()->argv, " ") : "";
      if (contains(command, "container-engine-accelerators")) commands.push_back(command);
    }
    EXPECT_THAT(commands, testing::SizeIs(count)) << type;
    EXPECT_THAT(commands, testing::Each(testing::ContainsRegex("accelerators/[0-9a-f]{40}/")));
  }
}

TEST(GpuQueues, PlaceByTopologyOnlyWhereTheNodesHaveItsLabels) {
  const auto is_aware = [](const Options& options) {
    return !stored(World::bare(options).plan(options), "Topology", "gke-default").is_null();
  };
  EXPECT_TRUE(is_aware(gpu_options("b200-8", 2)));
  EXPECT_TRUE(is_aware(gpu_options("h100-80gb-8", 2, {.flex = true})));
  EXPECT_TRUE(is_aware(gpu_options("h100-mega-80gb-8", 2, {.reservation = "r"})));
  EXPECT_FALSE(is_aware(gpu_options("h100-mega-80gb-8", 2, {.on_demand = true})));
  EXPECT_FALSE(is_aware(gpu_options("l4-1", 2, {.flex = true})));
}

TEST(GpuSpecs, WarnOfFlagsThatAreForTpus) {
  Options options = options_for("l4-1", 4);
  options.tpu_pool_arguments = "--disk-size=10";
  Problems problems;
  const Spec spec = make_spec(problems, "demo", options, {});
  EXPECT_THAT(problems.notes(),
              testing::UnorderedElementsAre(HasSubstr("--num-nodes=4"),
                                            HasSubstr("as --custom-nodepool-arguments")));
  EXPECT_EQ(spec.vms(), 2);
}

TEST(GpuPairs, ThatNameOtherSubnetsAreMadeAnewOnlyWithAPool) {
  const Options options = gpu_options("h100-80gb-8", 2);
  World world = World::after(options);
  Json& pair = *std::ranges::find(world.contents.objects, "GKENetworkParamSet",
                                  [](const Json& object) { return text_at(object, "/kind"); });
  pair["spec"]["vpcSubnet"] = "another";
  const std::string name = kube::name_of(pair);
  EXPECT_THAT(test::titles(world.plan(options)), Not(Contains(StartsWith("Delete"))));

  world.cluster().pools.pop_back();
  const plan::Plan plan = world.plan(options);
  const std::string removal =
      "Delete the gkenetworkparamsets " + name + ", which name other subnets";
  EXPECT_TRUE(
      test::follows(plan, removal, "Delete the networks " + name + ", which name other subnets"));
  EXPECT_TRUE(test::follows(plan, "Let pods use the GPU networks", removal));
  EXPECT_THAT(test::objects_of(plan, "Let pods use the GPU networks"), testing::SizeIs(2));
}

TEST(GpuPools, WithoutTheNetworksOfTheirFamilyStayAndGetANote) {
  const Options options = gpu_options("h100-80gb-8", 2);
  World world = World::after(options);
  world.cluster().pools.back().extra_subnets.clear();
  const plan::Plan plan = world.plan(options);
  EXPECT_THAT(plan.losses(), IsEmpty());
  EXPECT_THAT(plan.notes(), Contains(HasSubstr("demo-np-0 is not attached to")));
}

TEST(GpuPools, TakeThePlacementPolicyOfTheirReservation) {
  const Options options = gpu_options("h100-mega-80gb-8", 2, {.reservation = "r"});
  Cloud cloud = World::bare(options).cloud;
  const auto placement = [&] {
    return starting_with(site_flags(spec_of(options), cloud, "r"), "--placement");
  };
  EXPECT_THAT(placement(), ElementsAre("--placement-type=COMPACT"));
  cloud.stock.emplace().reservations[access::ReservationPath::parse("r").value()].policy = "near";
  EXPECT_THAT(placement(), ElementsAre("--placement-policy=near"));
}

TEST(GpuQueues, ThatPlaceByTopologyRefuseNodesWithoutItsLabels) {
  const World world = World::after(gpu_options("h100-80gb-8", 2, {.flex = true}));
  EXPECT_THAT(test::error_of([&] { world.plan(gpu_options("h100-80gb-8", 2)); }),
              HasSubstr("labels that the new nodes would lack"));
}

}  // namespace
}  // namespace xpk::cluster
