#include "xpk/flow/clusters.hpp"

#include "stage.hpp"

namespace xpk::flow {
namespace {

using namespace test;

struct Clusters : Stage {
  void fail_a_pool(bool is_new) {
    backend.alter = [is_new](Provisioned& made) {
      made.vms = 2;
      made.lacks_only_new_pools = is_new;
      made.failure = plan::failure_of(
          plan::Plan({{.title = "Create a pool", .action = plan::Run{.argv = {"gcloud"}}}}),
          std::array{plan::Outcome{.status = plan::Outcome::Status::failed,
                                   .failure = {.kind = plan::ErrorKind::stock_out}}});
    };
  }
};

TEST_F(Clusters, OneThatLacksAPoolSaysWhatItCanBeUsedWith) {
  fail_a_pool(/*is_new=*/true);
  EXPECT_EQ(create_cluster(run(), backend, slices_of_v5p(3)).failure.value().kind(),
            plan::ErrorKind::stock_out);
  EXPECT_THAT(terminal.errors, HasSubstr("can be used with 1 slice"));
  EXPECT_THAT(terminal.errors, HasSubstr("--num-slices=3"));
}

TEST_F(Clusters, OnlyTheFailureOfANewPoolCanBeIgnored) {
  xpk::cluster::Spec spec = slices_of_v5p(3);
  spec.ignores_pool_errors = true;
  fail_a_pool(/*is_new=*/true);
  EXPECT_FALSE(create_cluster(run(), backend, spec).failure);
  fail_a_pool(/*is_new=*/false);
  EXPECT_TRUE(create_cluster(run(), backend, spec).failure);
}

TEST_F(Clusters, OneIsForgottenOnlyOnceItIsGone) {
  terminal.typed = {"n", "y", "y"};
  EXPECT_FALSE(delete_cluster(run(), backend));
  runner.expect("remove").fails("no");
  EXPECT_THROW(delete_cluster(run(), backend), plan::StepError);
  EXPECT_THAT(backend.asked, IsEmpty());
  runner.expect("remove");
  EXPECT_TRUE(delete_cluster(run(), backend));
  EXPECT_THAT(backend.asked, ElementsAre("forget"));
}

TEST_F(Clusters, APreviewOfADeleteForgetsNothing) {
  EXPECT_THAT(plan_of(Mode::preview, [&] { delete_cluster(run(), backend); }).losses(),
              ElementsAre("All of it goes."));
  EXPECT_THAT(backend.asked, IsEmpty());
}

TEST_F(Clusters, ADescriptionHasTheNodesAndTheRecords) {
  cluster.put_yaml("{kind: Node, metadata: {name: n, labels: {cloud.google.com/gke-nodepool: p}}}");
  cluster.put_yaml(
      "{kind: ConfigMap, metadata: {name: demo-resources-configmap, namespace: default}, data: "
      "{v5p-16: '4'}}");
  const auto [report, records, link, gke, cost] = describe_cluster(run(), backend);
  EXPECT_EQ(report.pools.at(0).name, "p");
  EXPECT_EQ(records.devices().at(0).second, 4);
}

TEST_F(Clusters, ACacheReplacesSomeoneElsesDaemonSetOnlyAfterAYes) {
  cluster.put_yaml("{kind: DaemonSet, metadata: {name: agent}}");
  const xpk::cluster::CacheSpec spec = {.key = "agent", .image = "big:1", .node_label = "tpu"};
  terminal.typed = {"n", "y"};
  EXPECT_FALSE(cache_image(run(), backend, spec));
  EXPECT_FALSE(cluster.find("DaemonSet", "agent").contains("spec"));
  EXPECT_TRUE(cache_image(run(), backend, spec));
  EXPECT_EQ(text_at(cluster.find("DaemonSet", "agent"), "/spec/template/spec/containers/0/image"),
            "big:1");
}

}  // namespace
}  // namespace xpk::flow
