#include "xpk/backend/gke/gke.hpp"

#include "flow/stage.hpp"
#include "xpk/flow/clusters.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::backend {
namespace {

using namespace test;

/// Cluster demo on GKE, whose pools are made and deleted at once.
struct OnGke : Stage {
  Gke gke{"demo", "my-project", "us-east5-a"};
  std::set<std::string> pools;
  std::map<std::string, std::string> errors;  ///< Of the pools that cannot be made.
  Json operations = Json::array();
  Json labels = Json::object();

  OnGke() {
    make_private_folder(home.path() / ".kube");
    write_file(home.path() / ".kube/config", "contexts: [{name: gke_my-project_us-east5_demo}]");
    const auto serve = [&](const char* fragment, auto reply) {
      runner.expect(fragment).by_default().answers([reply](const process::Command& command) {
        return process::Result{.out = Json(reply(command.argv)).dump()};
      });
    };
    serve("clusters list", [&](auto& /*argv*/) { return Json::array({described()}); });
    serve("get-server-config",
          [](auto& /*argv*/) { return Json{{"validNodeVersions", {"1.35.0-gke.1"}}}; });
    serve("operations list", [&](auto& /*argv*/) { return operations; });
    serve("node-pools", [&](const Strings& argv) { return operate(argv); });
    serve("machine-types describe", [](auto& /*argv*/) { return Json{{"name", "sold"}}; });
    serve("quotas info", [](auto& /*argv*/) { return Json{{"dimensionsInfos", Json::array()}}; });
    serve("clusters update", [&](const Strings& argv) {
      labels = argv.back().starts_with("--update-labels") ? Json{{cluster::search_label, "pools"}}
                                                          : Json::object();
      return described();
    });
    serve("networks list", [](auto& /*argv*/) { return Json::array(); });
  }

  Json described() const {
    Json result = {{"name", "demo"},
                   {"location", "us-east5"},
                   {"status", "RUNNING"},
                   {"resourceLabels", labels},
                   {"currentMasterVersion", "1.35.0-gke.1"}};
    result["maintenancePolicy"]["window"]["maintenanceExclusions"]["xpk"]["endTime"] = "9999";
    for (const std::string& name : pools) {
      result["nodePools"].push_back(
          {{"name", name},
           {"status", errors.contains(name) ? "ERROR" : "RUNNING"},
           {"locations", {"us-east5-a"}},
           {"initialNodeCount", 2},
           {"config", {{"machineType", "ct5p-hightpu-4t"}, {"spot", true}}},
           {"maintenancePolicy", {{"exclusionUntilEndOfSupport", true}}},
           {"placementPolicy", {{"tpuTopology", "2x2x2"}}}});
    }
    return result;
  }

  Json operate(const Strings& argv) {
    const auto verb = std::ranges::find(argv, "node-pools") + 1;
    const std::string& pool = *(verb + 1);
    Json operation = {{"name", std::to_string(operations.size())}, {"status", "DONE"}};
    if (*verb == "delete") pools.erase(pool);
    if (*verb == "create") {
      pools.insert(pool);
      if (errors.contains(pool)) operation["error"]["message"] = errors[pool];
    }
    return operations.emplace_back(operation);
  }

  void add_node(const std::string& pool) {
    Json node = kube::object("v1", "Node", pool + "-0");
    node["metadata"]["labels"][kube::label::node_pool] = pool;
    cluster.put(node);
  }

  flow::Provisioned create(int slices) {
    gke.open(run(), {});
    return flow::create_cluster(run(), gke, slices_of_v5p(slices));
  }

  flow::Provisioned search_for(std::chrono::seconds patience) {
    cluster::Spec spec = slices_of_v5p(2);
    spec.fallback = {.retry_for = patience};
    gke.open(run(), {});
    return flow::create_cluster(run(), gke, spec);
  }

  std::int64_t quota() const {
    return number_at(cluster.find("ClusterQueue", "cluster-queue"),
                     "/spec/resourceGroups/0/flavors/0/resources/0/nominalQuota");
  }
};

TEST_F(OnGke, ThePoolsAndTheQuotaFollowTheSpec) {
  EXPECT_EQ(create(2).vms, 4);
  EXPECT_THAT(pools, ElementsAre("demo-np-0", "demo-np-1"));
  EXPECT_EQ(quota(), 16);
  EXPECT_EQ(terminal.output, "");
}

TEST_F(OnGke, AStockOutAndAMissingQuotaAreTwoKindsOfFailure) {
  errors["demo-np-1"] = "GCE_STOCKOUT";
  EXPECT_EQ(create(2).failure.value().kind(), plan::ErrorKind::stock_out);
  errors["demo-np-1"] = "QUOTA_EXCEEDED";
  const flow::Provisioned made = create(2);
  EXPECT_EQ(made.failure.value().kind(), plan::ErrorKind::no_quota);
  EXPECT_EQ(made.vms, 2);
  EXPECT_EQ(quota(), 8);
  EXPECT_THAT(pools, ElementsAre("demo-np-0"));  // GKE would fill the other later, and bill it.
}

TEST_F(OnGke, APoolThatHasSomeOfItsNodesOutlastsAStockOut) {
  errors["demo-np-1"] = "GCE_STOCKOUT";
  add_node("demo-np-1");
  EXPECT_TRUE(create(2).failure);
  EXPECT_THAT(pools, ElementsAre("demo-np-0", "demo-np-1"));
  EXPECT_THAT(terminal.errors, HasSubstr("demo-np-1 has 1 node, so it stays and is billed"));
  EXPECT_EQ(quota(), 8);
}

TEST_F(OnGke, ASearchStartsOverEveryFiveMinutesUntilItsTimeIsUp) {
  errors["demo-np-1"] = "GCE_STOCKOUT";
  EXPECT_THROW(search_for(std::chrono::minutes(12)), Error);
  EXPECT_THAT(runner.seconds_of("node-pools create demo-np-1"), ElementsAre(0, 300, 600, 720));
  EXPECT_THAT(pools, IsEmpty());
}

TEST_F(OnGke, ASearchDoesNotWaitForAQuota) {
  errors["demo-np-1"] = "QUOTA_EXCEEDED";
  EXPECT_THROW(search_for(std::chrono::hours(6)), Error);
  EXPECT_EQ(calls_with("node-pools create demo-np-1"), 1U);
}

TEST_F(OnGke, ASearchGivesUpNoSliceOnWhichAJobHasStarted) {
  errors["demo-np-1"] = "GCE_STOCKOUT";
  add_node("demo-np-0");
  Json pod = kube::object("v1", "Pod", "early", "default");
  pod["spec"]["nodeName"] = "demo-np-0-0";
  cluster.put(pod);
  EXPECT_THROW(search_for({}), Error);
  EXPECT_THAT(pools, ElementsAre("demo-np-0"));  // GKE would fill the other later, and bill it.
}

TEST_F(OnGke, APreviewLeavesTheCurrentContextAlone) {
  EXPECT_THAT(titles(plan_of(flow::Mode::preview, [&] { create(1); })),
              testing::Contains("Create node pool demo-np-0"));
  EXPECT_EQ(calls_with(" config "), 0U);
  EXPECT_THAT(pools, IsEmpty());
}

TEST_F(OnGke, ANoToAShrinkChangesNothing) {
  create(2);
  terminal.typed = {"n"};
  EXPECT_TRUE(create(1).is_declined);
  EXPECT_EQ(pools.size(), 2U);
  EXPECT_EQ(quota(), 16);
}

TEST_F(OnGke, ANoAfterAJobHasStartedBringsTheLoweredQuotaBack) {
  create(2);
  add_node("demo-np-0");
  add_node("demo-np-1");
  cluster.on_write = [&](const Json& object) {  // Both pools get a job as the quota is lowered.
    if (object["kind"] != "ClusterQueue" || quota() != 8) return;
    for (const char* node : {"demo-np-0-0", "demo-np-1-0"}) {
      Json pod = kube::object("v1", "Pod", node, "default");
      pod["spec"]["nodeName"] = node;
      cluster.put(pod);
    }
  };
  terminal.typed = {"y", "n"};
  EXPECT_TRUE(create(1).is_declined);
  EXPECT_THAT(terminal.errors, HasSubstr("Running on it: demo-np-1-0"));
  EXPECT_EQ(pools.size(), 2U);
  EXPECT_EQ(quota(), 16);
}

TEST_F(OnGke, ADeleteAsksAboutWhatTheClusterHolds) {
  add_workload("train");
  gke.open(run(), {});
  terminal.typed = {"n", "y"};
  EXPECT_FALSE(flow::delete_cluster(run(), gke));
  EXPECT_THAT(terminal.errors, HasSubstr("train"));
  runner.expect("clusters delete demo");
  EXPECT_TRUE(flow::delete_cluster(run(), gke));
}

}  // namespace
}  // namespace xpk::backend
