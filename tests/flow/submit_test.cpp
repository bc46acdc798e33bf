#include "xpk/flow/submit.hpp"

#include "stage.hpp"
#include "workload/examples.hpp"
#include "xpk/flow/history.hpp"
#include "xpk/flow/try_out.hpp"

namespace xpk::flow {
namespace {

using namespace test;

struct Submitting : Stage {
  WorkloadRequest request{.spec = workload::spec_for("v5p-16")};

  std::optional<Submitted> submit() { return submit_workload(run(), backend, request); }
  /// Each JobSet that is submitted from now on has ended by then.
  void end_at_once(const char* condition) {
    cluster.on_write = [condition](Json& object) { set_condition(object, condition); };
  }
};

TEST_F(Submitting, StoresTheJobSetAndPrintsNoResult) {
  const Submitted submitted = submit().value();
  EXPECT_EQ(submitted.subject.name, "train");
  EXPECT_EQ(submitted.image, "trainer:1");
  EXPECT_FALSE(submitted.rehearsal);
  EXPECT_THAT(cluster.names("JobSet"), ElementsAre("train"));
  EXPECT_EQ(terminal.output, "");
}

TEST_F(Submitting, ReplacesAWorkloadOnlyAfterAYes) {
  add_workload("train");
  terminal.typed = {"n", "y"};
  EXPECT_FALSE(submit());
  EXPECT_EQ(calls_with("delete"), 0U);
  EXPECT_TRUE(submit());
  EXPECT_EQ(calls_with("delete"), 1U);
  EXPECT_THAT(cluster.find("JobSet", "train").dump(), HasSubstr("trainer:1"));
}

TEST_F(Submitting, ARefusedJobSetLeavesTheOldOneAndAsksNothing) {
  add_workload("train");
  runner.expect("--dry-run=server").fails("The Job is invalid").repeatedly();
  EXPECT_THAT(error_of([&] { submit(); }), HasSubstr("is invalid"));
  EXPECT_EQ(calls_with("delete"), 0U);
}

TEST_F(Submitting, ASweepThatFailsHalfWayIsFinishedByARepeatAndIsThenWholeInTheHistory) {
  workload::Options typed = workload::options_for("v5p-16");
  typed.sweep = {"N=0,1,2"};
  request = {.spec = workload::spec_of(typed), .code = home.path()};
  runner.expect("{.metadata.uid}").answers([&](const process::Command& command) {
    cluster.put(Json::parse(lines(command.input).front()));
    return process::Result{.code = 1, .err = "Unable to connect to the server"};
  });
  EXPECT_THAT(error_of([&] { submit(); }), HasSubstr("submits only what is missing"));
  const Submitted submitted = submit().value();
  EXPECT_THAT(submitted.kept, ElementsAre("train-0"));
  EXPECT_THAT(cluster.names("JobSet"), ElementsAre("train-0", "train-1", "train-2"));
  EXPECT_EQ(last_run(run(), "train").value().jobs.size(), 3U);
}

TEST_F(Submitting, WhoMayNotSetUpGatesLosesNothingAndLearnsWhatToAskFor) {
  add_workload("prepare");
  add_workload("train");
  options.agrees = true;
  request.spec.gate.hold.after = {"prepare"};
  runner.expect(" apply ").fails("Error from server (Forbidden): roles is forbidden");
  EXPECT_THAT(error_of([&] { submit(); }), HasSubstr("An admin does it once"));
  EXPECT_EQ(calls_with("delete"), 0U);
}

TEST_F(Submitting, AHistoryThatCannotBeWrittenStopsNothing) {
  request.code = home.path();
  make_private_folder(environment.state_folder());
  write_file(environment.state_folder() / "history", "");
  EXPECT_TRUE(submit());
  EXPECT_THAT(terminal.errors, HasSubstr("history of workloads is not kept up"));
}

TEST_F(Submitting, ADryRunSavesTheManifestForItsOwnerAlone) {
  request.manifest_file = home.path() / "jobset.yaml";
  EXPECT_EQ(titles(plan_of(Mode::dry_run, [&] { submit(); })).back(), "Submit workload train");
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(request.manifest_file).permissions(),
            perms::owner_read | perms::owner_write);
}

TEST_F(Submitting, ARehearsalCountsThePodsThatFoundNodes) {
  backend.can().runs_pods = false;
  add_pod("train", 0);
  add_pod("train", 1);
  const Rehearsal rehearsal = submit().value().rehearsal.value();
  EXPECT_TRUE(rehearsal.is_placed());
  EXPECT_THAT(rehearsal.slices.at(0).pools, ElementsAre("demo-np-0"));
  EXPECT_EQ(calls_with("placed 2 of 2 pods"), 1U);
  EXPECT_EQ(calls_with("delete"), 0U);
}

TEST_F(Submitting, ARehearsalThatDoesNotFitGivesUpItsNodes) {
  backend.can().runs_pods = false;
  add_pod("train", 0);
  cluster.put_yaml(R"(
    kind: Pod
    metadata: {name: train-1}
    status: {conditions: [{type: PodScheduled, message: No room. Details}]})");
  runner.expect("pods?limit=1&").prints("{}");
  const Rehearsal rehearsal = submit().value().rehearsal.value();
  EXPECT_EQ(rehearsal.verdict(), "placed 1 of 2 pods");
  EXPECT_THAT(rehearsal.reasons, ElementsAre(testing::Pair("No room", 1)));
  EXPECT_EQ(calls_with("delete --raw=/apis/batch"), 1U);
}

TEST_F(Submitting, ATryMakesTheSmallestClusterAndForgetsIt) {
  end_at_once("Completed");
  EXPECT_EQ(try_out(run(), backend, request, std::chrono::hours(1), open_log).waited.outcome,
            Waited::Outcome::succeeded);
  EXPECT_THAT(backend.asked, ElementsAre(HasSubstr("provision 1 slice"), "forget"));
}

TEST_F(Submitting, ATryKeepsTheLastLinesOfTheWorkerThatFailed) {
  end_at_once("Failed");
  add_pod("train", 1, "Failed", "{terminated: {exitCode: 3}}", "jax-tpu");
  runner.expect("logs train-1").prints("Traceback\n");
  const Tried tried = try_out(run(), backend, request, std::chrono::hours(1), open_log);
  EXPECT_EQ(tried.waited.outcome, Waited::Outcome::failed);
  EXPECT_EQ(tried.last_lines, "Traceback\n");
}

}  // namespace

}  // namespace xpk::flow
