#include "xpk/monitor/describe.hpp"

#include "examples.hpp"

namespace xpk::monitor {
namespace {

Json pending(const std::string& message, const std::string& name = "train") {
  return holding(a_record(name), "QuotaReserved", "Pending", message, "False");
}

TEST(Describe, GivesTheCauseOfEachPendingMessageAndShowsTheOriginal) {
  const std::string lead = "couldn't assign flavors to pod set slice-job: ";
  const std::string busy =
      "insufficient unused quota for google.com/tpu in flavor f, 4 more needed";
  const std::string too_big =
      "insufficient quota for google.com/tpu in flavor g, request > maximum capacity (16 > 8)";
  struct Case {
    std::string message;
    const char* cause;
    Json can_fit;
  };
  const std::vector<Case> cases = {
      {lead + busy, "quota_in_use", true},
      {lead + too_big, "over_quota", false},
      {lead + "resource cpu unavailable in ClusterQueue", "resource_not_covered", false},
      {lead + "flavor f doesn't match node affinity", "wrong_hardware", false},
      {lead + "untolerated taint {a b NoSchedule} in flavor f", "wrong_hardware", false},
      {lead + R"(topology "t" doesn't allow to fit any of 4 pod(s))", "topology_full", {}},
      {lead + R"(topology "t" allows to fit only 2 out of 4 pod(s))", "topology_full", {}},
      {lead + "no topology domains at level: block", "topology_full", {}},
      {lead + R"(Flavor "f" does not support TopologyAwareScheduling)", "topology_mismatch", false},
      {lead + R"(Flavor "f" supports only TopologyAwareScheduling)", "topology_mismatch", false},
      {lead + R"(Flavor "f" does not contain the requested level)", "topology_mismatch", false},
      {lead + busy + ". Pending the preemption of 1 workload(s)", "preempting", true},
      {"LocalQueue lq doesn't exist", "queue_missing", {}},
      {"ClusterQueue cq doesn't exist", "queue_missing", {}},
      {"LocalQueue lq is inactive", "queue_inactive", {}},
      {"ClusterQueue cq is inactive", "queue_inactive", {}},
      {"LocalQueue lq is stopped", "queue_inactive", {}},
      {"ClusterQueue cq is stopped", "queue_inactive", {}},
      // One flavor that will do is enough, but every pod set has to fit.
      {lead + "flavor e doesn't match node affinity, " + too_big + ", " + busy, "quota_in_use",
       true},
      {lead + busy + "; " + lead + too_big, "over_quota", false},
      {lead + too_big + "; " + lead + busy, "over_quota", false},
      {"something new", "in_line", {}},
  };
  for (const auto& [message, cause, can_fit] : cases) {
    const Description description = describe({.status = status_of(pending(message))});
    EXPECT_EQ(description.cause.code, cause) << message;
    EXPECT_EQ(as_json(description)["queue"]["can_fit"], can_fit) << message;
    EXPECT_THAT(as_text(description), HasSubstr(message));
  }
}

Pod unplaced(int worker) {
  Pod pod = Pod::parse(a_pod(0, worker, "Pending"));
  pod.why_unscheduled = "no room";
  return pod;
}

TEST(Describe, APreemptorWaitsForItsVictimsAndIsNotStuck) {
  const Description description = describe(
      {.status = status_of(admitted(a_record())), .pods = {unplaced(0)}, .victims = {"low"}});
  EXPECT_EQ(description.cause.code, "preempting");
  EXPECT_THAT(as_text(description),
              testing::AllOf(HasSubstr("low"), testing::Not(HasSubstr("Stuck"))));
}

TEST(Describe, NamesTheQuotaThatAFinishedSliceGaveBackBeforeARestart) {
  const Json record = with(admitted(a_record()), "status: {reclaimablePods: [{count: 2}]}");
  const auto cause = [&](const Json& jobset) {
    return describe({.status = status_of(record, jobset), .pods = {unplaced(0)}}).cause.code;
  };
  EXPECT_EQ(cause(with(a_jobset(), "status: {restarts: 1}")), "quota_given_back");
  EXPECT_EQ(cause(a_jobset()), "unschedulable");
}

TEST(Describe, PointsToTheLogOfAHeadThatFailed) {
  Pod head = Pod::parse(a_pod(0, 0, "Failed", "{terminated: {exitCode: 1}}"));
  head.job = "pathways-head";
  EXPECT_THAT(as_text(describe({.status = status_of(a_record(), holding(a_jobset(), "Failed")),
                                .pods = {head}})),
              HasSubstr("xpk workload logs train\n"));
}

TEST(Describe, CountsTheSidecarsThatKueueChargesFor) {
  const Json record = with(a_record(), R"(
    spec:
      podSets:
        - count: 1
          template:
            spec:
              containers: [{resources: {limits: {cpu: '24'}}}]
              initContainers: [{restartPolicy: Always, resources: {limits: {cpu: '24'}}}])");
  EXPECT_EQ(explain_queueing(status_of(record), {}).needs.at("cpu"), 48);
}

QueueEvidence queues_with_quota(const char* chips) {
  const queueing::Quota quota{.flavor = "f", .resource = "google.com/tpu", .nominal = chips};
  return {.local_queues = std::vector<queueing::Queue>{{.name = "lq", .cluster_queue = "cq"}},
          .cluster_queues = {{.name = "cq", .pending = 7, .quotas = {quota}}}};
}

TEST(Describe, WithoutAMessageTheQueuesGiveTheCause) {
  const auto cause_with = [](const QueueEvidence& queues) {
    return explain_queueing(status_of(a_record()), queues).cause.code;
  };
  EXPECT_EQ(cause_with(queues_with_quota("16")), "in_line");
  QueueEvidence queues = queues_with_quota("8");
  EXPECT_EQ(cause_with(queues), "over_quota");
  queues.cluster_queues[0].can_borrow = true;
  EXPECT_EQ(cause_with(queues), "in_line");
  queues.cluster_queues[0].why_inactive = "FlavorNotFound: no f";
  EXPECT_THAT(as_text(describe({.status = status_of(a_record()), .queues = queues})),
              testing::AllOf(HasSubstr("admits nothing"), HasSubstr("FlavorNotFound")));
  queues.local_queues->clear();
  EXPECT_EQ(cause_with(queues), "queue_missing");
}

TEST(Describe, ThePlaceInTheQueueIsKueuesOrElseByPriorityAndAge) {
  QueueEvidence queues = queues_with_quota("16");
  for (const Json& record : {
           a_record(),
           with(a_record("urgent"),
                "{spec: {priority: 750}, metadata: {creationTimestamp: '2027'}}"),
           with(a_record("older"), "metadata: {creationTimestamp: '2025'}"),
           with(a_record("low"), "{spec: {priority: 100}, metadata: {creationTimestamp: '2025'}}"),
           with(a_record("paused"), "spec: {active: false}"),
           with(a_record("elsewhere"), "spec: {queueName: other}"),
           admitted(a_record("holder")),
           holding(admitted(a_record("done")), "Finished", "Succeeded"),
           with(admitted(a_record("apart")), "status: {admission: {clusterQueue: other}}"),
       }) {
    queues.rivals.push_back(Rival::parse(record));
  }
  Queueing queueing = explain_queueing(status_of(a_record()), queues);
  EXPECT_EQ(std::tuple(queueing.position, queueing.waiting, queueing.is_position_estimated),
            std::tuple(3, 4, true));
  ASSERT_EQ(queueing.holders.size(), 1U);
  EXPECT_EQ(queueing.holders[0].workload.name, "holder");

  queues.pending = yaml("items: [{metadata: {name: jobset-train}, positionInClusterQueue: 4}]");
  queueing = explain_queueing(status_of(a_record()), queues);
  EXPECT_EQ(std::tuple(queueing.position, queueing.waiting, queueing.is_position_estimated),
            std::tuple(5, 7, false));
}

TEST(Describe, EachOtherStateHasItsCause) {
  const Json off = with(a_record(), "spec: {active: false}");
  const Json running = admitted(a_record());
  for (const auto& [status, cause] : std::vector<std::pair<Status, const char*>>{
           {status_of({}, with(a_jobset(), "spec: {suspend: true}")), "not_recorded"},
           {status_of(holding(a_record(), "QuotaReserved")), "admission_checks"},
           {status_of(running), "starting"},
           {status_of(holding(running, "Evicted", "Preempted")), "evicted"},
           {status_of(holding(off, "Evicted", "Deactivated")), "suspended"},
           {status_of(holding(off, "Evicted", "DeactivatedDueToAdmissionCheck")), "deactivated"},
           {status_of(running, holding(a_jobset(), "Completed")), "completed"},
           {status_of(running, holding(a_jobset(), "Failed", "FailedJobs")), "pod_failed"},
           {status_of(running, holding(a_jobset(), "Failed", "ReachedMaxRestarts")),
            "out_of_restarts"},
       }) {
    EXPECT_EQ(describe({.status = status}).cause.code, cause);
  }
}

TEST(Describe, AnImageThatCannotBePulledComesBeforePodsThatWaitForANode) {
  const Json unplaced = holding(with(a_pod(0, 0, "Pending", "{}"), "spec: null"), "PodScheduled",
                                "Unschedulable", "0/4 nodes are available", "False");
  const std::string pull = "{waiting: {reason: ErrImagePull}}";
  const Description description = describe(
      {.status = status_of(admitted(a_record())),
       .pods = pods_of({unplaced, a_pod(1, 0, "Pending", pull), a_pod(1, 1, "Pending", pull)})});
  EXPECT_EQ(description.cause.code, "image_pull");
  EXPECT_THAT(as_text(description),
              testing::AllOf(HasSubstr("2 pods, such as pod-1-0: ErrImagePull"),
                             HasSubstr("0/4 nodes are available")));
}

TEST(Describe, OnlyLastingWarningsAboutThisWorkloadCount) {
  const auto cause_after = [](const Warning& warning) {
    return describe({.status = status_of(admitted(a_record())), .warnings = {warning}}).cause.code;
  };
  const Warning refused{
      .kind = "Job", .name = "train-slice-job-1", .reason = "FailedCreate", .time = "2026-02"};
  EXPECT_EQ(cause_after(refused), "creation_failed");
  EXPECT_EQ(
      cause_after({.kind = "JobSet", .name = "train", .uid = "u1", .reason = "JobCreationFailed"}),
      "creation_failed");
  std::vector<Warning> others(3, refused);
  others[0].name = "train-slice-job-2-slice-job-0";
  others[1].time = "2025";
  others[2].message = "this is an expected, transient error";
  for (const Warning& other : others) EXPECT_EQ(cause_after(other), "starting");
}

TEST(Describe, TheFirstFailureIsTheEarliestAndInATieThatOfTheJobThatIsBlamed) {
  const auto exited = [](int slice, int worker, int code, int second) {
    return a_pod(slice, worker, code == 0 ? "Succeeded" : "Failed",
                 fmt::format("{{terminated: {{exitCode: {}, finishedAt: 'T0{}'}}}}", code, second));
  };
  const Json failed = holding(a_jobset(), "Failed", "", "(first failed job: train-slice-job-1)");
  const Json failure = as_json(
      describe({.status = status_of({}, failed),
                .pods = pods_of({exited(0, 0, 0, 1), exited(0, 1, 143, 2), exited(1, 0, 143, 3),
                                 exited(1, 1, 7, 2)})}))["first_failure"];
  EXPECT_EQ(failure["pod"], "pod-1-1");
  EXPECT_EQ(failure["exit_code"], 7);
}

TEST(Describe, CountsPreemptionsAndShowsNoControlCharacters) {
  const Json record =
      with(holding(admitted(a_record()), "Evicted", "", "Previously: Preempted\x1b for x", "False"),
           "status: {schedulingStats: {evictions: [{reason: Preempted, count: 2}]}}");
  EXPECT_THAT(as_text(describe({.status = status_of(record)})),
              testing::ContainsRegex("Evictions: +2 Preempted\n +Preempted for x\n"));
}

}  // namespace
}  // namespace xpk::monitor
