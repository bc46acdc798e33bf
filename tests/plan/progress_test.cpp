#include <regex>

#include "steps.hpp"

namespace xpk::plan {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using ShowProgress = test::Rig;

/// The lines that a terminal is left with, once it has obeyed each "go up and erase".
Strings screen_after(const std::string& written) {
  Strings screen;
  const std::regex erasure("^\r\x1b\\[(\\d+)A\x1b\\[J");
  for (const std::string_view part : split(written, '\n')) {
    std::string line(part);
    if (std::smatch match; std::regex_search(line, match, erasure)) {
      screen.resize(screen.size() - std::stoul(match[1]));
      line = match.suffix();
    }
    if (!line.empty()) screen.push_back(line);
  }
  return screen;
}

TEST_F(ShowProgress, APipeGetsOneLineForEachFinishedStep) {
  runner.expect("tool a").takes(65s);
  runner.expect("tool b").fails("broken");
  executor.attempt(Plan({tool::step("a"),
                         {.title = "Hidden", .action = Milestone{}, .after = {0}},
                         tool::step("b", {1}),
                         tool::step("c", {2})}));
  EXPECT_EQ(terminal.errors,
            "[1/3] done    Do a (1m05s)\n"
            "[2/3] FAILED  Do b\n"
            "[3/3] skipped Do c\n");
  EXPECT_EQ(terminal.output, "");
}

TEST_F(ShowProgress, ATerminalShowsWhatIsRunningAndKeepsOnlyTheFinishedLines) {
  terminal.width = 80;
  runner.expect("tool a").takes(1s);
  runner.expect("tool b").takes(3s);
  executor.run(Plan({tool::step("a"), tool::step("b")}));
  EXPECT_THAT(terminal.errors, HasSubstr("1 of 2 steps done, 2s elapsed\n      2s  Do b\n"));
  EXPECT_THAT(screen_after(terminal.errors),
              testing::ElementsAre("[1/2] done    Do a (1s)", "[2/2] done    Do b (3s)"));
}

TEST_F(ShowProgress, TheLiveBlockIsShortAndNeverWraps) {
  terminal.width = 20;
  runner.expect("tool").takes(1s).times(8);
  executor.read(std::vector(8, tool::step("something with a long title")));
  EXPECT_THAT(terminal.errors, HasSubstr("      0s  Do someth\n  and 2 more\n"));
  EXPECT_THAT(screen_after(terminal.errors), testing::IsEmpty());
}

TEST_F(ShowProgress, AnInterruptLeavesNoLiveBlock) {
  terminal.width = 80;
  runner.expect("tool").takes(1min);
  runner.interrupt_at(2s);
  EXPECT_THROW(executor.run(Plan({tool::step("a")})), Error);
  EXPECT_THAT(terminal.errors, HasSubstr("Do a"));
  EXPECT_THAT(screen_after(terminal.errors), testing::IsEmpty());
}

TEST_F(ShowProgress, ARetryIsAnnouncedWithItsCauseAndInColour) {
  terminal.colour = true;
  runner.expect("call").fails("busy\nfor now");
  runner.expect("call");
  executor.read({"Call", tool::run("call", Retry::always)});
  EXPECT_EQ(terminal.errors, "\x1b[33mretry in 2s:\x1b[0m Call: busy for now\n");
}

TEST_F(ShowProgress, VerboseShowsEachCommandWithoutItsSecrets) {
  log.echo_commands([&](auto command) { progress.echo(command); });
  runner.expect("tool");
  executor.read({"Log in", tool::run("--token=hunter2")});
  EXPECT_EQ(terminal.errors, "$ tool --token='***'\n");
}

}  // namespace
}  // namespace xpk::plan
