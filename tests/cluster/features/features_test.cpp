#include "cluster/world.hpp"
#include "xpk/cluster/features/pathways.hpp"

namespace xpk::cluster {
namespace {

Options with(FeatureOptions features, const std::string& type = "v5p-16", int slices = 2) {
  Options options = options_for(type, slices);
  options.features = std::move(features);
  return options;
}

FeatureOptions ray(const std::string& version) { return {.ray = true, .ray_version = version}; }

FeatureOptions checkpoints() {
  return {.checkpointing = true, .checkpoints = {.ramdisk_size = "32Gi", .bucket = "gs://saves"}};
}

plan::Plan follow_up(const World& world, const Options& options) {
  return plan_follow_up(spec_of(options), world.cloud, world.contents, {.name = "test"});
}

TEST(PathwaysPool, IsAddedOnceAndKeepsItsQuotaThroughAPlainCreate) {
  const Options options = with({.pathways = true});
  EXPECT_THAT(test::argv_of(World::bare(options).plan(options), "Create node pool cpu-np"),
              AllOf(Contains("--machine-type=n2-standard-64"), Not(Contains("--spot"))));
  World world = World::after(options);
  world.cluster().pools.push_back({.name = "cpu-np", .machine_type = "n2-standard-64"});
  EXPECT_TRUE(world.plan(options).empty());
  EXPECT_TRUE(world.plan(with({})).empty());
}

TEST(PathwaysPool, InErrorIsMadeAnewAfterAQuestion) {
  const Options options = with({.pathways = true});
  World world = World::after(options);
  world.cluster().pools.push_back({.name = "cpu-np", .status = gcloud::status::error});
  const plan::Plan plan = world.plan(options);
  EXPECT_THAT(plan.losses(), ElementsAre(HasSubstr("cpu-np is in ERROR")));
  EXPECT_TRUE(
      test::follows(plan, "Create node pool cpu-np", "Delete node pool cpu-np, which is in ERROR"));
}

TEST(PathwaysPool, NeedsMachinesOfTheRealLimit) {
  require_room_for_a_head("fits", {.cpus = 49, .memory_mib = 238592});
  EXPECT_THAT(
      test::error_of([] { require_room_for_a_head("m", {.cpus = 64, .memory_mib = 238591}); }),
      HasSubstr("49 vCPUs and 233 GiB"));
}

TEST(Features, AreAllCheckedBeforeAnythingIsMade) {
  const Options options = with({.pathways = true, .ray = true, .checkpointing = true}, "l4-1", 1);
  EXPECT_THAT(test::error_of([&] { spec_of(options); }),
              AllOf(HasSubstr("Pathways does not run on l4-1"), HasSubstr("Ray does not run"),
                    HasSubstr("--ray-version is required"), HasSubstr("--mtc-ramdisk-size"),
                    HasSubstr("--mtc-gcs-bucket")));
}

TEST(Ray, HasItsOperatorBesideAnyDriverAndOnAClusterThatExists) {
  Options options = with(ray("2.46.0"));
  options.drivers_wanted.at(1) = true;
  const Spec spec = spec_of(options);
  const plan::Plan plan = plan_control_plane(spec, Cloud::assumed(spec, test_place()));
  EXPECT_THAT(test::argv_of(plan, "Create cluster demo"),
              AllOf(Contains(StartsWith("--addons")).Times(1),
                    Contains(AllOf(HasSubstr("RayOperator"), HasSubstr("GcpFilestoreCsiDriver")))));
  EXPECT_THAT(test::titles(World::after(with({})).plan(options)),
              Contains("Switch on RayOperator"));
}

TEST(Ray, IsSizedByTheNodesInAnyUnit) {
  const Options options = with(ray("2.46.0"));
  World world = World::after(options);
  world.contents.default_node_room = {{"cpu", "15890m"}, {"memory", "60000000Ki"}};
  world.contents.hardware_node_room = {{"cpu", "208"}, {"memory", "400Gi"}};
  const Json spec = stored(follow_up(world, options), "RayCluster", "raycluster")["spec"];
  EXPECT_EQ(at(spec, "/headGroupSpec/template/spec/containers/0/resources/limits"),
            Json({{"cpu", "7"}, {"memory", "29296Mi"}}));
  EXPECT_EQ(at(spec, "/workerGroupSpecs/0/template/spec/containers/0/resources/limits"),
            Json({{"cpu", "187"}, {"memory", "368640Mi"}, {"google.com/tpu", "4"}}));
}

TEST(Ray, IsScaledInPlaceAndReplacedOnlyAfterAQuestion) {
  const Options options = with(ray("2.46.0"));
  World world = World::after(options);
  for (const Json& object : plan::stored_objects(follow_up(world, options))) world.put(object);
  EXPECT_TRUE(follow_up(world, options).empty());
  EXPECT_THAT(test::titles(follow_up(world, with(ray("2.46.0"), "v5p-16", 3))),
              ElementsAre("Scale the RayCluster to 3 slices"));
  const plan::Plan plan = world.plan(with(ray("2.47.0")));
  EXPECT_THAT(plan.losses(), ElementsAre(HasSubstr("All its jobs stop")));
  EXPECT_THAT(test::argv_of(plan, "Delete the old RayCluster"),
              Contains("rayclusters.ray.io/raycluster"));
}

TEST(Checkpointing, ImpliesIdentityAndFuseAndGrantsBeforeItConfigures) {
  const Options options = with(checkpoints());
  EXPECT_TRUE(spec_of(options).identity);
  EXPECT_THAT(spec_of(options).addons, IsSupersetOf({fuse_addon, "HighScaleCheckpointing"}));
  EXPECT_TRUE(test::follows(World::bare(options).plan(options),
                            "Keep 32Gi of checkpoints on each node",
                            "Let the checkpointing agent write to gs://saves"));
}

TEST(Checkpointing, NeverLowersTheResourcesOfJobSet) {
  EXPECT_THAT(test::titles(World::after(with({})).plan(with(checkpoints()))),
              Not(Contains(HasSubstr("JobSet"))));
}

TEST(Diagnostics, GoByTheVersionThatTheClusterHas) {
  const Options options = with({.diagnostics = true});
  World world = World::after(with({}));
  world.cluster().master_version = "1.35.0-gke.3065000";
  EXPECT_THAT(test::titles(world.plan(options)),
              AllOf(Contains("Switch on the managed ML diagnostics"),
                    Not(Contains(HasSubstr("cert-manager")))));
  world.cluster().master_version = "1.35.0-gke.999000";
  const plan::Plan plan = world.plan(options);
  EXPECT_THAT(test::titles(plan), Not(Contains("Switch on the managed ML diagnostics")));
  EXPECT_TRUE(
      test::follows(plan, "Install mldiagnostics-injection-webhook", "Wait for cert-manager"));
}

TEST(Tensorboard, IsMadeOnlyIfThereIsNoneOfItsName) {
  const Options options = with({.tensorboard = true});
  World world = World::after(with({}));
  EXPECT_THAT(test::titles(world.plan(options)),
              ElementsAre("Create TensorBoard demo-tb-instance"));
  world.cloud.tensorboard_id = "42";
  EXPECT_TRUE(world.plan(options).empty());
  EXPECT_EQ(at(stored(follow_up(world, options), "ConfigMap", "demo-metadata-configmap"),
               "/data/tensorboard_id"),
            "42");
}

}  // namespace
}  // namespace xpk::cluster
