#include "steps.hpp"

namespace xpk::plan {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using End = process::Result::End;
using enum Outcome::Status;

struct Execute : test::Rig {
  std::vector<Outcome::Status> statuses_of(std::vector<Step> steps) {
    std::vector<Outcome::Status> statuses;
    for (const Outcome& outcome : executor.attempt(Plan(std::move(steps)))) {
      statuses.push_back(outcome.status);
    }
    return statuses;
  }
  std::string error_of(std::vector<Step> steps) {
    return test::error_of([&] { executor.run(Plan(std::move(steps))); });
  }
};

TEST_F(Execute, StartsEachStepOnceAllThatItFollowsAreDone) {
  runner.expect("tool a").takes(5s);
  runner.expect("tool b").takes(9s);
  runner.expect("tool c");
  runner.expect("tool d");
  executor.run(
      Plan({tool::step("a"), tool::step("b"), tool::step("c", {0, 1}), tool::step("d", {0})}));
  EXPECT_THAT(runner.lines(), ElementsAre("tool a", "tool b", "tool d", "tool c"));
  EXPECT_THAT(runner.seconds_of("tool"), ElementsAre(0, 0, 5, 9));
}

TEST_F(Execute, SkipsOnlyWhatFollowsAFailure) {
  runner.expect("tool a").fails("broken");
  runner.expect("tool d").takes(1s);
  EXPECT_THAT(
      statuses_of({tool::step("a"), tool::step("b", {0}), tool::step("c", {1}), tool::step("d")}),
      ElementsAre(failed, skipped, skipped, done));
}

TEST_F(Execute, AToleratedFailureIsAnAnswer) {
  plan::Run look = tool::run("look");
  look.tolerated = {ErrorKind::not_found};
  runner.expect("look").fails("not_found");
  runner.expect("look").fails("denied");
  runner.expect("next");
  EXPECT_THAT(statuses_of({{"Look", look}, {"Look again", look}, tool::step("next", {0})}),
              ElementsAre(tolerated, failed, done));
}

TEST_F(Execute, RunsABoundedNumberOfProgramsAtOnce) {
  runner.expect("tool").takes(1s).times(24);
  executor.run(Plan(std::vector(24, tool::step("a"))));
  EXPECT_EQ(runner.most_at_once(), Executor::most_programs);
  EXPECT_EQ(runner.seconds_of("tool").back(), 2);
}

TEST_F(Execute, ReadsAnswerInTheOrderAskedAndLeaveNoLine) {
  runner.expect("slow").prints("1").takes(2s);
  runner.expect("quick").prints("2");
  const auto replies = executor.read({tool::step("slow"), tool::step("quick")});
  EXPECT_EQ(replies[0].out + replies[1].out, "12");
  EXPECT_EQ(terminal.errors, "");
}

TEST_F(Execute, SendsObjectsAsJsonOnStandardInput) {
  plan::Run apply = tool::run("apply");
  apply.objects = {{{"a", "no"}}, {{"b", 1}}};
  runner.expect("apply");
  executor.read({"Apply", apply});
  EXPECT_EQ(runner.calls()[0].input, "{\"a\":\"no\"}\n{\"b\":1}\n");
}

TEST_F(Execute, WritesFilesAndStopsAtOneThatCannotBe) {
  const TemporaryFolder folder;
  EXPECT_THAT(statuses_of({{"Save", WriteFile{folder.path() / "a", "text"}},
                           {"Save", WriteFile{folder.path() / "missing/b", "text"}},
                           tool::step("next", {1})}),
              ElementsAre(done, failed, skipped));
  EXPECT_EQ(read_text_file(folder.path() / "a"), "text");
}

TEST_F(Execute, BacksOffByDoublingUpToALimitAndThenGivesUp) {
  runner.expect("call").fails("rate_limited").repeatedly();
  EXPECT_THAT(statuses_of({{"Call", tool::run("call", Retry::if_refused)}}), ElementsAre(failed));
  EXPECT_THAT(runner.seconds_of("call"), ElementsAre(0, 2, 6, 14, 30, 62, 122, 182, 242, 302, 362));
}

TEST_F(Execute, RetriesOnlyWhatIsSafeAndCanHelp) {
  const std::vector<std::tuple<Retry, std::string, bool>> cases = {
      {Retry::never, "busy", false},
      {Retry::if_refused, "busy", true},
      {Retry::if_refused, "unavailable", false},
      {Retry::always, "unavailable", true},
      {Retry::always, "denied", false},
      {Retry::always, "stock_out", false},
      {Retry::always, "something new", false},
  };
  for (const auto& [retry, error, is_retried] : cases) {
    runner.expect("call").fails(error);
    if (is_retried) runner.expect("call");
    EXPECT_THAT(statuses_of({{"Call", tool::run("call", retry)}}),
                ElementsAre(is_retried ? done : failed))
        << error;
  }
}

TEST_F(Execute, AProgramThatHangsIsTriedOnceMoreIfThatIsHarmless) {
  runner.expect("hang").takes(1h).times(2);
  EXPECT_THAT(error_of({{"Call", tool::run("hang", Retry::always)}}),
              HasSubstr("tool did not finish within 5m00s"));
}

TEST_F(Execute, AWaitLooksLessAndLessOftenUntilNothingIsBusy) {
  runner.expect("probe").prints("RUNNING;STARTING").times(4);
  runner.expect("probe").prints("RUNNING;RUNNING");
  executor.run(Plan({{"Wait", Wait{tool::run("probe"), {"STARTING"}, 1h}}}));
  EXPECT_THAT(runner.seconds_of("probe"), ElementsAre(0, 5, 15, 35, 55));
}

TEST_F(Execute, AWaitFailsAtItsDeadline) {
  runner.expect("probe").prints("STARTING\n").repeatedly();
  EXPECT_THAT(error_of({{"Wait", Wait{tool::run("probe"), {"STARTING"}, 1min}}}),
              HasSubstr("After 1m00s it is still STARTING."));
}

TEST_F(Execute, ReportsEveryFailureAndGroupsThoseOfOneCause) {
  runner.expect("tool c").fails("other");
  runner.expect("tool").fails("stock_out").times(2);
  EXPECT_EQ(error_of({tool::step("a"), tool::step("b"), tool::step("c")}),
            "could not do a, do b\nstock_out\nTry later.\nCommand: tool a\n"
            "could not do c\nother\nCommand: tool c");
}

TEST_F(Execute, SaysHowAProgramEndedWhenItSaysNothing) {
  const std::vector<std::pair<process::Result, std::string>> cases = {
      {{.end = End::not_started, .code = ENOENT}, "tool is not on PATH.\nInstall the tool."},
      {{.end = End::not_started, .code = EACCES}, "tool did not start: Permission denied."},
      {{.end = End::signalled, .code = 9}, "tool was killed by signal 9."},
      {{.code = 7}, "tool exited with code 7."},
  };
  for (const auto& [result, text] : cases) {
    runner.expect("tool").ends(result);
    EXPECT_THAT(error_of({tool::step("a")}), HasSubstr(text));
  }
}

TEST_F(Execute, AFailureShowsNoSecret) {
  runner.expect("tool").fails("bad password=hunter2");
  EXPECT_THAT(error_of({{"Log in", tool::run("--token=hunter2")}}),
              AllOf(HasSubstr("--token='***'"), Not(HasSubstr("hunter2"))));
}

TEST_F(Execute, OnePollServesAllOperations) {
  for (const std::string name : {"a", "b", "c"}) runner.expect("start-" + name).prints(name);
  runner.expect("poll").prints("a:done\nb\nc\nsomeone-elses:done:failed");
  runner.expect("poll").prints("a:done\nb:done\nc:done:stock_out");
  EXPECT_EQ(error_of({tool::operation("a"), tool::operation("b"), tool::operation("c")}),
            "could not make c\nstock_out\nTry later.\nCommand: tool start-c");
}

TEST_F(Execute, AnOperationThatIsDoneAtOnceNeedsNoPoll) {
  runner.expect("start-a").prints("a:done");
  runner.expect("start-b").prints("");
  EXPECT_THAT(statuses_of({tool::operation("a"), tool::operation("b")}), ElementsAre(done, failed));
}

TEST_F(Execute, KeepsABoundedNumberOfOperationsUnderWay) {
  std::vector<Step> steps;
  std::string all_done;
  for (std::size_t i = 0; i < Executor::most_operations + 20; ++i) {
    steps.push_back(tool::operation("pool"));
    runner.expect("start").prints(std::to_string(i));
    all_done += std::to_string(i) + ":done\n";
  }
  runner.expect("poll").prints(all_done).times(2);
  executor.run(Plan(steps));
  EXPECT_EQ(runner.lines().at(Executor::most_operations), "tool poll");
}

TEST_F(Execute, APollThatFailsForAWhileLosesNoOperation) {
  runner.expect("start").prints("a");
  runner.expect("poll").fails("unavailable").times(5);
  runner.expect("poll").prints("a:done");
  EXPECT_THAT(statuses_of({tool::operation("a")}), ElementsAre(done));
}

TEST_F(Execute, StopsWatchingWhenThePollIsDeniedOrTheDeadlinePasses) {
  runner.expect("start").prints("a").times(2);
  runner.expect("poll").fails("denied");
  runner.expect("poll").prints("a").repeatedly();
  for (const char* cause : {"denied", "It has not ended in 10m00s."}) {
    EXPECT_THAT(error_of({tool::operation("a")}),
                AllOf(HasSubstr(cause), HasSubstr("may still go on in the cloud")));
  }
}

TEST_F(Execute, AnInterruptStopsEverythingAndNamesWhatGoesOn) {
  runner.expect("start-a").prints("op-1");
  runner.expect("start-b").takes(1min);
  runner.expect("read").takes(1min);
  runner.interrupt_at(2s);
  EXPECT_EQ(error_of({tool::operation("a"), tool::operation("b"), tool::step("read"),
                      tool::step("later", {0})}),
            "interrupted\n"
            "These operations go on in the cloud:\n"
            "  Make a (op-1)\n"
            "  Make b (if the request had been sent)\n"
            "Run the same command again to finish.");
  EXPECT_EQ(runner.running(), 0U);
}

TEST_F(Execute, StartsNothingAfterAnInterrupt) {
  runner.interrupt_at(0s);
  EXPECT_EQ(error_of({tool::step("read")}), "interrupted\n");
}

}  // namespace
}  // namespace xpk::plan
