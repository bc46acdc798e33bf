#include "batch/examples.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/batch/info.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/batch/shell.hpp"

namespace xpk::batch {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Json failed_job() {
  return parse_yaml(R"(
metadata:
  name: old
  creationTimestamp: "1970-01-01T00:00:00Z"
  labels: {kjobctl.x-k8s.io/profile: xpk-def-app-profile, kueue.x-k8s.io/queue-name: q}
  annotations: {kjobctl.x-k8s.io/script: "my: job.sh"}
spec: {completions: 3, template: {}}
status:
  succeeded: 2
  startTime: "1970-01-01T00:01:00Z"
  conditions: [{type: Failed, status: "True", message: gone, lastTransitionTime: "1970-01-01T00:03:05Z"}]
)",
                    "example");
}

TEST(JobTable, StopsTheClockWhenAJobEnds) {
  const std::string table = table_of(std::vector{Job::parse(failed_job())}, WallTime(2h));
  EXPECT_THAT(table,
              testing::ContainsRegex("old +xpk-def-app-profile +q +2/3 +2m05s +2h00m +failed"));
}

TEST(JobInfo, IsYamlWithUpstreamsKeysAlsoForUpstreamsJobs) {
  const Json config_map = {
      {"data",
       {{"init-entrypoint.sh", "x\nexport SLURM_NNODES=2\n"}, {"script", "export SLURM_X=1"}}}};
  const std::string text =
      as_text(Info::of({.jobset = kube::JobSet::parse(failed_job())}, config_map, {}));
  EXPECT_THAT(text, testing::StartsWith("Job name: old\nScript name: "));
  const Json info = parse_yaml(text, "info");
  EXPECT_EQ(info.at("Script name"), "my: job.sh");
  EXPECT_EQ(info.at("Pods"), Json::array());
  EXPECT_EQ(info.at("Entrypoint environment variables template"), Json::array({"SLURM_NNODES=2"}));
}

TEST(FailedTasks, AreThoseWhoseLastTryFailed) {
  const auto pod = [](int index, int code) {
    return monitor::Pod{.name = "",
                        .worker = index,
                        .containers = {{.name = "xpk-batch-container", .exit_code = code},
                                       {.name = "sidecar", .exit_code = 1}}};
  };
  const auto failures =
      failed_tasks(spec_of("-a 4,7").layout, std::vector{pod(0, 143), pod(0, 0), pod(1, 2)});
  ASSERT_EQ(failures.size(), 1U);
  EXPECT_EQ(std::pair(failures[0].id, failures[0].exit_code), std::pair(7, std::int64_t{2}));
}

TEST(ShellName, TellsApartUsersAndAccountsAndNeverChanges) {
  EXPECT_EQ(shell_name("ada", "ada@example.com"), "xpk-def-app-profile-interactive-kdk2t47kn4");
  EXPECT_NE(shell_name("root", "ada@example.com"), shell_name("root", "bob@example.com"));
  EXPECT_NE(shell_name("ada", "admin"), shell_name("bob", "admin"));
}

struct StartShell : test::Rig {
  kube::Context context{.name = "demo"};
  Json wanted = make_shell_pod({"mine", "default"},
                               {.image = "busybox", .directory = "/", .command = {"sh"}}, {});
  Shell shell{.name = "mine", .space = "default", .pod = wanted};
};

TEST_F(StartShell, NeverReplacesOneThatRuns) {
  shell.pod["status"]["phase"] = "Running";
  EXPECT_THAT(plan_shell_start(context, shell, wanted).notes(), IsEmpty());
  wanted["spec"]["containers"][0]["image"] = "other";
  const plan::Plan plan = plan_shell_start(context, shell, wanted);
  EXPECT_TRUE(plan.empty());
  EXPECT_THAT(plan.notes(), ElementsAre(HasSubstr("xpk shell stop")));
}

TEST_F(StartShell, SaysAfterThreeMinutesWhatHoldsItUp) {
  shell.pod["status"] = Json::parse(R"({"phase": "Pending", "containerStatuses": [
      {"state": {"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}}]})");
  runner.expect("get pod/mine").prints("Pending").repeatedly();
  runner.expect("--raw").prints(shell.pod.dump());
  EXPECT_THAT(test::error_of([&] {
                start_shell(executor, context, shell, plan_shell_start(context, shell, wanted));
              }),
              HasSubstr("ImagePullBackOff: no such image"));
  EXPECT_THAT(runner.seconds_of("--raw"), ElementsAre(180));
}

}  // namespace
}  // namespace xpk::batch
