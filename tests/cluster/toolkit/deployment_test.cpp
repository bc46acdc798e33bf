#include "xpk/cluster/toolkit/deployment.hpp"

#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

constexpr auto some_day = "2030-01-31";
constexpr auto deploy_title = "Deploy cluster demo with Cluster Toolkit";

Options toolkit_options(const std::string& type, int nodes,
                        access::CapacityOptions capacity = {.spot = true}) {
  Options options = gpu_options(type, nodes, std::move(capacity));
  options.provisioner.bucket = "gs://states/";
  return options;
}

Json blueprint_of(const Options& options) {
  const Spec spec = spec_of(options);
  return make_blueprint(spec, Cloud::assumed(spec, test_place()), some_day).document;
}

Json settings_in(const Json& blueprint, std::string_view source) {
  for (const Json& module : at(blueprint, "/deployment_groups/0/modules")) {
    if (text_at(module, "/source").ends_with(source)) return module["settings"];
  }
  return {};
}

/// A cluster as the Toolkit leaves it.
struct Deployed {
  explicit Deployed(const Options& options) : world(World::after(options)) {
    state.blueprint = blueprint_of(options);
    world.cluster().toolkit_deployment = state.deployment.name;
  }
  plan::Plan plan(const Options& options) const {
    return plan_deployment(spec_of(options), world.cloud, world.contents, state, "2031-02-02");
  }

  World world;
  ToolkitState state{
      .deployment = Deployment::of(test_place(), "demo"), .bucket = "states", .is_in_bucket = true};
};

TEST(Deployments, HaveTheNamesThatUpstreamGivesThem) {
  const Deployment deployment =
      Deployment::of(gcloud::Place::at("my-project", "us-central1-a"), "demo");
  EXPECT_EQ(deployment.blueprint_file(),
            "xpkclusters/blueprints/my-project-us-central1/demo-tfalf.yaml");
  EXPECT_EQ(deployment.blueprint_url("b"),
            "gs://b/xpk_terraform_state/my-project-us-central1/blueprints/");
}

TEST(Blueprints, OfEveryFamilyKeepTheirStateInTheBucketAndUsePrivateRanges) {
  for (const char* type : {"h100-mega-80gb-8", "h200-141gb-8", "b200-8"}) {
    const Json blueprint = blueprint_of(toolkit_options(type, 2));
    EXPECT_EQ(at(blueprint, "/terraform_backend_defaults/configuration"),
              Json({{"bucket", "states"}, {"prefix", "xpk_terraform_state/acme-us-east5/demo/"}}));
    EXPECT_THAT(blueprint.dump(), Not(HasSubstr("192.169.")));
  }
}

TEST(Blueprints, OfAPrivateClusterDoNotLetEveryoneIn) {
  Options options = toolkit_options("b200-8", 2);
  options.privacy.networks = {"203.0.113.0/24"};
  EXPECT_THAT(settings_in(blueprint_of(options), "gke-cluster").dump(),
              AllOf(HasSubstr("203.0.113.0/24"), Not(HasSubstr("0.0.0.0/0"))));
}

TEST(Blueprints, ExcludeUpgradesFromTheDayOnWhichTheyAreMade) {
  Options options = toolkit_options("b200-8", 2);
  options.gke_version = "1.34.3-gke.1";
  EXPECT_EQ(
      at(settings_in(blueprint_of(options), "gke-cluster"), "/maintenance_exclusions/0/start_time"),
      "2030-01-31T00:00:00Z");
}

TEST(Blueprints, ThatExistChangeOnlyInTheirSize) {
  Deployed deployed(toolkit_options("h100-mega-80gb-8", 2));
  Json& before = deployed.state.blueprint;
  before = Json::parse(replace_all(before.dump(), "192.168.0.0/16", "192.169.0.0/16"));
  const Json after = revise_blueprint(before, spec_of(toolkit_options("h100-mega-80gb-8", 5)),
                                      deployed.world.cloud);
  const Json changes = Json::diff(before, after);
  ASSERT_EQ(changes.size(), 1) << changes;
  EXPECT_THAT(text_at(changes, "/0/path"), testing::EndsWith("static_node_count"));
}

TEST(Blueprints, ThatExistTakeAnotherKindOfCapacityAsANewOneWould) {
  const Deployed deployed(toolkit_options("b200-8", 2));
  for (const access::CapacityOptions& capacity :
       std::vector<access::CapacityOptions>{{.flex = true}, {.reservation = "r"}}) {
    const Options options = toolkit_options("b200-8", 3, capacity);
    const Json revised =
        revise_blueprint(deployed.state.blueprint, spec_of(options), deployed.world.cloud);
    EXPECT_EQ(settings_in(revised, "gke-node-pool"),
              settings_in(blueprint_of(options), "gke-node-pool"));
  }
}

TEST(Toolkit, RunsOnlyForAChangeAndThenAsks) {
  Deployed deployed(toolkit_options("b200-8", 2));
  deployed.world.contents.tenants["demo-np-0"] = {"train"};
  EXPECT_TRUE(deployed.plan(toolkit_options("b200-8", 2)).empty());
  const plan::Plan plan = deployed.plan(toolkit_options("b200-8", 1));
  EXPECT_THAT(plan.losses(), ElementsAre(HasSubstr("Running on it: train")));
  EXPECT_TRUE(test::follows(plan, deploy_title, "Keep the blueprint in gs://states"));
}

TEST(Toolkit, DoesNotTouchAClusterWhoseStateOrMachinesAreOthers) {
  const Options options = toolkit_options("b200-8", 2);
  Deployed deployed(options);
  EXPECT_THAT(test::error_of([&] { deployed.plan(toolkit_options("h200-141gb-8", 2)); }),
              HasSubstr("is for a4-highgpu-8g machines"));
  deployed.state.blueprint = {};
  EXPECT_THAT(test::error_of([&] { deployed.plan(options); }), HasSubstr("its state is not here"));
  deployed.world.cluster().toolkit_deployment = "theirs";
  EXPECT_THAT(test::error_of([&] { deployed.plan(options); }), HasSubstr("did not make it"));
}

TEST(Toolkit, RestoresTheDeploymentBeforeItDestroysIt) {
  const Deployed deployed(toolkit_options("b200-8", 2));
  const plan::Plan plan = plan_destruction(deployed.state, "acme", "All of it.");
  constexpr auto destroy = "Destroy cluster demo and its networks with Cluster Toolkit";
  EXPECT_TRUE(test::follows(plan, "Turn the blueprint into Terraform",
                            "Fetch the blueprint's manifests from gs://states"));
  EXPECT_TRUE(test::follows(plan, destroy, "Turn the blueprint into Terraform"));
  EXPECT_TRUE(test::follows(plan, "Remove its blueprint from gs://states", destroy));
  EXPECT_THAT(plan.losses(), ElementsAre("All of it."));
}

TEST(Toolkit, RefusesWhatABlueprintWouldIgnore) {
  Options options = toolkit_options("b200-8", 2, {.reservation = "a,b"});
  options.pool_arguments = "--disk-size=10";
  EXPECT_THAT(test::error_of([&] { spec_of(options); }),
              AllOf(HasSubstr("more than one reservation"), HasSubstr("--custom-nodepool")));
  options = gpu_options("l4-1", 2);
  options.provisioner.name = "gcluster";
  EXPECT_THAT(test::error_of([&] { spec_of(options); }), HasSubstr("no Cluster Toolkit blueprint"));
}

}  // namespace
}  // namespace xpk::cluster
