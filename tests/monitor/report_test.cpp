#include "examples.hpp"
#include "xpk/monitor/inspector.hpp"

namespace xpk::monitor {
namespace {

TEST(Masked, HidesEveryVariablesValueWhereverItIsCopied) {
  EXPECT_EQ(masked(yaml(R"(
              annotations: {kubectl.kubernetes.io/last-applied-configuration: x}
              containers: [{env: [{name: A, value: x}, {name: B, valueFrom: y}], args: [HF_TOKEN=x y]}])")),
            yaml(R"(
              annotations: {}
              containers:
                - {env: [{name: A, value: '***'}, {name: B, valueFrom: y}], args: [HF_TOKEN=*** y]})"));
}

using Inspecting = test::Rig;

TEST_F(Inspecting, ProbesRunSideBySideAndAFailureIsASectionLikeAnyOther) {
  runner.expect("get topologies").prints("topology.kueue.x-k8s.io/super-slice-topology\n");
  runner.expect("describe clusterqueues").fails("Error from server (Forbidden): no");
  runner.expect("get --ignore-not-found").prints("not JSON");
  runner.expect("kubectl").repeatedly();

  const std::vector<Section> sections = run_probes(executor, cluster_probes(train.link, "default"));

  EXPECT_EQ(runner.most_at_once(), plan::Executor::most_programs);
  EXPECT_EQ(std::ranges::count(sections, true, &Section::has_failed), 2);
  EXPECT_THAT(
      as_report(sections),
      HasSubstr("Description: ClusterQueues\n\nFAILED: Error from server (Forbidden): no\n="));
  EXPECT_EQ(further_probes(train.link, sections).size(), 2U);
  EXPECT_THAT(further_probes(train.link, {}), IsEmpty());
}

TEST_F(Inspecting, LinksTheTpuDashboards) {
  runner.expect("dashboards list").prints(R"([{"name": "p/1/d/other", "displayName": "Other"},
      {"name": "p/1/d/abc", "displayName": "GKE - TPU Monitoring Dashboard"}])");
  const std::vector<Probe> probes = cloud_probes(gcloud::Place::at("p", "us-east5-a"), "demo");
  EXPECT_EQ(
      run_probes(executor, std::span(probes).last(1))[0].text,
      "GKE - TPU Monitoring Dashboard: https://console.cloud.google.com/monitoring/dashboards/"
      "builder/abc?project=p&f.rlabel.cluster_name.ClusterName=demo\n");
}

}  // namespace
}  // namespace xpk::monitor
