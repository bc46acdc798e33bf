#include "examples.hpp"
#include "xpk/workload/create.hpp"

namespace xpk::workload {
namespace {

Submission with_a_bucket(Options options, const std::string& path = "/data") {
  options.mounts.mounts = {"gs://corpus:" + path + ":ro"};
  const Spec spec = spec_of(options);
  return plan_create(spec, State::assumed(spec, "demo"), example_link());
}

/// "JOB/CONTAINER" of each that has /data.
Strings mounters_in(const Json& jobset) {
  Strings found;
  for (const Json& job : at(jobset, "/spec/replicatedJobs")) {
    const Json& pod = at(job, "/template/spec/template");
    const std::size_t before = found.size();
    for (const char* list : {"/spec/initContainers", "/spec/containers"}) {
      for (const Json& container : at(pod, list)) {
        if (has(each(at(container, "/volumeMounts"), "/mountPath"), "/data"))
          found.push_back(text_at(job, "/name") + "/" + text_at(container, "/name"));
      }
    }
    const bool mounts = found.size() > before;
    EXPECT_EQ(has(each(at(pod, "/spec/volumes"), "/name"), "gs-corpus"), mounts);
    EXPECT_EQ(entry_at(pod, "/metadata/annotations", "gke-gcsfuse/volumes") == "true", mounts);
    EXPECT_EQ(text_at(pod, "/spec/serviceAccountName") == "xpk-sa", mounts);
  }
  return found;
}

TEST(WorkloadMounts, ReachTheCommandOnEveryKindOfHardwareAndNoSidecar) {
  for (const auto& [device, expected] :
       std::map<std::string, Strings>{{"v5p-8", {"slice-job/jax-tpu"}},
                                      {"tpu7x-16", {"slice-job/jax-tpu-1", "slice-job/jax-tpu-2"}},
                                      {"n2-standard-32-1", {"slice-job/jax-tpu"}},
                                      {"l4-1", {"slice-job/gpu-image"}},
                                      {"h100-mega-80gb-8", {"slice-job/gpu-image"}}}) {
    Options options = options_for(device);
    options.debug.stacktrace_sidecar = true;
    EXPECT_EQ(mounters_in(with_a_bucket(options).jobsets.front()), expected) << device;
  }
}

TEST(WorkloadMounts, ReachTheCommandAndTheWorkersOfPathways) {
  Options options = options_for("v5p-16");
  options.pathways.is_wanted = true;
  options.pathways.sidecar_image = "sidecar:1";
  EXPECT_EQ(mounters_in(with_a_bucket(options).jobsets.front()),
            (Strings{"pathways-head/jax-tpu", "worker/colocated-python-sidecar",
                     "worker/pathways-worker"}));

  options.pathways.headless = true;
  options.pathways.sidecar_image.clear();
  EXPECT_EQ(mounters_in(with_a_bucket(options).jobsets.front()), Strings{"worker/pathways-worker"});
}

TEST(WorkloadMounts, OnTheHostsNetworkUseTheAccountThatGetsTheGrant) {
  const auto names_it = [](const char* device) {
    return contains(with_a_bucket(options_for(device)).jobsets.front().dump(), "hostNetworkPodKSA");
  };
  EXPECT_TRUE(names_it("v5p-8"));
  EXPECT_FALSE(names_it("h200-141gb-8"));
}

TEST(WorkloadMounts, CannotTakeAPathThatThePodNeeds) {
  EXPECT_THAT(test::error_of([] { with_a_bucket(options_for("v5p-8"), "/dev/shm/"); }),
              testing::HasSubstr("cannot be mounted at /dev/shm"));
}

TEST(WorkloadMounts, GpuDirectPodsGetTheirAccountWithNoMount) {
  const Spec spec = spec_for("h200-141gb-8");
  const Submission submission = plan_create(spec, State::assumed(spec, "demo"), example_link());
  EXPECT_EQ(test::titles(submission.mounting.plan), Strings{"Set up the service account xpk-sa"});
}

}  // namespace
}  // namespace xpk::workload
