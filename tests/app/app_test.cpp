#include "xpk/app/app.hpp"

#include "flow/stage.hpp"
#include "xpk/commands/commands.hpp"

namespace xpk::app {
namespace {

using namespace test;

using argv::ExitCode;

/// Whole command lines, on a cluster whose context is `mine`.
struct Typing : Stage {
  Typing() {
    make_private_folder(home.path() / ".kube");
    write_file(home.path() / ".kube/config", "contexts: [{name: mine}]");
    add_workload("train");
  }

  ExitCode type(std::string_view line) {
    const std::vector<std::string_view> words = split(line, ' ');
    terminal.output.clear();
    return app::run({words.begin(), words.end()}, environment, terminal, &runner);
  }
};

TEST_F(Typing, EveryCommandHasAHelpWithAnExample) {
  for (const argv::Command& command : commands::all_commands()) {
    EXPECT_EQ(type(fmt::format("{} --help", command.name)), ExitCode::success);
    EXPECT_THAT(terminal.output, HasSubstr(fmt::format("xpk {}", command.name)));
    EXPECT_THAT(command.examples, HasSubstr(command.name));
  }
}

TEST_F(Typing, AllProblemsComeAtOnceAndBeforeAnyProgram) {
  EXPECT_EQ(type("workload logs Train --tail=x --namespace=A --context=mine"), ExitCode::usage);
  for (const char* part : {"'Train'", "--tail", "--namespace"})
    EXPECT_THAT(terminal.errors, HasSubstr(part));
  EXPECT_THAT(runner.lines(), IsEmpty());
}

TEST_F(Typing, AWaitsExitCodeTellsItsOutcome) {
  constexpr auto line = "workload wait train --timeout=5 --context=mine";
  EXPECT_EQ(type(line), ExitCode::timed_out);
  end("JobSet", "train", "Failed");
  EXPECT_EQ(type(line), ExitCode::unsuccessful);
  end("JobSet", "train", "Completed");
  EXPECT_EQ(type(line), ExitCode::success);
  EXPECT_EQ(terminal.output, "Workload train succeeded.\n");
}

TEST_F(Typing, JsonIsAllThatStandardOutputGets) {
  EXPECT_EQ(type("workload delete --workload=train --context=mine --output=json"),
            ExitCode::success);
  EXPECT_EQ(Json::parse(terminal.output), Json({{"deleted", {"train"}}}));
}

TEST_F(Typing, APreviewShowsThePlanAndNoResult) {
  EXPECT_EQ(type("workload delete --workload=train --context=mine --preview"), ExitCode::success);
  EXPECT_THAT(terminal.output,
              testing::AllOf(HasSubstr("Delete workload train"), Not(HasSubstr("Deleted"))));
  EXPECT_THAT(cluster.names("JobSet"), ElementsAre("train"));
}

TEST_F(Typing, AFailureNamesTheLogOfItsRun) {
  runner.expect("workloads?limit").fails("it broke");
  EXPECT_EQ(type("workload list --context=mine"), ExitCode::failure);
  EXPECT_THAT(terminal.errors, HasSubstr("The log of this run is " + home.path().string()));
}

TEST_F(Typing, TheDoctorFindsAContextWhateverTheSandbox) {
  runner.expect("version").by_default();
  type("doctor --context=mine --sandbox-kubeconfig");
  EXPECT_THAT(terminal.output, HasSubstr("answers at context mine"));
}

TEST_F(Typing, AdaptRefusesWhatNeedsTheCloudOnAKindCluster) {
  EXPECT_EQ(type("cluster adapt --kind-cluster --tpu-type=v5p-8 --enable-workload-identity"),
            ExitCode::usage);
  EXPECT_THAT(terminal.errors, HasSubstr("Those need Google Cloud"));
}

}  // namespace
}  // namespace xpk::app
