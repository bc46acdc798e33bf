#include "xpk/plan/streams.hpp"

#include "support/support.hpp"

namespace xpk::plan {
namespace {

/// An executor over real programs.
struct RealPrograms : testing::Test {
  std::unique_ptr<process::Runner> runner =
      process::make_system_runner(Environment::of_this_process());
  test::FakeTerminal terminal;
  Progress progress{terminal};
  RunLog log;
  Executor executor{*runner, progress, log};

  static plan::Run shell(const std::string& script) { return {.argv = {"sh", "-c", script}}; }

  /// All that one program gives, and its last event.
  std::pair<std::string, Streams::Event> stream(const std::string& script) {
    Streams streams = executor.streams();
    streams.start(shell(script));
    for (std::string text;;) {
      Streams::Event event = streams.next(process::Time::max()).value();
      EXPECT_TRUE(event.lines.empty() || event.lines.ends_with('\n'));
      text += event.lines;
      if (event.has_ended) return {text, event};
    }
  }
};

TEST_F(RealPrograms, ALineThatComesInPiecesIsGivenWhole) {
  const auto [text, end] =
      stream("printf 'a\\nb'; sleep 0.05; printf c; sleep 0.05; printf 'd\\ne'");
  EXPECT_EQ(text, "a\nbcd\ne\n");
  EXPECT_FALSE(end.failure);
}

TEST_F(RealPrograms, ALineThatAFailureCutShortIsNotGiven) {
  const auto [text, end] = stream("printf 'a\\nb'; echo broken >&2; exit 1");
  EXPECT_EQ(text, "a\n");
  EXPECT_EQ(end.failure.value().cause, "broken");
}

TEST_F(RealPrograms, AQuietStreamIsHeardBesideAnEndlessOne) {
  Streams streams = executor.streams();
  streams.start({.argv = {"yes"}});
  const process::ChildId quiet = streams.start(shell("echo here; exec sleep 1000"));
  Streams::Event event = streams.next(process::Time::max()).value();
  while (event.id != quiet) event = streams.next(process::Time::max()).value();
  EXPECT_EQ(event.lines, "here\n");
  EXPECT_FALSE(event.has_ended);
}

TEST_F(RealPrograms, AProgramThatTakesTheTerminalGivesItsExitCode) {
  EXPECT_EQ(executor.hand_over({.title = "Exit", .action = shell("exit 7")}), 7);
  EXPECT_EQ(executor.hand_over({.title = "Die", .action = shell("kill -9 $$")}), 137);
  EXPECT_THAT(test::error_of([&] {
                executor.hand_over({.title = "Run", .action = plan::Run{.argv = {"no-such"}}});
              }),
              testing::HasSubstr("no-such is not on PATH"));
}

}  // namespace
}  // namespace xpk::plan
