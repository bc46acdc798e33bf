#include "xpk/flow/run.hpp"

#include "stage.hpp"

namespace xpk::flow {
namespace {

using namespace test;

using Running = Stage;

plan::Plan running(const std::string& program, const std::string& loss = "") {
  return plan::Plan({{.title = program,
                      .action = plan::Run{.argv = {program}},
                      .effect = plan::Effect::change,
                      .loss = loss}});
}

/// Reads, checks, makes a value and changes something with it.
void a_whole_flow(flow::Run& run) {
  const std::string seen = run.observe(
      std::string("assumed"), [&] { return run.executor().read(running("look").steps()[0]).out; },
      running("look"));
  run.check(running("check"));
  const std::string made = run.produce(running("make"), std::string("placeholder"),
                                       [&] { return run.executor().run(running("make"))[0].out; });
  run.apply(running(seen + "-" + made));
}

TEST_F(Running, ADryRunStartsNothingAndShowsEveryStep) {
  EXPECT_THAT(titles(plan_of(Mode::dry_run, [&] { a_whole_flow(run()); })),
              ElementsAre("look", "check", "make", "assumed-placeholder"));
  EXPECT_THAT(runner.lines(), IsEmpty());
  EXPECT_TRUE(std::filesystem::is_empty(home.path()));
}

TEST_F(Running, APreviewReadsAndChecksAndChangesNothing) {
  runner.expect("look").prints("seen");
  runner.expect("check");
  EXPECT_THAT(titles(plan_of(Mode::preview, [&] { a_whole_flow(run()); })),
              ElementsAre("check", "make", "seen-placeholder"));
}

TEST_F(Running, ARealRunTakesTheSameStepsWithRealValues) {
  runner.expect("look").prints("seen");
  runner.expect("check");
  runner.expect("make").prints("made");
  runner.expect("seen-made");
  a_whole_flow(run());
  EXPECT_NO_THROW(run().stop_unless_real());
}

TEST_F(Running, APreviewReadsNothingInAClusterThatItHasNotMade) {
  EXPECT_THAT(titles(plan_of(Mode::preview,
                             [&] {
                               run().assume_the_rest();
                               a_whole_flow(run());
                             })),
              ElementsAre("look", "check", "make", "assumed-placeholder"));
}

TEST_F(Running, ALossNeedsAYes) {
  terminal.typed = {"", "no"};
  EXPECT_FALSE(run().apply(running("wipe", "All goes.")));
  EXPECT_FALSE(run().apply(running("wipe", "All goes.")));
  EXPECT_THAT(error_of([&] { run().apply(running("wipe", "All goes.")); }), HasSubstr("--force"));
  terminal.typed = {" YES "};
  runner.expect("wipe");
  EXPECT_TRUE(run().apply(running("wipe", "All goes.")));
}

TEST_F(Running, WhoHasAgreedBeforehandStillSeesTheLoss) {
  options.agrees = true;
  runner.expect("wipe");
  EXPECT_TRUE(run().apply(running("wipe", "All goes.")));
  EXPECT_THAT(terminal.errors, HasSubstr("All goes."));
}

TEST_F(Running, ALossThatHasGrownIsAskedAboutAgain) {
  terminal.typed = {"y", "n"};
  EXPECT_FALSE(run().apply(running("wipe", "a"), "Go on?", [] { return running("wipe", "a\nb"); }));
  EXPECT_THAT(terminal.errors, HasSubstr("has changed since you were asked"));
}

TEST_F(Running, ALossThatHasShrunkIsNot) {
  terminal.typed = {"y"};
  runner.expect("less");
  EXPECT_TRUE(run().apply(running("wipe", "a\nb"), "Go on?", [] { return running("less", "b"); }));
}

TEST_F(Running, AnInterruptIsNeverOnlyAWarning) {
  run().warn(Error(Fault::failure, "it broke"));
  EXPECT_EQ(terminal.errors, "warning: it broke\n");
  EXPECT_THROW(run().warn(Error(Fault::interrupted, "interrupted")), Error);
}

TEST_F(Stage, AFlowOfPartsAsksOnceBeforeItsFirstChange) {
  const auto part = [&](const std::string& name) {
    run().take_part([&] {
      run().apply(plan::Plan({{.title = name,
                               .action = plan::Run{.argv = {name}},
                               .effect = plan::Effect::destroy,
                               .loss = name + " goes."}}));
      run().stop_unless_real();
    });
  };
  const auto all = [&] {
    part("first");
    part("second");
  };
  terminal.typed = {"n", "y"};
  EXPECT_FALSE(run().confirm_parts(all));
  EXPECT_THAT(terminal.errors, HasSubstr("first goes.\n  second goes.\n"));
  ASSERT_TRUE(run().confirm_parts(all));
  EXPECT_THAT(runner.lines(), IsEmpty());

  runner.expect("first");
  runner.expect("second");
  all();
  EXPECT_THAT(error_of([&] { part("third"); }), HasSubstr("no answer"));
}

}  // namespace
}  // namespace xpk::flow
