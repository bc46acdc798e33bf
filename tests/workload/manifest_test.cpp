#include "xpk/workload/manifest.hpp"

#include "examples.hpp"

namespace xpk::workload {
namespace {

using testing::ElementsAre;

Json job_of(const Options& options) {
  const Spec spec = spec_of(options);
  return at(make_jobset(spec, place(spec, {}, "demo")), "/spec/replicatedJobs/0/template/spec");
}

Json pod_of(const Options& options) { return at(job_of(options), "/template/spec"); }

TEST(Manifest, HasAJobForEachSliceAndAPodForEachVm) {
  const Json jobset = make_jobset(spec_for("v5p-128", 3), {});
  const Json& replicated = at(jobset, "/spec/replicatedJobs/0");
  EXPECT_EQ(at(replicated, "/replicas"), 3);
  EXPECT_EQ(at(replicated, "/template/spec/parallelism"), 16);
  EXPECT_EQ(at(replicated, "/template/spec/completions"), 16);
  EXPECT_EQ(at(jobset, "/metadata/labels"), R"({"kueue.x-k8s.io/queue-name": "multislice-queue",
                                                "xpk.google.com/workload": "train"})"_json);
}

TEST(Manifest, FollowsThePlacement) {
  const Json jobset = make_jobset(
      spec_for("v6e-8"), {.pods = {.node_selector = {{"a", "1"}}, .pod_annotations = {{"b", "2"}}},
                          .one_pool_per_slice = false});
  const Json& pod = at(jobset, "/spec/replicatedJobs/0/template/spec/template");
  EXPECT_EQ(at(pod, "/spec/nodeSelector"), R"({"a": "1"})"_json);
  EXPECT_EQ(at(pod, "/metadata/annotations"), R"({"b": "2"})"_json);
  EXPECT_TRUE(at(jobset, "/metadata/annotations").is_null());
}

TEST(Manifest, SplitsATpu7xVmBetweenTwoContainersUnlessToldNotTo) {
  const auto limits_of = [](const Json& job) {
    return each(at(job, "/template/spec/containers"), "/resources/limits").dump();
  };
  Options options = options_for("tpu7x-16");
  EXPECT_EQ(limits_of(job_of(options)), R"([{"google.com/tpu":2},{"google.com/tpu":2}])");
  EXPECT_THAT(each(at(job_of(options), "/podFailurePolicy/rules"), "/onExitCodes/containerName"),
              ElementsAre(Json(), "jax-tpu-1", "jax-tpu-2"));
  options.parallel_containers = false;
  EXPECT_EQ(limits_of(job_of(options)), R"([{"google.com/tpu":4}])");
}

TEST(Manifest, ACpuJobAvoidsTheDefaultPoolAndDefinesNamesBeforeTheirUse) {
  Options options = options_for("n2-standard-32-4");
  options.num_slices = "2";
  const Json pod = pod_of(options);
  const Json& variables = at(pod, "/containers/0/env");
  EXPECT_THAT(at(pod, "/affinity").dump(),
              testing::HasSubstr(R"("NotIn","values":["default-pool"])"));
  EXPECT_EQ(at(pod, "/containers/0/resources/limits/cpu"), 30);
  EXPECT_THAT(each(variables, "/name"),
              ElementsAre("JOBSET_NAME", "REPLICATED_JOB_NAME", "JOB_INDEX", "JOB_COMPLETION_INDEX",
                          "PROCESSES_IN_JOB", "JAX_PROCESS_COUNT", "JAX_COORDINATOR_ADDRESS"));
  EXPECT_EQ(at(variables, "/4/value"), "4");
  EXPECT_EQ(at(variables, "/5/value"), "8");
}

TEST(Manifest, TheUsersVariablesReplaceOursAndNoNameRepeats) {
  Options options = options_for("v5p-8");
  options.debug.logs = true;
  options.env = {"TPU_VMODULE=mine", "JOBSET_NAME=mine"};
  std::multimap<std::string, std::string> values;
  for (const Json pod = pod_of(options); const Json& entry : at(pod, "/containers/0/env")) {
    values.emplace(text_at(entry, "/name"), text_at(entry, "/value"));
  }
  for (const char* name : {"TPU_VMODULE", "JOBSET_NAME"}) {
    ASSERT_EQ(values.count(name), 1U);
    EXPECT_EQ(values.find(name)->second, "mine");
  }
  EXPECT_EQ(values.count("TPU_MIN_LOG_LEVEL"), 1U);
}

TEST(Manifest, NamesAPullSecretOnlyIfThereIsOne) {
  Options options = options_for("v5p-8");
  EXPECT_FALSE(pod_of(options).contains("imagePullSecrets"));
  options.pull_secret = "key";
  EXPECT_EQ(at(pod_of(options), "/imagePullSecrets"), R"([{"name": "key"}])"_json);
}

TEST(Manifest, TheSidecarSharesVolumesButCannotFailTheJob) {
  Options options = options_for("v5p-8");
  options.debug.stacktrace_sidecar = true;
  const Json pod = pod_of(options);
  EXPECT_THAT(each(at(pod, "/containers"), "/name"), ElementsAre("jax-tpu", "stacktrace-explorer"));
  EXPECT_EQ(each(at(pod, "/containers/0/volumeMounts"), "/name"),
            each(at(pod, "/volumes"), "/name"));
  EXPECT_THAT(each(at(pod, "/containers/1/volumeMounts"), "/name"),
              ElementsAre("tpu-stack-trace", "shared-data"));
  EXPECT_EQ(at(job_of(options), "/podFailurePolicy/rules").size(), 2U);
}

TEST(Manifest, TheJobToValidateIsTheOneWithTheLongestName) {
  const Json jobset = make_jobset(spec_for("v5p-8", 11), {});
  const std::vector<Json> jobs = jobs_to_validate(jobset);
  ASSERT_EQ(jobs.size(), 1U);
  EXPECT_EQ(at(jobs[0], "/metadata/name"), "train-slice-job-10");
  EXPECT_EQ(at(jobs[0], "/spec"), at(jobset, "/spec/replicatedJobs/0/template/spec"));
}

}  // namespace
}  // namespace xpk::workload
