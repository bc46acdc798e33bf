#include "stage.hpp"
#include "xpk/flow/logs.hpp"

namespace xpk::flow {
namespace {

using namespace test;

using namespace std::chrono_literals;

struct Waiting : Stage {
  Waiting() { add_workload("train"); }

  Waited::Outcome wait() {
    return wait_for_new(run(), named("train"), {.timeout = 1min}, nullptr).outcome;
  }
  std::optional<Waited> read(bool follows) {
    return read_logs(run(), backend, named("train"),
                     {.pods = monitor::PodChoice::first_worker(), .follows = follows}, open_log);
  }
};

TEST_F(Waiting, EachEndHasItsOutcome) {
  EXPECT_EQ(wait(), Waited::Outcome::timed_out);
  end("JobSet", "train", "Failed");
  EXPECT_EQ(wait(), Waited::Outcome::failed);
  end("JobSet", "train", "Completed");
  EXPECT_EQ(wait(), Waited::Outcome::succeeded);
}

TEST_F(Waiting, APreemptorIsNamedWhenItComes) {
  add_workload("urgent");
  Json record = cluster.find("Workload", "jobset-train");
  set_condition(record, "Evicted");
  record["status"]["conditions"][0]["message"] =
      "Preempted to accommodate a workload (UID: 1, JobUID: uid-urgent) due to priority";
  runner.expect("uid-train&watch=1")
      .prints(Json{{"type", "MODIFIED"}, {"object", record}}.dump() + "\n");
  wait();
  EXPECT_THAT(terminal.errors,
              HasSubstr("is evicted: Preempted to accommodate workload urgent due to priority\n"));
}

TEST_F(Waiting, ADeletionIsAnEnd) {
  runner.expect("jobsets?limit").prints(R"({"items": []})");
  EXPECT_EQ(wait(), Waited::Outcome::deleted);
}

TEST_F(Waiting, AnInterruptLeavesTheWorkloadRunning) {
  runner.interrupt_at(5s);
  EXPECT_THAT(error_of([&] { wait(); }), HasSubstr("Workload train goes on"));
  EXPECT_THAT(cluster.names("JobSet"), ElementsAre("train"));
}

TEST_F(Waiting, ALogGoesToTheSinkAndNotToTheTerminal) {
  add_pod("train", 0);
  runner.expect("logs train-0").prints("step 1\n");
  EXPECT_FALSE(read(/*follows=*/false));
  EXPECT_THAT(logged, ElementsAre("step 1"));
  EXPECT_EQ(terminal.output, "");
}

TEST_F(Waiting, ALogThatHasNotBegunSaysSo) {
  read(/*follows=*/false);
  EXPECT_THAT(terminal.errors, HasSubstr("No log yet"));
}

TEST_F(Waiting, AFollowedLogEndsWithItsWorkload) {
  add_pod("train", 0);
  runner.expect("logs train-0").repeatedly().answers([&](const process::Command& /*command*/) {
    end("JobSet", "train", "Completed");
    return process::Result{.out = "2026-01-01T10:00:00.000000001Z done\n"};
  });
  EXPECT_EQ(read(/*follows=*/true).value().outcome, Waited::Outcome::succeeded);
  EXPECT_THAT(logged, ElementsAre("done"));
}

}  // namespace
}  // namespace xpk::flow
