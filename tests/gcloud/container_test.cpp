#include "xpk/gcloud/container.hpp"

#include "support/support.hpp"

namespace xpk::gcloud {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const Place in_zone = Place::at("p", "us-east5-a");
const ClusterRef demo{.project = "p", .location = "us-east5", .name = "demo"};

plan::Outcome some_clusters() {
  return test::printed(R"([{"name": "demo-2", "location": "us-east5-a"},
                           {"name": "demo", "location": "us-east5"},
                           {"name": "both", "location": "us-east5"},
                           {"name": "both", "location": "us-east5-a"},
                           {"name": "next-door", "location": "us-east5-b"},
                           {"name": "far", "location": "us-east50"}])");
}

TEST(FindCluster, MatchesTheExactNameInTheZoneAndThenTheRegion) {
  const auto location_of = [](const std::string& name) {
    const auto cluster = find_cluster(in_zone, name, some_clusters());
    return cluster ? cluster->ref.location : "nowhere";
  };
  EXPECT_EQ(location_of("demo"), "us-east5");
  EXPECT_EQ(location_of("both"), "us-east5-a");
  for (const char* name : {"dem", "next-door", "far"}) EXPECT_EQ(location_of(name), "nowhere");
  EXPECT_EQ(clusters_in(in_zone, some_clusters()).size(), 5U);
}

TEST(FindCluster, AListingThatMissedTheRegionProvesNoAbsence) {
  plan::Outcome listing = test::printed("[]");
  listing.err = "WARNING: The following zones did not respond: europe-west4-a.";
  EXPECT_FALSE(find_cluster(in_zone, "demo", listing));
  listing.err = "WARNING: The following zones did not respond: us-east5-a.";
  EXPECT_THAT(test::error_of([&] { find_cluster(in_zone, "demo", listing); }),
              HasSubstr("could not list all clusters in us-east5"));
}

TEST(FindCluster, TheErrorPointsToOtherZonesAndSimilarNames) {
  EXPECT_THAT(no_such_cluster(in_zone, "far", some_clusters()).problems()[0].hint,
              HasSubstr("in us-east50. Check --zone."));
  EXPECT_THAT(no_such_cluster(in_zone, "dmeo", some_clusters()).problems()[0].hint,
              HasSubstr("Did you mean demo?"));
}

TEST(ClusterReply, GivesPoolsWithTheirNodesAndTheirTrouble) {
  const Cluster cluster = Cluster::parse("p", R"({
    "name": "demo", "location": "us-east5", "releaseChannel": {"channel": "UNSPECIFIED"},
    "nodePools": [{"name": "demo-np-0", "status": "ERROR", "conditions": [{"message": "None left"}],
                   "locations": ["us-east5-a", "us-east5-b"], "initialNodeCount": 4,
                   "placementPolicy": {"tpuTopology": "4x4"}, "config": {"spot": true}}]})"_json);
  EXPECT_EQ(cluster.ref.context(), "gke_p_us-east5_demo");
  EXPECT_EQ(cluster.channel, "");
  const NodePool& pool = cluster.pools.at(0);
  EXPECT_EQ(std::tuple(pool.nodes(), pool.topology, pool.spot, pool.status_message),
            std::tuple(8, "4x4", true, "None left"));
}

using PoolOperations = test::Rig;

TEST_F(PoolOperations, AreStartedWithoutWaitingAndJudgedByOneListing) {
  plan::Plan plan;
  for (const std::string pool : {"a", "b", "c"}) {
    plan.add({.title = "Create " + pool, .action = create_node_pool(demo, pool, {})});
    runner.expect("node-pools create " + pool)
        .prints(Json{{"name", "op-" + pool}, {"status", "RUNNING"}}.dump());
  }
  runner.expect("operations list").prints(R"([
    {"name": "op-a", "status": "DONE"},
    {"name": "op-b", "status": "DONE", "error": {"code": 8, "message": "GCE_STOCKOUT"}},
    {"name": "op-c", "status": "DONE", "error": {"code": 13}}])");

  EXPECT_THAT(lines(test::error_of([&] { executor.run(plan); })),
              testing::IsSupersetOf({"could not create b", "GCE_STOCKOUT", "could not create c",
                                     "GKE gave error code 13."}));
  EXPECT_THAT(runner.lines()[0], AllOf(HasSubstr("--async"), HasSubstr("--cluster=demo")));
}

TEST_F(PoolOperations, DeletingWhatIsGoneSucceeds) {
  runner.expect("delete").fails("ERROR: (gcloud.x) ResponseError: code=404").times(2);
  const auto outcomes = executor.run(plan::Plan(
      {{"Delete pool", delete_node_pool(demo, "a")}, {"Delete cluster", delete_cluster(demo)}}));
  const auto is_tolerated =
      testing::Field(&plan::Outcome::status, plan::Outcome::Status::tolerated);
  EXPECT_THAT(outcomes, ElementsAre(is_tolerated, is_tolerated));
}

}  // namespace
}  // namespace xpk::gcloud
