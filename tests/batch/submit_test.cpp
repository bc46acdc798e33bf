#include "xpk/batch/submit.hpp"

#include "batch/examples.hpp"
#include "xpk/hardware/catalog.hpp"

namespace xpk::batch {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const access::Link demo = {.cluster = "demo", .context = {.name = "demo"}};

State cluster_of(const Spec& spec, const std::string& device) {
  State state = State::assumed(spec);
  state.device = hardware::find_device(device);
  return state;
}

Json pod_on(const std::string& device, const std::string& options) {
  const Spec spec = spec_of(options);
  return at(plan_submission(spec, cluster_of(spec, device), demo).objects.job,
            "/spec/template/spec");
}

TEST(PlanSubmission, APodToleratesTheNodesThatKueueWillSendItTo) {
  EXPECT_THAT(pod_on("v5p-16", "-c2")["tolerations"].dump(), HasSubstr("google.com/tpu"));
  EXPECT_THAT(pod_on("v5p-16", "-N2")["tolerations"].dump(),
              testing::Not(HasSubstr("google.com/tpu")));
  const Spec spec = spec_of("--gpus-per-task 1");
  State state = cluster_of(spec, "b200-8");
  state.records.metadata["capacity_type"] = "FLEX_START";
  EXPECT_THAT(plan_submission(spec, state, demo).objects.job.dump(), HasSubstr("gke-queued"));
}

TEST(PlanSubmission, RetriesNothingAndLetsAnArrayOutliveAFailure) {
  const auto job = [](const std::string& options) {
    const Spec spec = spec_of(options);
    return plan_submission(spec, State::assumed(spec), demo).objects.job.at("spec");
  };
  EXPECT_EQ(job("-N2").at("backoffLimit"), 0);
  EXPECT_EQ(text_at(job("-N2"), "/template/spec/restartPolicy"), "Never");
  EXPECT_EQ(job("-a 1-3").at("backoffLimitPerIndex"), 0);
  EXPECT_FALSE(job("-a 1-3").contains("backoffLimit"));
  EXPECT_FALSE(job("--no-requeue").contains("podFailurePolicy"));
  EXPECT_EQ(text_at(job("--requeue"), "/podFailurePolicy/rules/0/action"), "Ignore");
}

TEST(PlanSubmission, GivesEachTaskOfAnArrayAllOfTheTimeLimit) {
  const auto limits_of = [](const std::string& options) {
    const Spec spec = spec_of(options);
    const Json job = plan_submission(spec, State::assumed(spec), demo).objects.job;
    return std::pair(entry_at(job, "/metadata/labels", "kueue.x-k8s.io/max-exec-time-seconds"),
                     number_at(job, "/spec/template/spec/activeDeadlineSeconds"));
  };
  EXPECT_THAT(limits_of("-a 1-9%3 -t 5"), testing::Pair("", 300));
  EXPECT_THAT(limits_of("-a 1-3%3 -t 5"), testing::Pair("300", 0));
  EXPECT_THAT(limits_of("-N2 -t 5"), testing::Pair("300", 0));
}

TEST(PlanSubmission, GivesAJobTheGpusOfAVmUnlessItAsksForFewer) {
  const Json pod = pod_on("l4-8", "-n2");
  EXPECT_EQ(at(pod, "/containers/1/resources/limits").at(gpu_resource), "4");
  EXPECT_EQ(pod.at("nodeSelector"), Json({{kube::label::gpu_accelerator, "nvidia-l4"}}));
  EXPECT_EQ(
      at(pod_on("l4-8", "--gres=gpu:l4:1"), "/containers/0/resources/limits").at(gpu_resource),
      "1");
  EXPECT_FALSE(pod_on("l4-8", "--gpus=0").contains("nodeSelector"));
}

TEST(PlanSubmission, PlacesItsPodsAsAWorkloadDoes) {
  const auto pod_in = [](const std::string& accelerator, const access::Records::Data& metadata,
                         const char* options) {
    const Spec spec = spec_of(options);
    State state = State::assumed(spec);
    state.records.metadata = metadata;
    state.records.set_autoprovisioned(accelerator, 0, 64);
    return at(plan_submission(spec, state, demo).objects.job, "/spec/template/spec");
  };
  const char* const tpus = "--gpus-per-task=google.com/tpu:4";
  EXPECT_EQ(entry_at(pod_on("v5p-16", tpus), "/nodeSelector", kube::label::tpu_topology), "2x2x2");

  const Json spot = pod_in("tpu-v6e-slice", {{"capacity_type", "SPOT"}}, tpus);
  EXPECT_EQ(spot.at("nodeSelector"), Json({{kube::label::tpu_accelerator, "tpu-v6e-slice"},
                                           {kube::label::tpu_topology, "2x2"},
                                           {"cloud.google.com/gke-spot", "true"}}));
  EXPECT_EQ(spot.at("tolerations").back().at("key"), "cloud.google.com/gke-spot");

  const access::Records::Data reserved = {{"capacity_type", "RESERVATION"},
                                          {"reservation_id", "mine"}};
  EXPECT_EQ(pod_in("nvidia-l4", reserved, "--gpus=1").at("nodeSelector"),
            Json({{kube::label::gpu_accelerator, "nvidia-l4"},
                  {"cloud.google.com/reservation-name", "mine"}}));
  EXPECT_FALSE(pod_in("nvidia-l4", reserved, "-N1").contains("nodeSelector"));
}

TEST(PlanSubmission, AddsWhatAGpuFamilyNeeds) {
  const Json pod = pod_on("h100-mega-80gb-8", "-n2");
  EXPECT_EQ(text_at(pod, "/initContainers/0/name"), "tcpxo-daemon");
  EXPECT_EQ(text_at(pod, "/containers/1/env/0/value"), "1");
  EXPECT_GT(at(pod, "/containers/1/volumeMounts").size(), 1U);
}

TEST(PlanSubmission, RefusesAcceleratorsThatTheClusterLacks) {
  const auto refusal = [](const char* device, const char* options) {
    return test::error_of([&] { pod_on(device, options); });
  };
  EXPECT_THAT(refusal("l4-8", "-n3"), HasSubstr("8 GPUs of a VM cannot be divided among 3 tasks"));
  EXPECT_THAT(refusal("l4-2", "-n2 --gpus-per-task=2"),
              HasSubstr("job.sh:1: --gpus-per-task asks for 4"));
  EXPECT_THAT(refusal("l4-2", "--gres=gpu:a100:1"), HasSubstr("the model a100"));
  EXPECT_THAT(refusal("v5p-8", "--gres=gpu:1"), HasSubstr("has v5p-8"));
  EXPECT_EQ(text_at(pod_on("v5p-8", "--gpus-per-task=google.com/tpu:4"), "/tolerations/0/key"),
            "google.com/tpu");
}

TEST(PlanSubmission, TellsOfAQueueThatWillNeverAdmitTheJob) {
  const auto notes = [](const std::string& options) {
    const Spec spec = spec_of(options);
    State state = State::assumed(spec);
    state.queue = {.name = "q", .quotas = {{.flavor = "f", .resource = "cpu", .nominal = "32"}}};
    return plan_submission(spec, state, demo).notes;
  };
  EXPECT_THAT(notes("-N2 -n2 -c8"), IsEmpty());
  EXPECT_THAT(notes("-N2 -n2 -c9"), ElementsAre(HasSubstr("too small a quota of cpu")));
  EXPECT_THAT(notes("--mem 1G"), ElementsAre(HasSubstr("--memory-limit")));
}

struct SubmitJob : test::Rig {
  Spec spec = spec_of("-N1");
  Objects objects = plan_submission(spec, State::assumed(spec), demo).objects;

  std::string failure() {
    return test::error_of([&] { submit(executor, objects, demo.context); });
  }
};

TEST_F(SubmitJob, TakesTheJobBackAfterAnInterrupt) {
  runner.expect("create");
  runner.expect("create").takes(5s);
  runner.interrupt_at(1s);
  runner.expect("delete jobs.batch");
  runner.expect("delete configmaps,services");
  EXPECT_THAT(failure(), HasSubstr("interrupted"));
}

TEST_F(SubmitJob, SaysSoIfItCannotTakeItBack) {
  runner.expect("create");
  runner.expect("create").fails("connection reset");
  runner.expect("delete jobs.batch").fails("connection refused").repeatedly();
  EXPECT_THAT(failure(), HasSubstr("may have been submitted all the same"));
}

TEST_F(SubmitJob, LeavesAnotherJobOfThatNameAlone) {
  runner.expect("create").fails(
      "Error from server (AlreadyExists): configmaps \"job\" already exists");
  EXPECT_THAT(failure(), HasSubstr("already exists"));
}

}  // namespace
}  // namespace xpk::batch
