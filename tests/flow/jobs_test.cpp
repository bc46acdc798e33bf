#include "xpk/flow/jobs.hpp"

#include "batch/examples.hpp"
#include "stage.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/flow/shell.hpp"

namespace xpk::flow {
namespace {

using namespace test;

struct Jobs : Stage {
  batch::Spec spec = batch::spec_of("--array=1-2");
  monitor::Subject job = submit_job(run(), backend, spec, {}).subject;

  JobEnd follow() { return follow_job(run(), job, spec.layout, std::chrono::minutes(1), open_log); }
};

TEST_F(Jobs, OneIsStoredWithItsScriptAndCanBeFound) {
  EXPECT_THAT(cluster.names("ConfigMap"), ElementsAre("job"));
  EXPECT_EQ(list_jobs(run(), backend, "default").at(0).pods, 2);
  EXPECT_EQ(describe_job(run(), backend, job).job.name, "job");
}

TEST_F(Jobs, NoneIsCancelledIfOneIsMissing) {
  EXPECT_THAT(error_of([&] { cancel_jobs(run(), backend, "default", {"job", "other"}); }),
              HasSubstr("has no batch job other"));
  EXPECT_THAT(cancel_jobs(run(), backend, "default", {"job"}), ElementsAre("job"));
  EXPECT_THAT(cluster.names("Job"), IsEmpty());
}

TEST_F(Jobs, TheTimeoutCancelsOneThatIsFollowed) {
  EXPECT_EQ(follow().waited.outcome, Waited::Outcome::timed_out);
  EXPECT_THAT(cluster.names("Job"), IsEmpty());
}

TEST_F(Jobs, SoDoesAnInterrupt) {
  runner.interrupt_at(std::chrono::seconds(5));
  EXPECT_THAT(error_of([&] { follow(); }), HasSubstr("Job job is cancelled"));
  EXPECT_THAT(cluster.names("Job"), IsEmpty());
}

TEST_F(Jobs, TheFailedTasksAreNamedThoughKueuesRecordTellsOfTheEndFirst) {
  add_pod("job", 1, "Failed", "{terminated: {exitCode: 3}}", batch::task_container);
  cluster.put_yaml(R"(
    kind: Workload
    metadata:
      name: job-job
      namespace: default
      labels: {kueue.x-k8s.io/job-uid: uid-job}
      ownerReferences: [{kind: Job, name: job, uid: uid-job, controller: true}]
    status: {conditions: [{type: Finished, status: 'True', reason: Failed}]})");
  runner.expect("logs job-1").by_default();
  EXPECT_THAT(follow().failed_tasks, ElementsAre(testing::Field(&batch::TaskFailure::id, 2)));
}

TEST_F(Jobs, AFailedOneNamesItsTasksAndKeepsItsLog) {
  add_pod("job", 1, "Failed", "{terminated: {exitCode: 3}}", batch::task_container);
  end("Job", "job", "Failed");
  runner.expect("logs job-1").prints("oops\n").times(2);
  EXPECT_THAT(follow().failed_tasks, ElementsAre(testing::Field(&batch::TaskFailure::id, 2)));
  read_job_logs(run(), backend, job, std::nullopt, open_log);
  EXPECT_THAT(logged, ElementsAre("oops", "oops"));
}

using Shells = Stage;

TEST_F(Shells, OneIsStartedOnceAndStopped) {
  cluster.on_write = [](Json& pod) { pod["status"]["phase"] = "Running"; };
  Problems none;
  const ShellRequest request{.surroundings = batch::Surroundings::of_shell(none, {}, std::nullopt),
                             .needs = storage::make_needs(none, {}, "default")};
  runner.expect(" exec ").ends({.code = 7}).times(2);
  EXPECT_EQ(enter_shell(run(), backend, request), 7);
  EXPECT_EQ(enter_shell(run(), backend, request), 7);
  EXPECT_EQ(calls_with("create --filename"), 1U);
  EXPECT_FALSE(stop_shell(run(), backend, "default").pod.is_null());
  EXPECT_TRUE(stop_shell(run(), backend, "default").pod.is_null());
}

}  // namespace
}  // namespace xpk::flow
