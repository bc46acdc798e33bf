#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

/// Each resource of the queue with its quota, as "FLAVOR RESOURCE QUOTA".
Strings quotas_in(const plan::Plan& plan) {
  Strings quotas;
  const Json queue = stored(plan, "ClusterQueue", "cluster-queue");
  for (const Json& group : at(queue, "/spec/resourceGroups")) {
    for (const Json& resource : at(group, "/flavors/0/resources")) {
      quotas.push_back(text_at(group, "/flavors/0/name") + " " + text_at(resource, "/name") + " " +
                       resource["nominalQuota"].dump());
    }
  }
  return quotas;
}

TEST(Records, AreLoweredBeforeAPoolGoesAndRaisedOnlyAfterTheNewOnesHaveCome) {
  const plan::Plan plan =
      World::after(options_for("v5p-16", 2)).plan(options_for("v5p-16", 2, {.on_demand = true}));
  const Strings order = {"Record 0 slices of v5p-16",  "Set up the queue for 0 chips",
                         "Delete node pool demo-np-1", "Create node pool demo-np-0",
                         "Record 2 slices of v5p-16",  "Set up the queue for 16 chips"};
  for (std::size_t index = 1; index < order.size(); ++index)
    EXPECT_TRUE(test::follows(plan, order[index], order[index - 1]));
  EXPECT_TRUE(test::follows(plan, "Record 2 slices of v5p-16", "Create node pool demo-np-1"));
}

TEST(Records, ComeAfterEveryOneOfManyPools) {
  const Options options = options_for("v5p-8", 64);
  const plan::Plan plan = World::bare(options).plan(options);
  for (int index = 0; index < 64; ++index) {
    EXPECT_TRUE(test::follows(plan, "Record 64 slices of v5p-8",
                              "Create node pool demo-np-" + std::to_string(index)));
  }
}

TEST(Records, KeepWhatOthersWroteInTheMetadata) {
  World world = World::after(options_for("v5p-8", 1, {.reservation = "r"}));
  Json metadata = world.contents.find(access::Records::identities("demo").back());
  metadata["data"]["tensorboard_name"] = "board";
  world.put(metadata);
  const Json data =
      stored(world.plan(options_for("v5p-8", 1)), "ConfigMap", "demo-metadata-configmap")["data"];
  EXPECT_EQ(data["tensorboard_name"], "board");
  EXPECT_EQ(data["capacity_type"], "SPOT");
  EXPECT_EQ(data.at("reservation_id"), nullptr);
}

TEST(Deletions, NameTheWorkloadsAndAskUnlessThePoolIsInErrorAndEmpty) {
  const Options options = options_for("v5p-16", 2);
  World world = World::after(options);
  world.contents.tenants["demo-np-1"] = {"train", "team/eval"};
  EXPECT_THAT(world.plan(options_for("v5p-16", 1)).losses(),
              ElementsAre("Node pool demo-np-1 (2 VMs) is deleted, because the cluster shrinks to "
                          "1 slice. Running on it: team/eval, train."));
  world.cluster().pools[0].status = "ERROR";
  EXPECT_THAT(test::titles(world.plan(options)),
              IsSupersetOf(
                  {"Delete node pool demo-np-0, which is in ERROR", "Create node pool demo-np-0"}));
  EXPECT_THAT(world.plan(options).losses(), IsEmpty());
  world.cluster().pools[1].status = "ERROR";
  EXPECT_THAT(world.plan(options).losses(),
              ElementsAre(HasSubstr("because it is in ERROR. Running on it")));
}

TEST(Deletions, OfNodesByAResizeAreAskedAboutToo) {
  const World world = World::after(options_for("n2-standard-32-4", 1));
  EXPECT_THAT(world.plan(options_for("n2-standard-32-8", 1)).losses(), IsEmpty());
  EXPECT_THAT(world.plan(options_for("n2-standard-32-2", 1)).losses(),
              ElementsAre(HasSubstr("(4 VMs) shrinks to 2 VMs")));
}

TEST(Queue, KeepsTheUsersLimitsUpToWhatAllVmsHave) {
  Options options = options_for("v6e-64", 1);
  options.cpu_limit = "2000";
  options.memory_limit = "100Ti";
  World world = World::bare(options);
  EXPECT_THAT(
      quotas_in(world.plan(options)),
      ElementsAre("1xv6e-64 google.com/tpu 64", "1xv6e-64 cpu 2000", R"(1xv6e-64 memory "100Ti")"));
  world.cloud.machine = {.cpus = 180, .memory_mib = 1000};
  EXPECT_THAT(quotas_in(world.plan(options)),
              IsSupersetOf({"1xv6e-64 cpu 2000", R"(1xv6e-64 memory "16000Mi")"}));
  EXPECT_THAT(world.plan(options).notes(),
              ElementsAre(HasSubstr("--memory-limit is lowered to 16000Mi")));
  options.cpu_limit = "3000";
  EXPECT_THAT(quotas_in(world.plan(options)), Contains("1xv6e-64 cpu 2880"));
}

TEST(Queue, KeepsALimitThatIsLeftOut) {
  Options options = options_for("v5p-8", 1);
  options.cpu_limit = "100";
  EXPECT_TRUE(World::after(options).plan(options_for("v5p-8", 1)).empty());
}

TEST(Queue, ListsTheCpusOfACpuTypeOnce) {
  Options options = options_for("n2-standard-32-4", 1);
  options.cpu_limit = "100";
  EXPECT_THAT(quotas_in(World::bare(options).plan(options)),
              ElementsAre("1xn2-standard-32-4 cpu 100"));
}

TEST(Queue, KeepsPathwaysQuotaForAsLongAsItsPoolExists) {
  World world = World::after(options_for("v5p-8", 1));
  world.cluster().pools.push_back({.name = "cpu-np"});
  Options options = options_for("v5p-8", 2);
  EXPECT_THAT(
      quotas_in(world.plan(options)),
      ElementsAre("1xv5p-8 google.com/tpu 8", "cpu-user cpu 480", R"(cpu-user memory "2000G")"));
  options.memory_limit = "1Ti";
  EXPECT_THAT(test::error_of([&] { world.plan(options); }), HasSubstr("only once"));
}

Claim holding(const char* name, const char* flavor, int chips) {
  return {name, {{flavor, "google.com/tpu", chips * 1000.0}}, "cluster-queue"};
}

TEST(Queue, KeepsItsFlavorsNameThroughEveryResize) {
  Options cubes = options_for("tpu7x-128", 1, {.reservation = "r"});
  cubes.super_slicing = true;
  for (Options options : {options_for("v5p-16", 1), options_for("n2-standard-32-2", 1), cubes}) {
    const World world = World::after(options);
    options.num_slices = "3";
    EXPECT_THAT(quotas_in(world.plan(options)), ElementsAre(testing::StartsWith("1x")));
    EXPECT_THAT(test::titles(world.plan(options)), Not(Contains(HasSubstr("flavor"))));
  }
}

TEST(Queue, KeepsItWhenCpuPoolsGrowInPlace) {
  const World world = World::after(options_for("n2-standard-32-1", 1));
  EXPECT_THAT(quotas_in(world.plan(options_for("n2-standard-32-2", 1))),
              ElementsAre("1xn2-standard-32-1 cpu 60"));
}

TEST(Queue, GoesBackToTheFlavorThatAllItsWorkIsChargedTo) {
  World world = World::after(options_for("v5p-8", 3));
  world.put(kube::object("kueue.x-k8s.io/v1beta2", "ResourceFlavor", "2xv5p-8"));
  world.contents.claims = {holding("old", "2xv5p-8", 8)};
  EXPECT_THAT(quotas_in(world.plan(options_for("v5p-8", 3))),
              ElementsAre("2xv5p-8 google.com/tpu 12"));
  world.contents.claims.push_back(holding("new", "3xv5p-8", 4));
  EXPECT_THAT(world.plan(options_for("v5p-8", 3)).notes(),
              ElementsAre(AllOf(HasSubstr("old flavor 2xv5p-8"), HasSubstr(": old."))));
}

TEST(Queue, FallsBelowWhatIsAdmittedOnlyAfterAQuestion) {
  World world = World::after(options_for("v5p-16", 3));
  world.contents.claims = {holding("small", "3xv5p-16", 8), {.name = "waits"}};
  EXPECT_THAT(world.plan(options_for("v5p-16", 2)).losses(), Not(Contains(HasSubstr("quota"))));
  world.contents.claims.push_back(holding("large", "3xv5p-16", 16));
  EXPECT_THAT(world.plan(options_for("v5p-16", 2)).losses(),
              Contains(HasSubstr(
                  "falls to 16 chips, and admitted workloads hold 24: small (8), large (16).")));
}

TEST(Queue, HasOnlyTheCpusThatPodsCanAskFor) {
  const Options options = options_for("n2-standard-4-1", 4);
  EXPECT_THAT(quotas_in(World::bare(options).plan(options)),
              ElementsAre("4xn2-standard-4-1 cpu 12"));
}

TEST(Queue, LosesAnOldFlavorOnlyWhenNothingUsesIt) {
  World world = World::after(options_for("v5p-8", 1));
  world.put(kube::object("kueue.x-k8s.io/v1beta2", "ResourceFlavor", "4x-theirs"));
  const Options changed = options_for("v5p-16", 1);
  EXPECT_TRUE(test::follows(world.plan(changed), "Delete the unused flavor 1xv5p-8",
                            "Set up the queue for 8 chips"));

  world.contents.claims = {holding("train", "1xv5p-8", 4)};
  EXPECT_THAT(test::titles(world.plan(changed)), Not(Contains(HasSubstr("flavor"))));
  EXPECT_THAT(world.plan(changed).notes(),
              ElementsAre(HasSubstr("type pool add"),
                          AllOf(HasSubstr("old flavor 1xv5p-8"), HasSubstr("train"))));

  world.contents.claims.clear();
  Json other = world.contents.all("ClusterQueue").front();
  other["metadata"]["name"] = "theirs";
  world.put(other);
  EXPECT_THAT(test::titles(world.plan(changed)), Not(Contains(HasSubstr("flavor"))));
}

TEST(Queue, IsWrittenInTheVersionThatTheClusterServes) {
  Options options = options_for("tpu7x-128", 1, {.reservation = "r"});
  options.super_slicing = true;
  World world = World::bare(options);
  EXPECT_EQ(
      stored(world.plan(options), "ClusterQueue",
             "cluster-queue")["spec"]["admissionChecksStrategy"]["admissionChecks"][0]["name"],
      "ss-kueue-operator");
  world.put(controller(access::kueue_controller, ":theirs"));
  world.contents.kueue = {.version = "kueue.x-k8s.io/v1beta1",
                          .topology_version = "kueue.x-k8s.io/v1alpha1"};
  const Json queue = stored(world.plan(options), "ClusterQueue", "cluster-queue");
  EXPECT_EQ(queue["apiVersion"], "kueue.x-k8s.io/v1beta1");
  EXPECT_EQ(queue["spec"]["admissionChecks"], Json::array({"ss-kueue-operator"}));
  EXPECT_EQ(stored(world.plan(options), "Topology", "super-slice-topology")["apiVersion"],
            "kueue.x-k8s.io/v1alpha1");
}

TEST(Slicing, CanBeRepeatedAndGrownButNotDroppedOrReshaped) {
  const auto sliced = [](const char* type, int slices) {
    Options options = options_for(type, slices, {.reservation = "r"});
    options.sub_slicing = true;
    return options;
  };
  const World world = World::after(sliced("v6e-64", 1));
  EXPECT_THAT(test::titles(world.plan(sliced("v6e-64", 1))), IsEmpty());
  EXPECT_THAT(quotas_in(world.plan(sliced("v6e-64", 2))),
              ElementsAre("1xv6e-64 google.com/tpu 128"));
  for (const Options& options :
       {options_for("v6e-64", 1, {.reservation = "r"}), sliced("v6e-256", 1)}) {
    EXPECT_THAT(test::error_of([&] { world.plan(options); }),
                HasSubstr("was set up with --sub-slicing"));
  }
}

TEST(Adapt, SaysWhenTheNodesAreNotWhatItIsTold) {
  Options options = options_for("v5p-16", 2);
  options.scope = Scope::adapt;
  World world = World::bare(options);
  EXPECT_THAT(world.plan(options).notes(), IsEmpty());
  world.contents.node_list.pop_back();
  EXPECT_THAT(
      world.plan(options).notes(),
      ElementsAre(HasSubstr("4 nodes of ct5p-hightpu-4t, as you ask, but the cluster has 3")));
}

TEST(Adapt, RecordsEveryCubeThatItIsTold) {
  Options options = options_for("tpu7x-128", 1, {.reservation = "r"});
  options.scope = Scope::adapt;
  options.super_slicing = true;
  options.num_slices.reset();
  options.num_cubes = "3";
  EXPECT_THAT(quotas_in(World::bare(options).plan(options)),
              ElementsAre("3xtpu7x-128 google.com/tpu 192"));
}

}  // namespace
}  // namespace xpk::cluster
