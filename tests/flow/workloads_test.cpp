#include "xpk/flow/workloads.hpp"

#include "stage.hpp"
#include "xpk/flow/inspect.hpp"
#include "xpk/flow/reach.hpp"

namespace xpk::flow {
namespace {

using namespace test;

struct Workloads : Stage {
  Workloads() {
    add_workload("running");
    add_workload("starts", "Other");
    add_workload("waits", "Other");
  }

  static workload::Filter filter(const workload::FilterOptions& typed) {
    Problems none;
    return {none, typed};
  }
  /// A JobSet in a queue, of which Kueue has no record yet.
  void add_unrecorded(const std::string& name, bool is_suspended = true, const char* owners = "") {
    cluster.put_yaml(fmt::format(R"(
      kind: JobSet
      metadata:
        name: {}
        namespace: default
        labels: {{kueue.x-k8s.io/queue-name: multislice-queue}}
        ownerReferences: [{}]
      spec: {{suspend: {}}})",
                                 name, owners, is_suspended));
  }
  Strings remove(const workload::FilterOptions& typed) {
    return delete_workloads(run(), backend, "default", filter(typed));
  }
};

TEST_F(Workloads, AreListedByState) {
  const auto [link, found] =
      list_workloads(run(), backend, "default", filter({.status = "RUNNING"}));
  EXPECT_THAT(found, ElementsAre(testing::Field(&kube::Workload::name, "running")));
}

TEST_F(Workloads, OneThatIsNamedGoesWithoutAQuestion) {
  EXPECT_THAT(remove({.name = "running"}), ElementsAre("running"));
  EXPECT_THAT(cluster.names("JobSet"), ElementsAre("starts", "waits"));
}

TEST_F(Workloads, AMissingNameGetsItsNearMisses) {
  EXPECT_THAT(error_of([&] { remove({.name = "runing"}); }), HasSubstr("Did you mean running?"));
  EXPECT_EQ(calls_with("delete"), 0U);
}

TEST_F(Workloads, ManyGoOnlyAfterAYes) {
  terminal.typed = {"n"};
  EXPECT_THAT(remove({}), IsEmpty());
  EXPECT_EQ(calls_with("delete"), 0U);
}

TEST_F(Workloads, OneThatStartsOrComesWhileTheQuestionStandsIsSpared) {
  terminal.typed = {"y"};
  terminal.while_asking = [&] {
    add_workload("starts");
    add_workload("late", "Other");
  };
  EXPECT_THAT(remove({.status = "QUEUED"}), ElementsAre("waits"));
  EXPECT_THAT(cluster.names("JobSet"), ElementsAre("running", "starts", "late"));
}

TEST_F(Workloads, OneThatStartsWhileOthersAreDeletedIsSpared) {
  options.agrees = true;
  for (int index = 0; index < 60; ++index) add_workload(fmt::format("early-{}", index), "Other");
  runner.expect("jobsets/early-0 ").answers([&](const process::Command& /*command*/) {
    add_workload("starts");
    return process::Result();
  });
  EXPECT_THAT(remove({.status = "QUEUED"}),
              testing::AllOf(testing::SizeIs(61), Not(testing::Contains("starts"))));
  EXPECT_FALSE(cluster.find("JobSet", "starts").is_null());
  EXPECT_THAT(terminal.errors, HasSubstr("meanwhile: starts."));
}

TEST_F(Workloads, OneThatHasTakenTheNameOfAMatchIsSpared) {
  options.agrees = true;
  runner.expect("jobsets/waits ").answers([](const process::Command& command) {
    EXPECT_THAT(command.input, HasSubstr(R"("uid":"uid-waits")"));
    return process::Result{.code = 1, .err = "Error from server (Conflict): another uid"};
  });
  EXPECT_THAT(remove({.status = "QUEUED"}), ElementsAre("starts"));
}

TEST_F(Workloads, OneThatKueueHasYetToRecordGoesToo) {
  options.agrees = true;
  add_unrecorded("new");
  add_unrecorded("newer");
  EXPECT_THAT(remove({.status = "RUNNING"}), ElementsAre("running"));
  EXPECT_THAT(remove({.pattern = "^new$", .status = "QUEUED"}), ElementsAre("new"));
  EXPECT_THAT(remove({}), ElementsAre("starts", "waits", "newer"));
  EXPECT_THAT(cluster.names("JobSet"), IsEmpty());
}

TEST_F(Workloads, OneThatHadNoRecordIsSparedIfItStarts) {
  options.agrees = true;
  for (int index = 0; index < 60; ++index) add_workload(fmt::format("early-{}", index), "Other");
  add_unrecorded("new");
  runner.expect("jobsets/early-0 ").answers([&](const process::Command& /*command*/) {
    add_unrecorded("new", /*is_suspended=*/false);
    return process::Result();
  });
  remove({.status = "QUEUED"});
  EXPECT_FALSE(cluster.find("JobSet", "new").is_null());
  EXPECT_THAT(terminal.errors, HasSubstr("meanwhile: new."));
}

TEST_F(Workloads, AJobSetOutsideTheQueuesOrInsideAnotherJobStays) {
  options.agrees = true;
  cluster.put_yaml("{kind: JobSet, metadata: {name: outside, namespace: default}}");
  add_unrecorded("inside", true, "{kind: TrainJob, name: inside, uid: u, controller: true}");
  remove({});
  EXPECT_THAT(cluster.names("JobSet"), ElementsAre("outside", "inside"));
}

TEST_F(Workloads, APathwaysJobThatHasTakenTheNameOfAMatchsOwnerIsSpared) {
  options.agrees = true;
  add_unrecorded("old", true, "{kind: PathwaysJob, name: old, uid: first, controller: true}");
  runner.expect("pathwaysjobs/old ").answers([](const process::Command& command) {
    EXPECT_THAT(command.input, HasSubstr(R"("uid":"first")"));
    return process::Result{.code = 1, .err = "Error from server (Conflict): another uid"};
  });
  EXPECT_THAT(remove({.pattern = "old"}), ElementsAre("old"));
}

TEST_F(Workloads, SuspendingChangesOnlyWhatDiffers) {
  EXPECT_THAT(set_active(run(), backend, named("running"), true).changed, IsEmpty());
  EXPECT_THAT(set_active(run(), backend, named("running"), false).changed, ElementsAre("running"));
  EXPECT_EQ(calls_with(R"({"spec":{"active":false}})"), 1U);
}

TEST_F(Workloads, ADescriptionCountsThePods) {
  add_pod("running", 0);
  add_pod("running", 1);
  EXPECT_EQ(describe_workload(run(), backend, named("running"), monitor::Rivals::if_few).cause.code,
            "running");
}

TEST_F(Workloads, ExecGivesTheCommandsExitCode) {
  const auto enter = [&] {
    return exec_in_workload(run(), backend, named("running"), monitor::PodChoice::first_worker(),
                            {"ls"}, false);
  };
  EXPECT_THAT(error_of(enter), HasSubstr("is not running"));
  add_pod("running", 0);
  runner.expect("exec running-0").ends({.code = 7});
  EXPECT_EQ(enter(), 7);
}

TEST_F(Workloads, LocalQueuesAreReadOnlyForANamespace) {
  EXPECT_THAT(read_queues(run(), backend, std::nullopt).local_queues, IsEmpty());
  EXPECT_EQ(read_queues(run(), backend, "default").local_queues.at(0).name, "multislice-queue");
}

TEST_F(Workloads, WorkUnderARenamedFlavorCountsAgainstTheQuota) {
  cluster.put_yaml(R"(
    kind: ClusterQueue
    apiVersion: kueue.x-k8s.io/v1beta2
    metadata: {name: cluster-queue}
    spec: {resourceGroups: [{flavors: [{name: 3xv5p-16, resources: [{name: tpu, nominalQuota: 24}]}]}]}
    status: {admittedWorkloads: 1})");
  cluster.put_yaml(R"(
    kind: Workload
    metadata: {name: jobset-running}
    status:
      admission:
        clusterQueue: cluster-queue
        podSetAssignments: [{flavors: {tpu: 2xv5p-16}, resourceUsage: {tpu: '16'}}])");
  cluster.put_yaml("{kind: ResourceFlavor, metadata: {name: 2xv5p-16}}");
  const Queues queues = read_queues(run(), backend, "default");
  EXPECT_EQ(queues.cluster_queues.at(0).quotas.at(0).reserved, "16");
  EXPECT_EQ(queues.local_queues.at(0).quotas.at(0).reserved, "16");
}

TEST_F(Workloads, AnInspectionGoesOnAfterASectionFails) {
  runner.expect("describe clusterqueues").fails("it broke");
  std::vector<monitor::Section> sections = inspect(run(), backend, "default", "running");
  EXPECT_THAT(sections.back().title, HasSubstr("why it is in its state"));
  std::erase_if(sections, [](const monitor::Section& section) { return !section.has_failed; });
  EXPECT_THAT(sections, ElementsAre(testing::Field(&monitor::Section::title, "ClusterQueues")));
}

}  // namespace
}  // namespace xpk::flow
