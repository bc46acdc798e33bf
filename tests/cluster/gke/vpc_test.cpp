#include "xpk/cluster/gke/vpc.hpp"

#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

using enum gcloud::VpcPart::Kind;

constexpr auto demo_mark = "Made by xpk for cluster demo in us-east5";

/// The first network of an H100 cluster.
Vpc first_network(const std::string& description) {
  return {{{network, "demo-net-1", "demo-net-1", description, 1},
           {subnet, "demo-us-east5-sub-1", "demo-net-1", description},
           {rule, "demo-internal-1", "demo-net-1", description}}};
}

Strings removals_from(const Vpc& vpc) {
  return test::titles(plan_network_removal(test_place(), "demo", vpc));
}

plan::Plan networks_for(const std::string& cluster, const Vpc& vpc) {
  plan::Plan plan;
  const auto networks = spec_of(gpu_options("h100-80gb-8", 2)).gpus.networks(cluster, "us-east5");
  add_networks(plan, test_place(), cluster, std::span(networks).first(1), vpc, /*has_nat=*/false);
  return plan;
}

TEST(NetworkRemoval, TakesWhatXpkOrUpstreamMadeWithTheNetworkLast) {
  for (const char* description : {demo_mark, ""}) {
    EXPECT_THAT(removals_from(first_network(description)),
                ElementsAre("Delete firewall rule demo-internal-1",
                            "Delete subnet demo-us-east5-sub-1", "Delete network demo-net-1"));
  }
}

TEST(NetworkRemoval, LeavesNamesakesThatOthersMade) {
  EXPECT_THAT(removals_from(first_network("Ours")), IsEmpty());
  EXPECT_THAT(removals_from(first_network("Made by xpk for cluster demo in us-west4")), IsEmpty());
  // As Google's guides, and Cluster Toolkit, name them.
  EXPECT_THAT(removals_from({{{network, "demo-net-1", "demo-net-1", "", 1},
                              {subnet, "demo-sub-1", "demo-net-1"},
                              {rule, "demo-internal-1", "demo-net-1"}}}),
              IsEmpty());
  EXPECT_THAT(removals_from({{{network, "demo-net-10", "demo-net-10", demo_mark}}}), IsEmpty());
}

TEST(NetworkRemoval, LeavesANetworkInWhichOthersHaveASubnet) {
  Vpc vpc = first_network(demo_mark);
  vpc.parts[0].subnets = 2;
  const plan::Plan plan = plan_network_removal(test_place(), "demo", vpc);
  EXPECT_THAT(test::titles(plan), Not(Contains(StartsWith("Delete network"))));
  EXPECT_THAT(plan.notes(), ElementsAre(HasSubstr("demo-net-1 stays")));
}

TEST(Networks, AreFinishedAfterAFailedRun) {
  Vpc vpc = first_network(demo_mark);
  EXPECT_TRUE(networks_for("demo", vpc).empty());
  vpc.parts.pop_back();
  EXPECT_THAT(test::titles(networks_for("demo", vpc)),
              ElementsAre("Create firewall rule demo-internal-1"));
}

TEST(Networks, AreNotSharedWithANamesakeInAnotherRegion) {
  const Vpc vpc = first_network("Made by xpk for cluster demo in us-west4");
  EXPECT_THAT(test::error_of([&] { networks_for("demo", vpc); }),
              HasSubstr("network demo-net-1 belongs to another cluster"));
}

TEST(Networks, OfAPrivateClusterHaveNatBeforeItIsMade) {
  Options options = gpu_options("b200-8", 2);
  options.privacy.is_private = true;
  const Spec spec = spec_of(options);
  const plan::Plan plan = plan_control_plane(spec, Cloud::assumed(spec, test_place()));
  EXPECT_TRUE(
      test::follows(plan, "Create cluster demo", "Set up Cloud NAT on router demo-net-0-router"));
  EXPECT_THAT(test::argv_of(plan, "Create cluster demo"),
              IsSupersetOf({"--network=demo-net-0", "--subnetwork=demo-sub-0"}));
}

}  // namespace
}  // namespace xpk::cluster
