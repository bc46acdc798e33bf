#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

using access::jobset_controller;
using access::kueue_controller;

struct Controllers : testing::Test {
  Options options = options_for("v5p-8", 1);
  World world = World::after(options);

  Strings titles() const { return test::titles(world.plan(options)); }

  Json patch_for(const std::string& title) const {
    const plan::Plan plan = world.plan(options);
    return Json::parse(test::argv_of(plan, "Size the controller of " + title)
                           .back()
                           .substr(std::size("--patch")))["spec"];
  }
  Json resources_for(const std::string& title) const {
    return patch_for(title)["template"]["spec"]["containers"][0]["resources"];
  }

  void put_managed_by(const char* manager, Json deployment) {
    deployment["metadata"]["labels"]["app.kubernetes.io/managed-by"] = manager;
    world.put(deployment);
  }
};

TEST_F(Controllers, AreInstalledSizedAndAwaitedBeforeTheQueuesComeAndKueueAfterJobSet) {
  const plan::Plan plan = World::bare(options).plan(options);
  const Strings order = {
      "Install JobSet v0.10.1",      "Size the controller of JobSet", "Wait for JobSet",
      "Install Kueue v0.17.1",       "Size the controller of Kueue",  "Wait for Kueue",
      "Set up the queue for 4 chips"};
  for (std::size_t index = 1; index < order.size(); ++index)
    EXPECT_TRUE(test::follows(plan, order[index], order[index - 1]));
  EXPECT_FALSE(test::follows(plan, "Create node pool demo-np-0", "Install JobSet v0.10.1"));
}

TEST_F(Controllers, AreNeverDowngradedNorReplacedWhenTheirVersionIsUnknown) {
  for (const char* tag : {":v0.19.2", ":main", "", "@sha256:00"}) {
    world.put(controller(jobset_controller, tag));
    world.put(controller(kueue_controller, tag));
    EXPECT_THAT(titles(), IsEmpty()) << tag;
  }
}

TEST_F(Controllers, AreUpgradedInPlaceAndKeepWhatTheyWereGivenByHand) {
  put_managed_by("kustomize", controller(jobset_controller, ":v0.8.0", "7", "9Gi"));
  world.put(controller(kueue_controller, ":v0.15.0"));
  EXPECT_THAT(titles(), IsSupersetOf({"Upgrade JobSet from v0.8.0 to v0.10.1",
                                      "Upgrade Kueue from v0.15.0 to v0.17.1"}));
  EXPECT_EQ(resources_for("JobSet")["requests"], Json({{"cpu", "7000m"}, {"memory", "9216Mi"}}));
  EXPECT_THAT(world.plan(options).losses(), IsEmpty());
}

TEST_F(Controllers, KeepTheirSizeThroughAnUpgradeByAdapt) {
  options.scope = Scope::adapt;
  world.put(controller(jobset_controller, ":v0.8.0", "7", "9Gi"));
  EXPECT_EQ(resources_for("JobSet")["limits"], Json({{"cpu", "7000m"}, {"memory", "9216Mi"}}));
}

TEST_F(Controllers, ThatAnotherToolManagesAreLeftAlone) {
  put_managed_by("Helm", controller(jobset_controller, ":v0.8.0", "100m", "1Mi"));
  put_managed_by("Helm", controller(kueue_controller, ":v0.12.2", "100m", "1Mi"));
  EXPECT_THAT(titles(), IsEmpty());
  EXPECT_THAT(world.plan(options).notes(),
              Contains(HasSubstr("Kueue stays at v0.12.2, because Helm manages it")));
}

TEST_F(Controllers, UnderANameOfHelmsAreFoundAndLeftAlone) {
  std::erase(world.contents.objects, Json(world.contents.find(jobset_controller.identity())));
  ASSERT_THAT(titles(), Contains("Install JobSet v0.10.1"));
  Json released =
      controller({.space = "tools", .name = "jobset-controller"}, ":v0.12.0", "100m", "1Mi");
  released["metadata"]["labels"]["app.kubernetes.io/name"] = "jobset";
  world.put(released);
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Controllers, AnOldKueueGoesUsersFirstAfterItsLossesAreStated) {
  world.put(controller(kueue_controller, ":v0.12.2"));
  world.contents.claims = {{.name = "train"}, {.name = "eval"}};
  const plan::Plan plan = world.plan(options);
  EXPECT_THAT(plan.losses(), ElementsAre(AllOf(HasSubstr("2 queues"),
                                               HasSubstr("2 unfinished workloads (train, eval)"))));
  const Strings order = {"Delete Kueue's workloads",     "Delete Kueue's localqueues",
                         "Delete Kueue's clusterqueues", "Delete Kueue v0.12.2",
                         "Install Kueue v0.17.1",        "Set up the queue for 4 chips"};
  for (std::size_t index = 1; index < order.size(); ++index)
    EXPECT_TRUE(test::follows(plan, order[index], order[index - 1]));
  EXPECT_THAT(test::argv_of(plan, order[0]), Contains(StartsWith("--timeout=")));
}

TEST_F(Controllers, GrowWithTheCluster) {
  world.put(controller(jobset_controller, ":v0.10.1", "1", "4Gi"));
  world.put(controller(kueue_controller, ":v0.17.1", "2", "4Gi"));
  world.contents.nodes = 128;
  EXPECT_THAT(titles(), IsEmpty());
  world.contents.nodes = 5001;
  EXPECT_EQ(resources_for("JobSet")["limits"]["memory"], "6002Mi");
  EXPECT_EQ(resources_for("Kueue")["requests"], Json({{"cpu", "21000m"}, {"memory", "160032Mi"}}));
}

TEST_F(Controllers, AskForNoMoreThanANodeOfTheDefaultPoolHas) {
  options = options_for("tpu7x-128", 1, {.reservation = "r"});
  options.super_slicing = true;
  world = World::bare(options);
  EXPECT_EQ(resources_for("JobSet")["requests"], Json({{"cpu", "4000m"}, {"memory", "16384Mi"}}));
  EXPECT_EQ(patch_for("Kueue")["replicas"], 3);

  world.contents.default_node_room = {{"cpu", "16"}, {"memory", "56Gi"}};
  EXPECT_EQ(resources_for("Kueue"), Json({{"requests", {{"cpu", "12000m"}, {"memory", "43008Mi"}}},
                                          {"limits", {{"cpu", "16000m"}, {"memory", "65536Mi"}}}}));
  EXPECT_THAT(world.plan(options).notes(),
              Contains(HasSubstr("larger --default-pool-cpu-machine-type")));
}

TEST_F(Controllers, AnInstallThatWasCutShortIsFinished) {
  world.put(controller(kueue_controller, ":v0.17.1", "500m", "512Mi"));
  EXPECT_THAT(titles(), Contains("Install Kueue v0.17.1"));
  Json starting = controller(kueue_controller, ":v0.17.1");
  starting.erase("status");
  world.put(starting);
  EXPECT_THAT(titles(), ElementsAre("Wait for Kueue"));
}

TEST_F(Controllers, AdaptLeavesJobSetsSizeAndTheToolkitsPoolIsTolerated) {
  options.scope = Scope::adapt;
  world = World::bare(options);
  EXPECT_THAT(titles(),
              AllOf(Not(Contains("Size the controller of JobSet")),
                    Not(Contains(HasSubstr("node pool"))), Not(Contains(HasSubstr("CoreDNS")))));
  options.scope = Scope::toolkit;
  EXPECT_EQ(patch_for("JobSet")["template"]["spec"]["tolerations"][0]["key"],
            "components.gke.io/gke-managed-components");
}

TEST(CoreDns, AnswersBeforeKubeDnsStopsAndTakesOverItsSettings) {
  const Options options = options_for("v5p-8", 1);
  World world = World::bare(options);
  Json settings = kube::object("v1", "ConfigMap", "kube-dns", "kube-system");
  settings["data"] = {{"upstreamNameservers", R"(["8.8.8.8", "1.1.1.1:53"])"},
                      {"stubDomains", R"({"corp.example": ["10.0.0.2"]})"}};
  world.put(settings);
  const plan::Plan plan = world.plan(options);
  EXPECT_TRUE(test::follows(plan, "Stop kube-dns-autoscaler", "Wait for CoreDNS"));
  EXPECT_TRUE(test::follows(plan, "Stop kube-dns", "Stop kube-dns-autoscaler"));
  EXPECT_THAT(text_at(stored(plan, "ConfigMap", "coredns"), "/data/Corefile"),
              AllOf(HasSubstr("forward . 8.8.8.8 1.1.1.1:53\n"),
                    HasSubstr("corp.example:53 {\n    errors\n    forward . 10.0.0.2\n")));
  EXPECT_EQ(stored(plan, "Deployment", "coredns")["spec"]["replicas"], 6);
  EXPECT_EQ(stored(plan, "Service", "kube-dns"), nullptr);

  settings["data"]["stubDomains"] = R"({"a } b": ["10.0.0.2"]})";
  world.put(settings);
  EXPECT_THAT(test::error_of([&] { world.plan(options); }), HasSubstr("cannot carry"));
}

TEST(CoreDns, OursIsFinishedAndAnothersIsLeftAlone) {
  const Options options = options_for("v5p-8", 1);
  World world = World::bare(options);
  Json deployment = stored(world.plan(options), "Deployment", "coredns");
  world.put(deployment);
  EXPECT_THAT(test::titles(world.plan(options)),
              AllOf(Contains("Stop kube-dns"), Not(Contains("Install CoreDNS"))));
  deployment["metadata"].erase("labels");
  world.put(deployment);
  EXPECT_THAT(test::titles(world.plan(options)), Not(Contains(HasSubstr("kube-dns"))));
}

}  // namespace
}  // namespace xpk::cluster
