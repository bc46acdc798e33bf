#include "xpk/process/runner.hpp"

#include <cerrno>
#include <csignal>

#include "support/support.hpp"

namespace xpk::process {
namespace {

using namespace std::chrono_literals;

struct SystemRunner : testing::Test {
  TemporaryFolder folder;
  std::unique_ptr<Runner> runner =
      make_system_runner({{{"PATH", "/usr/bin:/bin"}, {"FOLDER", folder.path()}}});

  ChildId start(const std::string& script) const {
    return runner->start({.argv = {"sh", "-c", script}, .time_limit = 1min});
  }
  Finished next() const { return runner->wait(runner->now() + 1min).value(); }
  Result run(Argv argv, std::string input = "", std::chrono::seconds limit = 1min) const {
    runner->start({.argv = std::move(argv), .input = std::move(input), .time_limit = limit});
    return next().result;
  }
  void await_file(const char* name) const {
    while (!std::filesystem::exists(folder.path() / name)) runner->wait(runner->now() + 5ms);
  }
};

/// Takes a lock, says so, and leaves it to a grandchild. The lock is free once that has ended.
constexpr auto lock_holder =
    R"(exec 9>"$FOLDER/lock"; flock 9; sleep 600 & : >"$FOLDER/held"; wait)";

TEST_F(SystemRunner, GivesBothStreamsAndTheExitCode) {
  const Result result = run({"sh", "-c", "echo out; echo err >&2; exit 3"});
  EXPECT_EQ(std::tie(result.end, result.code, result.out, result.err),
            std::tuple(Result::End::exited, 3, "out\n", "err\n"));
}

TEST_F(SystemRunner, PassesArgumentsWithoutAShell) {
  EXPECT_EQ(run({"printf", "[%s]", "a b", "$HOME", "; *", ""}).out, "[a b][$HOME][; *][]");
}

TEST_F(SystemRunner, PassesOnlyItsOwnEnvironment) {
  EXPECT_EQ(run({"env"}).out, "FOLDER=" + folder.path().string() + "\nPATH=/usr/bin:/bin\n");
}

TEST_F(SystemRunner, MovesMoreThanPipesHoldInAllDirectionsAtOnce) {
  const std::string input(3'000'000, 'x');
  const Result result = run({"bash", "-c", "tee >(cat >&2); wait $!"}, input);
  EXPECT_TRUE(result.out == input && result.err == input)
      << result.out.size() << " and " << result.err.size() << " bytes";
}

TEST_F(SystemRunner, AChildMayIgnoreItsInput) {
  EXPECT_TRUE(run({"true"}, std::string(3'000'000, 'x')).succeeded());
}

TEST_F(SystemRunner, ReportsASignalAndLeavesSigpipeDeadlyToChildren) {
  const Result result = run({"sh", "-c", "kill -PIPE $$"});
  EXPECT_EQ(std::tie(result.end, result.code), std::tuple(Result::End::signalled, SIGPIPE));
}

TEST_F(SystemRunner, ReportsWhyAProgramDidNotStart) {
  write_file(folder.path() / "text", "");
  const std::map<std::string, int> causes = {{"no-such-program", ENOENT},
                                             {folder.path() / "text", EACCES}};
  for (const auto& [program, cause] : causes) {
    const Result result = run({program});
    EXPECT_EQ(std::tie(result.end, result.code), std::tuple(Result::End::not_started, cause));
  }
}

TEST_F(SystemRunner, RunsChildrenSideBySide) {
  const ChildId waiter = start(R"(until [ -e "$FOLDER/go" ]; do sleep 0.01; done)");
  const ChildId quick = start("true");
  EXPECT_EQ(next().id, quick);
  EXPECT_FALSE(runner->wait(runner->now() + 20ms));
  write_file(folder.path() / "go", "");
  EXPECT_EQ(next().id, waiter);
}

TEST_F(SystemRunner, DoesNotWaitForWhatAChildLeavesBehind) {
  start(R"(while [ -d "$FOLDER" ]; do sleep 0.05; done & echo started)");
  EXPECT_EQ(next().result.out, "started\n");
}

TEST_F(SystemRunner, TheTimeLimitEndsAChildWithAllThatItStarted) {
  EXPECT_EQ(run({"sh", "-c", lock_holder}, "", 1s).end, Result::End::timed_out);
  EXPECT_TRUE(run({"flock", folder.path() / "lock", "true"}, "", 30s).succeeded());
}

TEST_F(SystemRunner, StoppingAsksFirstAndThenKills) {
  start(R"(trap ': >"$FOLDER/asked"; exit' TERM; : >"$FOLDER/ready"; while :; do sleep 0.1; done)");
  start(std::string("trap '' TERM; ") + lock_holder);
  await_file("ready");
  await_file("held");

  runner->stop_all();

  EXPECT_TRUE(std::filesystem::exists(folder.path() / "asked"));
  EXPECT_TRUE(run({"flock", folder.path() / "lock", "true"}, "", 30s).succeeded());
}

// An interrupt cannot be taken back, so it gets a process of its own.
TEST_F(SystemRunner, AnInterruptEndsTheWaitAndNotTheProcess) {
  const auto wait_for_an_interrupt = [&] {
    start("kill -TERM $PPID; sleep 600");
    const bool is_noticed = !runner->wait(runner->now() + 10min) && runner->interrupted();
    runner->stop_all();
    std::_Exit(is_noticed ? 0 : 1);
  };
  EXPECT_EXIT(wait_for_an_interrupt(), testing::ExitedWithCode(0), "");
}

TEST(FindProgram, TakesTheFirstExecutableFileOnThePath) {
  const TemporaryFolder folder;
  Strings path;
  for (const char* name : {"plain", "folder", "first", "second"}) {
    path.push_back(folder.path() / name);
    make_private_folder(path.back());
  }
  write_file(path[0] + "/tool", "", 0644);
  make_private_folder(path[1] + "/tool");
  write_file(path[2] + "/tool", "", 0755);
  write_file(path[3] + "/tool", "", 0755);

  EXPECT_EQ(find_program("tool", {{{"PATH", join(path, ":")}}}), Path(path[2]) / "tool");
  EXPECT_EQ(find_program("sh", {}), std::nullopt);
}

}  // namespace
}  // namespace xpk::process
