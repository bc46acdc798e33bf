#include "support/support.hpp"
#include "xpk/agent/driver/jobs.hpp"
#include "xpk/backend/local/control_plane.hpp"
#include "xpk/backend/local/crds.hpp"
#include "xpk/backend/local/inventory.hpp"
#include "xpk/backend/local/nodes.hpp"
#include "xpk/flow/rehearsal.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/workload/manifest.hpp"

namespace xpk::backend::local {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

cluster::Spec local_spec(const std::string& type, const std::string& slices = "1") {
  Problems problems;
  return cluster::make_spec(problems, "demo",
                            {.scope = cluster::Scope::virtual_nodes,
                             .device = {.device_type = type},
                             .num_slices = slices},
                            {});
}

TEST(VirtualNodes, EveryMachineOfTheCatalogHasASizeAndRoomForItsPod) {
  for (const hardware::Device& device : hardware::all_devices()) {
    if (device.vms_per_slice > 2) continue;
    EXPECT_TRUE(machine_size(device.machine_type)) << device.machine_type;
    if (device.kind != hardware::Kind::cpu) continue;
    const std::string cpus =
        text_at(slice_nodes(local_spec(device.name), "pool").front(), "/status/allocatable/cpu");
    EXPECT_GE(std::stoi(cpus), device.chips_per_vm * 95 / 100 * 1000) << device.name;
  }
}

TEST(VirtualNodes, HaveWhatAWorkloadSelects) {
  const std::vector<Json> nodes = slice_nodes(local_spec("tpu7x-128"), "demo-np-0");
  ASSERT_EQ(nodes.size(), 16);
  const Json& labels = nodes[15]["metadata"]["labels"];
  EXPECT_EQ(labels["kubernetes.io/hostname"], "demo-np-0-15");
  EXPECT_EQ(labels["cloud.google.com/gke-tpu-topology"], "4x4x4");
  EXPECT_EQ(labels["cloud.google.com/placement-policy-name"], "tpu7x-128-4x4x4-placement-policy");
  EXPECT_EQ(nodes[0]["spec"]["taints"][0]["key"], "google.com/tpu");
  EXPECT_EQ(nodes[0]["status"]["allocatable"]["google.com/tpu"], "4");
}

TEST(LocalContents, APoolThatWasCutShortGetsOnlyItsMissingNodes) {
  const cluster::Spec spec = local_spec("v5p-32");
  Inventory contents = Inventory::assumed(spec);
  contents.pools = {.resized = {{.name = "demo-np-0"}}};
  contents.node_names = {"demo-np-0-0", "demo-np-0-1", "demo-np-0-3"};
  for (const Json& node : default_nodes(spec)) contents.node_names.insert(kube::name_of(node));
  const plan::Plan plan = plan_contents(spec, contents, {.name = "test"});
  EXPECT_EQ(kube::name_of(test::objects_of(plan, "Add 1 node to demo-np-0").at(0)), "demo-np-0-2");
  EXPECT_TRUE(test::follows(plan, "Record 1 slice of v5p-32", "Add 1 node to demo-np-0"));
  EXPECT_THAT(plan.losses(), IsEmpty());
}

TEST(RehearsalJobs, KeepEachSliceToAPoolOfItsOwnAndKeepTheUsersAffinity) {
  Problems problems;
  const workload::Spec spec = workload::make_spec(problems,
                                                  {.name = "w",
                                                   .command = "true",
                                                   .device = {.device_type = "n2-standard-32-2"},
                                                   .num_slices = "2",
                                                   .image = "i"},
                                                  {});
  Json jobset = workload::make_jobset(spec, workload::place(spec, {}, "demo"));
  jobset["metadata"]["uid"] = "u";
  const std::vector<Json> jobs = agent::jobs_of(jobset);
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(kube::name_of(jobs[1]), "w-slice-job-1");
  const Json& pod = jobs[1]["spec"]["template"];
  const Json& rule =
      pod["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"][0];
  EXPECT_EQ(rule["topologyKey"], "cloud.google.com/gke-nodepool");
  EXPECT_EQ(rule["labelSelector"]["matchExpressions"][0]["values"][0],
            pod["metadata"]["labels"]["jobset.sigs.k8s.io/job-key"]);
  EXPECT_TRUE(pod["spec"]["affinity"].contains("nodeAffinity"));

  jobset["metadata"].erase("annotations");
  EXPECT_FALSE(
      agent::jobs_of(jobset)[0]["spec"]["template"]["spec"]["affinity"].contains("podAffinity"));
}

TEST(LocalControlPlane, ListensOnlyOnLoopbackAndInItsFolder) {
  const plan::Plan plan = plan_store({.name = "demo", .folder = "/nowhere/demo"}, {.port = "6443"});
  const auto argv = [&](const char* title) {
    return std::get<plan::StartDaemon>(test::step_of(plan, title).action).argv;
  };
  EXPECT_THAT(argv("Start etcd"), testing::Not(Contains(HasSubstr("http"))));
  EXPECT_THAT(argv("Start kube-apiserver"),
              testing::IsSupersetOf({"--bind-address=127.0.0.1", "--anonymous-auth=false"}));
}

TEST(LocalSite, OfALaterFormatIsRefused) {
  const TemporaryFolder folder;
  const Site site{.name = "demo", .folder = folder.path()};
  write_file(site.record_file(), R"({"format": 1, "port": 6443})");
  EXPECT_EQ(site.port(), 6443);
  EXPECT_FALSE(site.runs_pods());
  write_file(site.record_file(), record_of("6443", Mode::runs_plainly, {}));
  EXPECT_EQ(site.port(), 6443);
  EXPECT_EQ(site.mode(), Mode::runs_plainly);
  write_file(site.record_file(), R"({"format": 3})");
  EXPECT_THAT(test::error_of([&] { site.port(); }), HasSubstr("made by a later xpk"));
}

struct CrdFolder : testing::Test {
  TemporaryFolder folder;
  Problems problems;

  void write(const Path& name, const std::string& scope) const {
    std::filesystem::create_directories((folder.path() / name).parent_path());
    write_file(folder.path() / name,
               "\xef\xbb\xbfkind: Deployment\r\n---\r\nkind: CustomResourceDefinition\r\nmetadata: "
               "{name: workloads.kueue.x-k8s.io}\r\n"
               "spec: {conversion: {strategy: Webhook}, scope: " +
                   scope + "}\r\n");
  }
};

TEST_F(CrdFolder, GivesThePinnedReleasesCrdsWithoutTheirWebhooks) {
  write("kueue-v0.12.2/all.yaml", "old");
  write("kueue-v0.17.1/all.YML", "new");
  const std::vector<Json> crds = check_crds(problems, folder.path());
  ASSERT_EQ(crds.size(), 1);
  EXPECT_EQ(crds[0]["spec"], Json({{"scope", "new"}}));

  const plan::Plan plan =
      plan_kinds({.name = "test"}, crds, "crd.example/jobsets.jobset.x-k8s.io\n");
  Strings names;
  for (const Json& crd : test::objects_of(plan, "Add the kinds of JobSet and Kueue"))
    names.push_back(kube::name_of(crd));
  EXPECT_EQ(std::ranges::count(names, "workloads.kueue.x-k8s.io"), 1);
  EXPECT_THAT(names, testing::AllOf(Contains("clusterqueues.kueue.x-k8s.io"),
                                    testing::Not(Contains(HasSubstr("jobsets")))));
}

TEST_F(CrdFolder, WithOneCrdTwiceIsAmbiguous) {
  write("a.yaml", "a");
  write("b.yaml", "b");
  check_crds(problems, folder.path());
  EXPECT_THAT(test::texts_of(problems),
              ElementsAre(HasSubstr("has workloads.kueue.x-k8s.io twice")));
}

}  // namespace
}  // namespace xpk::backend::local
