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

TEST(Hints, GainOnlyFlagsThatAreTakenAndNeverWidenADeletion) {
  commands::Choice choice;
  argv::Flags flags;
  commands::bind(flags, choice);
  commands::bind_team(flags, choice);
  const commands::Hints hints(std::vector<argv::Setting>{{flags.find("--team"), "vision"},
                                                         {flags.find("--context"), "my own"}});
  EXPECT_EQ(hints.completed("See `xpk workload list`, or `xpk pool list`."),
            "See `xpk workload list --context 'my own' --team vision`, or `xpk pool list --context "
            "'my own'`.");
  for (const char* line : {"xpk workload delete", "xpk cluster delete", "xpk cluster list",
                           "xpk devices list", "xpk info --cluster a"})
    EXPECT_EQ(hints.command(line), line);
}

TEST(Hints, NameTheTypeAndTheClusterThatWereTyped) {
  commands::Choice choice;
  argv::Flags flags;
  commands::bind(flags, choice);
  std::string type;
  flags.add("--tpu-type TYPE", type, "");
  const commands::Hints hints(std::vector<argv::Setting>{{flags.find("--cluster"), "demo"},
                                                         {flags.find("--tpu-type"), "v5p-8"}});
  EXPECT_EQ(hints.command("xpk capacity TYPE"), "xpk capacity v5p-8");
  EXPECT_EQ(hints.command("xpk cluster stop"), "xpk cluster stop --cluster demo");
  EXPECT_EQ(hints.command("xpk workload delete"), "xpk workload delete");
}

TEST_F(Typing, OnlyATerminalWithColourGetsAHyperlink) {
  EXPECT_EQ(terminal.link("Log", "https://example.com"), "Log: https://example.com");
  terminal.colour = true;
  EXPECT_THAT(terminal.link("Log", "https://example.com"),
              HasSubstr("\x1b]8;;https://example.com\x1b\\"));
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

TEST_F(Typing, TheTeamComesFromTheFlagThenTheEnvironmentThenTheSettings) {
  const auto place_of = [&](const std::string& flags) {
    EXPECT_EQ(type("workload list --context=mine --dry-run" + flags), ExitCode::success)
        << terminal.errors;
    return terminal.output;
  };
  EXPECT_EQ(type("config set team stored"), ExitCode::success);
  EXPECT_THAT(place_of(""), HasSubstr("/namespaces/stored/"));
  environment.variables["XPK_TEAM"] = "exported";
  EXPECT_THAT(place_of(""), HasSubstr("/namespaces/exported/"));
  EXPECT_THAT(place_of(" --team=typed"), HasSubstr("/namespaces/typed/"));
  EXPECT_THAT(place_of(" --team=default"), HasSubstr("/namespaces/default/"));
  EXPECT_THAT(place_of(" --namespace=other"), HasSubstr("/namespaces/other/"));
  EXPECT_THAT(place_of(" --all-teams"), Not(HasSubstr("/namespaces/")));
  for (const char* flags : {"--team=", "--team=a --namespace=b", "--team=a --all-teams"})
    EXPECT_EQ(type(fmt::format("workload list --context=mine {}", flags)), ExitCode::usage)
        << flags;
}

TEST_F(Typing, AnotherPersonsWorkloadIsDeletedWithAWordOfWhoseItIs) {
  cluster.put_yaml(
      "{kind: JobSet, metadata: {name: train, annotations: {xpk.google.com/owner: "
      "a@example.com}}}");
  EXPECT_EQ(type("workload delete --workload=train --context=mine"), ExitCode::success);
  EXPECT_THAT(terminal.errors, HasSubstr("Workload train was submitted by a@example.com."));
}

TEST_F(Typing, AMistakeInAnItemOfASpecIsToldWithItsLine) {
  const Path file = home.path() / "spec.yaml";
  write_file(
      file,
      "tpu-type: v5p-8\nspot: true\npools:\n  - tpu-typ: v6e-8\nteams:\n  - quota: {v5p-8: 4}\n");
  const std::string line = "cluster create --cluster=demo --dry-run --file=" + file.string();
  EXPECT_EQ(type(line), ExitCode::usage);
  EXPECT_THAT(terminal.errors,
              HasSubstr("line 4: unknown key tpu-typ\n  The nearest known key is tpu-type. The "
                        "keys are the flags of `xpk pool add --help`."));
  EXPECT_THAT(terminal.errors, HasSubstr("line 6: this item has no name"));

  write_file(file, "tpu-type: v5p-8\nspot: true\nteams: {a: {quota: {v5p-8: 8}}}\n");
  EXPECT_EQ(type(line), ExitCode::failure);
  EXPECT_THAT(terminal.errors,
              HasSubstr("the teams would have 8 chips of v5p-8, and the cluster has 4"));
}

}  // namespace

}  // namespace xpk::app
