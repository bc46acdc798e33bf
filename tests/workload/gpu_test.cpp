#include "examples.hpp"
#include "xpk/workload/create.hpp"

namespace xpk::workload {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

Json gpu_pod(const Options& options, bool is_topology_aware = false) {
  const Spec spec = spec_of(options);
  State state = State::assumed(spec, "demo");
  state.gpus.is_topology_aware = is_topology_aware;
  return at(plan_create(spec, state, example_link()).jobsets.front(),
            "/spec/replicatedJobs/0/template/spec/template");
}

Json networks_in(const Json& pod) {
  return each(Json::parse(entry_at(pod, "/metadata/annotations", "networking.gke.io/interfaces")),
              "/network");
}

TEST(GpuPods, OfEveryFamilyHaveSharedMemoryAndTheRamdiskAndNothingTwice) {
  for (const char* type : {"l4-1", "a100-40gb-8", "h100-80gb-8", "h100-mega-80gb-8", "h200-141gb-8",
                           "b200-8", "gb200-4"}) {
    Options options = options_for(type);
    options.ramdisk.directory = "local";
    options.env = {"LD_LIBRARY_PATH=/mine"};
    const Json pod = gpu_pod(options)["spec"];
    const Json& main = at(pod, "/containers/0");
    const Json paths = each(main["volumeMounts"], "/mountPath");
    EXPECT_THAT(paths, testing::AllOf(Contains("/dev/shm").Times(1), Contains("/local"))) << type;
    EXPECT_THAT(each(pod["volumes"], "/name"),
                testing::IsSupersetOf(each(main["volumeMounts"], "/name")));
    EXPECT_THAT(each(main["env"], "/name"), Contains("LD_LIBRARY_PATH").Times(1));
    EXPECT_THAT(each(main["env"], "/value"), Contains("/mine"));
  }
}

TEST(GpuPods, KeepTheirNetworksWithOrWithoutTopology) {
  for (const bool is_aware : {false, true}) {
    const Json pod = gpu_pod(options_for("h100-80gb-8"), is_aware);
    EXPECT_THAT(networks_in(pod), ElementsAre("default", "vpc1", "vpc2", "vpc3", "vpc4"));
    EXPECT_EQ(at(pod, "/metadata/annotations").contains("kueue.x-k8s.io/podset-preferred-topology"),
              is_aware);
  }
}

TEST(GpuPods, TakeAClustersOwnNetworksWithDefaultFirstAndRdmaLast) {
  Json sets;
  for (const auto& [name, mode] :
       {std::pair("a-roce", "RDMA"), std::pair("default", ""), std::pair("nic", "NetDevice")}) {
    sets["items"].push_back({{"metadata", {{"name", name}}}, {"spec", {{"deviceMode", mode}}}});
  }
  const Spec spec = spec_for("b200-8");
  const std::vector replies = {test::printed(sets.dump()), test::printed(R"({"items": []})")};
  Json pod;
  pod::add_gpu_support(pod, spec.device,
                       pod::GpuSetting::parse(spec.device, example_link(), replies));
  EXPECT_THAT(networks_in(pod), ElementsAre("default", "nic", "a-roce"));
}

TEST(GpuPods, WithoutGpuDirectSelectTheirAcceleratorUnlessAGateChooses) {
  Options options = options_for("l4-1");
  EXPECT_EQ(at(gpu_pod(options), "/spec/nodeSelector"),
            Json({{"cloud.google.com/gke-accelerator", "nvidia-l4"}}));
  options.scheduler = gating_scheduler;
  const Json pod = gpu_pod(options)["spec"];
  EXPECT_EQ(at(pod, "/schedulingGates/0/name"), "gke.io/topology-aware-auto-train");
  EXPECT_FALSE(pod.contains("nodeSelector") || pod.contains("schedulerName"));
}

TEST(GpuPods, GetTheCommandIntactAsAVariableToo) {
  Options options = options_for("l4-1");
  options.command = R"(grep "\d" x)";
  EXPECT_THAT(each(at(gpu_pod(options), "/spec/containers/0/env"), "/value"),
              Contains(*options.command));
}

TEST(GpuWorkloads, AreSizedByNodesAndWarnOfFlagsForTpus) {
  Options options = options_for("h200-141gb-8");
  options.num_slices = "4";
  options.debug = {.logs = true, .stacktrace_sidecar = true};
  Problems problems;
  EXPECT_EQ(make_spec(problems, options, {}).vms(), 1);
  EXPECT_THAT(problems.notes(),
              ElementsAre(HasSubstr("--num-nodes=4"), HasSubstr("--deploy-stacktrace-sidecar"),
                          HasSubstr("NCCL_DEBUG")));
  options.num_nodes = "3";
  EXPECT_EQ(spec_of(options).vms(), 3);
}

TEST(GpuWorkloads, AreBuiltForTheProcessorOfTheirMachines) {
  Options options = options_for("gb200-4");
  options.image.reset();
  EXPECT_EQ(spec_of(options).build.value().platform, "linux/arm64");
}

}  // namespace
}  // namespace xpk::workload
