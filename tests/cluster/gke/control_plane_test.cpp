#include "cluster/world.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/cluster/gke/versions.hpp"
#include "xpk/cluster/kept.hpp"

namespace xpk::cluster {
namespace {

Cloud offering_versions() {
  const Strings versions = {"1.35.10-gke.1", "1.35.9-gke.20", "1.35.9-gke.3", "1.34.1-gke.1"};
  return {.place = test_place(),
          .versions = {{.channels = {{"RAPID", {"1.35.9-gke.3", versions}},
                                     {"REGULAR", {versions[3], {versions[2], versions[3]}}}},
                        .node_versions = versions}}};
}

Options pinned_to(const char* version) {
  Options options = options_for("v5p-8", 1);
  options.gke_version = version;
  return options;
}

process::Argv creation_of(const Options& options, const Cloud& cloud = offering_versions()) {
  return test::argv_of(plan_control_plane(spec_of(options), cloud), "Create cluster demo");
}

TEST(GkeVersion, IsTheRapidDefaultOrTheUsersFromTheRegularChannel) {
  EXPECT_THAT(
      creation_of(pinned_to("")),
      testing::AllOf(testing::Contains("--release-channel=rapid"),  // GKE takes its default.
                     testing::Each(testing::Not(HasSubstr("--cluster-version")))));
  EXPECT_THAT(creation_of(pinned_to("1.34")),
              IsSupersetOf({"--release-channel=regular", "--cluster-version=1.34.1-gke.1"}));
  EXPECT_FALSE(has(creation_of(pinned_to("1.34")), "--no-enable-autoupgrade"));
  EXPECT_THAT(test::error_of([] { creation_of(pinned_to("1.3")); }),
              HasSubstr("It has 1.35.9-gke.3, 1.34.1-gke.1."));
}

TEST(GkeVersion, NodesAreNeverNewerThanTheMaster) {
  Cloud cloud = offering_versions();
  const auto under = [&](const char* master, const char* wanted = "") {
    cloud.cluster = {.ref = {}, .master_version = master, .channel = "RAPID"};
    return node_version(spec_of(pinned_to(wanted)), cloud);
  };
  EXPECT_EQ(under("1.35.9-gke.3"), "1.35.9-gke.3");
  EXPECT_EQ(under("1.35.9-gke.100"), "1.35.9-gke.20");
  EXPECT_EQ(under("1.35.10-gke.1", "1.34"), "1.34.1-gke.1");
  EXPECT_EQ(under("1.33.0-gke.1", "1.33"), "1.33.0-gke.1");
  EXPECT_THAT(test::error_of([&] { under("1.35.9-gke.3", "1.35.10-gke.1"); }),
              HasSubstr("Its control plane has 1.35.9-gke.3"));
}

TEST(NewCluster, KeepsGkesDefaultAddOnsAndOurLabelBesideCustomOnes) {
  Options options = options_for("v5p-8", 1);
  options.cluster_arguments = "--addons=RayOperator --labels team=ml";
  options.drivers_wanted[0] = true;
  EXPECT_THAT(
      creation_of(options),
      IsSupersetOf(
          {"--addons=HttpLoadBalancing,HorizontalPodAutoscaling,GcsFuseCsiDriver,RayOperator",
           "--labels=gke_product_type=xpk,team=ml", "--workload-pool=acme.svc.id.goog"}));
}

TEST(NewCluster, ReplacesOneThatFailedAndAsksUnlessItNeverRan) {
  const Spec spec = spec_of(options_for("v5p-8", 1));
  Cloud cloud = offering_versions();
  cloud.cluster = {.ref = {.project = "acme", .location = "us-east5", .name = "demo"},
                   .status = "ERROR",
                   .pools = {{.name = "default-pool", .status = "ERROR"}}};
  ASSERT_TRUE(cloud.needs_control_plane());
  EXPECT_THAT(test::titles(plan_control_plane(spec, cloud)),
              ElementsAre("Delete the failed cluster demo", "Create cluster demo"));
  EXPECT_THAT(plan_control_plane(spec, cloud).losses(), IsEmpty());
  cloud.cluster->node_count = 6;
  EXPECT_THAT(plan_control_plane(spec, cloud).losses(), ElementsAre(HasSubstr("is in ERROR")));
  cloud.cluster->pools.push_back({.name = "theirs"});
  EXPECT_FALSE(cloud.needs_control_plane());
}

struct PrivateCluster : testing::Test {
  Options options = options_for("v5p-8", 1);
  World world;

  void SetUp() override {
    Options first = options;
    first.privacy.networks = {"192.0.2.0/24"};
    world = World::after(first);
  }
};

TEST_F(PrivateCluster, LetsTheCallerInEvenWithoutFlags) {
  ASSERT_TRUE(needs_caller_address(options.privacy, world.cloud.cluster));
  world.cloud.caller_address = "192.0.2.9";
  EXPECT_THAT(test::titles(world.plan(options)), IsEmpty());
  world.cloud.caller_address = "198.51.100.7";
  EXPECT_THAT(test::titles(world.plan(options)),
              ElementsAre("Set the authorized networks to 192.0.2.0/24, 198.51.100.7/32"));
}

TEST_F(PrivateCluster, TakesTheGivenNetworksInPlaceOfItsOwn) {
  options.privacy.networks = {"10.0.0.0/8,203.0.113.5"};
  world.cloud.caller_address = "10.1.2.3";
  EXPECT_THAT(test::titles(world.plan(options)),
              ElementsAre("Set the authorized networks to 10.0.0.0/8, 203.0.113.5/32"));
}

TEST_F(PrivateCluster, OpensToTheCallerFirstOnlyIfItCannotBeReadOtherwise) {
  world.cloud.caller_address = "198.51.100.7";
  world.cluster().has_dns_endpoint = true;
  EXPECT_TRUE(plan_entry(world.cloud).empty());
  world.cluster().has_dns_endpoint = false;
  EXPECT_THAT(test::argv_of(plan_entry(world.cloud), "Let in this machine's address, 198.51.100.7"),
              Contains("--master-authorized-networks=192.0.2.0/24,198.51.100.7/32"));
}

TEST_F(PrivateCluster, NeedsNoAddressWhereItCouldNotHelp) {
  world.cluster().has_private_endpoint = true;
  EXPECT_FALSE(needs_caller_address(options.privacy, world.cloud.cluster));
  world.cluster().has_private_endpoint = false;
  world.cluster().limits_networks = false;
  EXPECT_FALSE(needs_caller_address(options.privacy, world.cloud.cluster));
}

TEST_F(PrivateCluster, CannotBeMadeOfAPublicOne) {
  world = World::after(options);
  options.privacy.global_access = true;
  EXPECT_THAT(test::error_of([&] { world.plan(options); }), HasSubstr("cluster demo is public"));
}

TEST(CallerAddress, MustBeAnAddress) {
  EXPECT_EQ(caller_address_in(test::printed("203.0.113.9\r\n")), "203.0.113.9");
  for (const char* reply : {"<html>Sign in</html>", "", "0.0.0.0/0", "2001:db8::1"}) {
    EXPECT_THAT(test::error_of([&] { caller_address_in(test::printed(reply)); }),
                HasSubstr("XPK_PUBLIC_IP_URL"));
  }
}

TEST(Settings, IdentityIsSwitchedOnOnceAndKeptPoolsAreRenewedOnlyIfAgreed) {
  Options options = options_for("v5p-8", 1);
  World world = World::after(options);
  world.contents.tenants["demo-np-0"] = {"train"};
  options.identity = true;
  EXPECT_THAT(test::titles(world.plan(options)),
              ElementsAre("Switch on Workload Identity",
                          "Renew the nodes of pool demo-np-0 for Workload Identity"));
  EXPECT_THAT(world.plan(options).losses(), ElementsAre(HasSubstr("Running on it: train.")));

  Spec declined = spec_of(options);
  declined.renews_nodes = false;
  EXPECT_THAT(test::titles(world.plan(declined)), ElementsAre("Switch on Workload Identity"));
  world.cluster().has_identity = world.cluster().pools[0].has_identity = true;
  EXPECT_THAT(test::titles(world.plan(options)), IsEmpty());
}

TEST(Settings, LustreRenewsNodesAtTheirOwnVersionEvenAfterARunWasCutShort) {
  Options options = options_for("v5p-8", 1);
  World world = World::after(options);
  world.cluster().pools.push_back({.name = "theirs"});
  options.drivers_wanted[4] = true;
  const plan::Plan plan = world.plan(options);
  const std::string renewal = "Renew the nodes of pool demo-np-0 for Lustre";
  ASSERT_THAT(test::titles(plan),
              ElementsAre("Note that the nodes lack Lustre", "Switch on LustreCsiDriver", renewal,
                          "Note that the nodes have Lustre"));
  EXPECT_THAT(test::argv_of(plan, renewal), Contains("--cluster-version=1.34.3-gke.1"));
  EXPECT_THAT(plan.losses(), testing::SizeIs(1));

  world.cluster().addons = {lustre_addon};
  EXPECT_THAT(test::titles(world.plan(options)), IsEmpty());
  world.put(test::objects_of(plan, "Note that the nodes lack Lustre").front());
  EXPECT_THAT(test::titles(world.plan(options)),
              ElementsAre(renewal, "Note that the nodes have Lustre"));
}

TEST(Settings, AnExistingClusterGetsTheSliceController) {
  Options options = options_for("tpu7x-128", 1, {.reservation = "r"});
  const World world = World::bare(options);
  options.super_slicing = true;
  EXPECT_THAT(test::argv_of(world.plan(options), "Switch on GKE's slice controller"),
              IsSupersetOf({"update", "--enable-slice-controller"}));
}

TEST(Settings, FlagsThatOnlyANewClusterFollowsAreNamed) {
  Options options = options_for("v5p-8", 1);
  const World world = World::after(options);
  options.default_machine_type = "n2-standard-64";
  options.cluster_arguments = "--network=x";
  EXPECT_THAT(
      world.plan(options).notes(),
      ElementsAre(HasSubstr("--default-pool-cpu-machine-type, --custom-cluster-arguments")));
}

TEST(Autoprovisioning, TakesOverThePoolsThatExistWhateverTheirNumbers) {
  Options options = options_for("v6e-16", 2);
  World world = World::after(options);
  world.cluster().pools[1].name = "demo-np-7";
  options.autoprovisioning = true;
  options.most_chips = "128";
  const plan::Plan plan = world.plan(options);
  EXPECT_THAT(test::titles(plan), IsSupersetOf({"Hand node pool demo-np-0 to the autoscaler",
                                                "Hand node pool demo-np-7 to the autoscaler"}));
  const Json config =
      Json::parse(test::step_of(plan, "Let GKE provision 0 to 128 chips").first_run()->input);
  EXPECT_EQ(config["resourceLimits"][2],
            Json({{"resourceType", "tpu-v6e-slice"}, {"minimum", 0}, {"maximum", 128}}));
  // What the fixed form had is removed.
  EXPECT_EQ(stored(plan, "ConfigMap", "demo-resources-configmap")["data"],
            Json({{"tpu-v6e-slice", "AUTOPROVISION"},
                  {"minimum_chips", "0"},
                  {"maximum_chips", "128"},
                  {"v6e-16", nullptr}}));
  EXPECT_EQ(stored(plan, "ResourceFlavor", "2xv6e-16")["spec"]["nodeLabels"].at(
                "cloud.google.com/gke-tpu-topology"),
            nullptr);
}

TEST(Autoprovisioning, WithNoSizeHasRoomForTheSlicesThatTheClusterHas) {
  Options options = options_for("v6e-16", 3);
  World world = World::after(options);
  options.num_slices.reset();
  options.autoprovisioning = true;
  Spec spec = spec_of(options);
  keep_size(spec, world.cluster().pools);
  EXPECT_EQ(spec.slices, 3);
  EXPECT_EQ(spec.autoprovisioning, (gcloud::ChipRange{.least = 0, .most = 48}));
}

TEST(Autoprovisioning, ThatSomeoneElseSwitchedOnIsLeftAlone) {
  const Options options = options_for("v6e-16", 1);
  World world = World::after(options);
  world.cluster().autoprovisioning["tpu-v6e-slice"] = {.least = 0, .most = 64};
  EXPECT_TRUE(world.plan(options).empty());
}

TEST(ControlPlane, ThatIsBeingDeletedIsOnlyAwaited) {
  gcloud::Cluster cluster = World::bare(options_for("v5p-8", 1)).cluster();
  cluster.status = gcloud::status::stopping;
  const plan::Plan plan = plan_delete(cluster, std::nullopt);
  EXPECT_THAT(test::titles(plan), ElementsAre("Wait for the deletion of cluster demo"));
  EXPECT_THAT(plan.losses(), IsEmpty());
}

}  // namespace
}  // namespace xpk::cluster
