#include "xpk/workload/create.hpp"

#include "examples.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::workload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const access::Link demo_link = example_link();

TEST(PlanCreate, ValidatesTheJobAndThenSubmitsWithoutAQuestion) {
  const Submission submission = plan_create(spec_for("v5p-8"), {}, demo_link);
  EXPECT_THAT(test::titles(submission.checks), ElementsAre("Validate Job train-slice-job-0"));
  EXPECT_THAT(test::objects_of(submission.changes, "Submit workload train"),
              ElementsAre(submission.jobsets.front()));
  EXPECT_TRUE(submission.changes.losses().empty());
}

TEST(PlanCreate, DeletesExactlyTheOldWorkloadAndOnlyAfterAllElseHasWorked) {
  const Spec spec = spec_for("tpu7x-16");
  State state;
  state.existing = {{.name = "train", .uid = "uid-1", .state = "running"}};
  state.lacks_policy = true;

  const Submission submission = plan_create(spec, state, demo_link);

  const plan::Plan& plan = submission.changes;
  constexpr auto removal = "Delete the old workload train";
  EXPECT_THAT(test::titles(submission.checks), testing::Contains("Validate JobSet train"));
  EXPECT_TRUE(test::follows(plan, removal, "Create placement policy " + spec.device.policy_name()));
  EXPECT_TRUE(test::follows(plan, "Submit workload train", "Wait for its pods to stop"));
  EXPECT_THAT(test::step_of(plan, removal).first_run()->input, HasSubstr(R"({"uid":"uid-1"})"));
  EXPECT_THAT(plan.losses(), ElementsAre(HasSubstr("train exists (running)")));
}

TEST(PlanCreate, HasTheJobSetJudgedBeforeABucketIsGranted) {
  Problems problems;
  Spec spec = spec_for("v5p-8");
  spec.needs = storage::make_needs(problems, {.mounts = {"gs://runs:/out"}}, spec.queue.space);

  const Submission submission = plan_create(spec, State::assumed(spec, "demo"), demo_link);

  EXPECT_TRUE(submission.mounting.has_grants);
  EXPECT_THAT(test::titles(submission.checks), testing::Contains("Validate JobSet train"));
}

struct ObserveCluster : test::Rig {
  static constexpr auto none = R"({"items": []})";
  static constexpr auto not_found = "Error from server (NotFound): no";

  ObserveCluster() { runner.expect("selfsubjectreviews").prints("{}").repeatedly(); }

  void given_resources(const access::Records::Data& resources, std::vector<Json> more = {}) {
    append(more, access::Records{.resources = resources}.objects("demo"));
    more.push_back(spec_for("v5p-8").queue.identity());
    runner.expect("get --ignore-not-found")
        .answers([more](const process::Command& command) {
          Json items = Json::array();
          std::ranges::copy_if(more, std::back_inserter(items), [&](const Json& object) {
            return contains(command.input, kube::kind_of(object));
          });
          return process::Result{.out = Json{{"items", items}}.dump()};
        })
        .times(4);
    runner.expect("/storages").prints(none);
  }
  State state_for(const std::string& device) {
    return observe(executor, demo_link, spec_for(device));
  }
};

TEST_F(ObserveCluster, APlainWorkloadTakesOneRoundOfReads) {
  Json old = kube::object(kube::jobset_api, "JobSet", "train", "default");
  old["status"]["conditions"][0] = {{"type", "Failed"}, {"status", "True"}};
  given_resources({{"v5p-8", "1"}}, std::vector<Json>(1, old));
  const State state = state_for("v5p-8");
  EXPECT_EQ(state.existing.at(0).state, "failed");
  EXPECT_EQ(state.records.devices().size(), 1U);
  EXPECT_EQ(runner.most_at_once(), 6U);
}

TEST_F(ObserveCluster, SaysSoIfJobSetIsNotInstalled) {
  constexpr auto unserved = "error: no matches for kind";
  runner.expect("/storages").prints(none);
  runner.expect("get --ignore-not-found").prints(none);
  runner.expect("get --ignore-not-found").fails(unserved);
  runner.expect("get --ignore-not-found").prints(none).times(2);
  EXPECT_THAT(test::error_of([&] { state_for("v5p-8"); }), HasSubstr("does not have JobSet"));
}

TEST_F(ObserveCluster, GoesWithoutWhatASubmitterMayNotRead) {
  constexpr auto forbidden = "Error from server (Forbidden): no";
  const access::Records records{.resources = {{{"v5p-8", "1"}}}};
  runner.expect("get --ignore-not-found").prints(Json{{"items", records.objects("demo")}}.dump());
  runner.expect("get --ignore-not-found");
  runner.expect("get").fails(forbidden).times(4);
  const State state = state_for("v5p-8");
  EXPECT_EQ(state.records.devices().size(), 1U);
  EXPECT_FALSE(!state.existing.empty() || state.queues || state.lacks_kueue || state.stock.account);
}

TEST_F(ObserveCluster, AsksGcloudForThePolicyOnlyIfNoNodeShowsIt) {
  given_resources({{"tpu7x-16", "2"}});
  runner.expect("/nodes?").prints(R"({"items": [{"metadata": {"labels": {"a": "b"}}}]})");
  EXPECT_FALSE(state_for("tpu7x-16").lacks_policy);

  given_resources({{"tpu7x-16", "2"}});
  runner.expect("/nodes?").fails("Error from server (Forbidden): no").times(2);
  runner.expect("resource-policies describe").fails("ERROR: The resource 'x' was not found");
  EXPECT_TRUE(state_for("tpu7x-16").lacks_policy);
}

TEST_F(ObserveCluster, AWholeSliceLearnsOfSubSlicingInItsFirstReads) {
  given_resources({{"v6e-64", "16"}});
  runner.expect("get topologies").prints(R"({"items": []})");
  EXPECT_EQ(state_for("v6e-64").slicing, access::Slicing::none);

  given_resources({{"v6e-64", "16"}});
  runner.expect("get topologies")
      .prints(R"({"items": [{"metadata": {"name": "sub-slice-topology"}}]})");
  runner.expect("/v1beta2/topologies/sub-slice-topology");
  runner.expect("--raw=/apis/kueue.x-k8s.io").prints(R"({"versions": [{"version": "v1beta2"}]})");
  runner.expect("get --ignore-not-found");
  EXPECT_EQ(state_for("v6e-64").slicing, access::Slicing::sub);
}

TEST_F(ObserveCluster, SlicingIsOnOnlyIfKueueHasItsTopology) {
  for (const bool has_topology : {true, false}) {
    given_resources({{"v6e-64", "16"}});
    runner.expect("get topologies").fails("Error from server (Forbidden): no");
    auto& topology = runner.expect("/v1beta2/topologies/sub-slice-topology");
    if (!has_topology) topology.fails(not_found);
    runner.expect("--raw=/apis/kueue.x-k8s.io").prints(R"({"versions": [{"version": "v1beta2"}]})");
    runner.expect("get --ignore-not-found");
    EXPECT_EQ(state_for("v6e-2x4").slicing == access::Slicing::sub, has_topology);
  }
}

}  // namespace
}  // namespace xpk::workload
