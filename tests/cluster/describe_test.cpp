#include "xpk/cluster/describe.hpp"

#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

TEST(Report, HasEveryPoolInNumericOrderWithOrWithoutNodes) {
  const std::vector<gcloud::NodePool> pools = {
      {.name = "demo-np-10", .status = "ERROR", .zones = {"a"}, .nodes_per_zone = 2},
      {.name = "demo-np-2", .zones = {"a"}, .nodes_per_zone = 2},
      {.name = "default-pool", .zones = {"a"}, .nodes_per_zone = 6, .autoscales = true}};
  const Occupancy occupancy = {
      .nodes = {{.name = "n0", .pool = "demo-np-2", .is_ready = false, .has_tpus = true},
                {.name = "n1", .pool = "demo-np-2", .is_ready = false, .has_tpus = true},
                {.name = "n2", .pool = "default-pool"}},
      .pods = {{.node = "n0", .tenant = "a", .uses_tpus = true},
               {.node = "n0", .tenant = "b", .uses_tpus = true},
               {.node = "n1", .tenant = "c"}}};
  const Report report = make_report(pools, occupancy);

  using Row = std::tuple<std::string, int, int, int>;
  std::vector<Row> rows;
  rows.reserve(report.pools.size());
  for (const PoolReport& pool : report.pools)
    rows.emplace_back(pool.name, pool.expected_nodes, pool.ready_nodes, pool.nodes);
  EXPECT_THAT(rows, ElementsAre(Row("default-pool", 1, 1, 1), Row("demo-np-2", 2, 0, 2),
                                Row("demo-np-10", 2, 0, 0)));
  EXPECT_EQ(report.tpu_nodes, 2);
  EXPECT_EQ(report.tpu_nodes_in_use, 1);
}

TEST(Tenant, IsTheWorkloadOrTheOwnerButNoServiceOfTheCluster) {
  const auto tenant = [](const char* metadata) {
    return Pod::parse({{"metadata", Json::parse(metadata)}}).tenant;
  };
  EXPECT_EQ(
      tenant(R"({"namespace": "default", "labels": {"jobset.sigs.k8s.io/jobset-name": "train"}})"),
      "train");
  EXPECT_EQ(
      tenant(R"({"namespace": "team", "ownerReferences": [{"kind": "Job", "name": "eval"}]})"),
      "team/eval");
  EXPECT_EQ(tenant(R"({"namespace": "default", "name": "notebook"})"), "notebook");
  EXPECT_EQ(
      tenant(
          R"({"namespace": "default", "ownerReferences": [{"kind": "DaemonSet", "name": "cache"}]})"),
      "");
  EXPECT_EQ(tenant(R"({"namespace": "kube-system", "name": "dns"})"), "");
}

TEST(Tenant, IsAnyPodWithChipsOrOfAJobSetWhateverItsNamespaceIsCalled) {
  const Json plain = R"({"metadata": {"namespace": "ranking-system", "name": "a"}})"_json;
  for (const char* resource : {"google.com/tpu", "nvidia.com/gpu"}) {
    Json pod = plain;
    pod["spec"]["containers"][0]["resources"]["limits"][resource] = 4;
    EXPECT_EQ(Pod::parse(pod).tenant, "ranking-system/a");
  }
  Json pod = plain;
  pod["metadata"]["labels"]["jobset.sigs.k8s.io/jobset-name"] = "train";
  EXPECT_EQ(Pod::parse(pod).tenant, "ranking-system/train");
}

}  // namespace
}  // namespace xpk::cluster
