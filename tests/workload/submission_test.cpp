#include "examples.hpp"
#include "xpk/workload/containers.hpp"
#include "xpk/workload/create.hpp"

namespace xpk::workload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const access::Link kind_link =
    access::Link::assumed({.cluster = "demo", .context = {.name = "kind"}});

TEST(SecretFlags, AMalformedOneIsAProblemThatDoesNotShowIt) {
  for (const char* word : {"A=opensesame", "opensesame", "1=a:b", "A=Big:b", "A=a:", "A=a:b:c"}) {
    Problems problems;
    EXPECT_THAT(parse_secret_flags(problems, {word}, {}), testing::IsEmpty());
    EXPECT_THAT(test::texts_of(problems), ElementsAre(testing::Not(HasSubstr("opensesame"))));
  }
}

TEST(SecretFlags, TheLastWinsAndNoNameHasTwoSources) {
  Problems problems;
  EXPECT_THAT(parse_secret_flags(problems, {"A=a:x", "A=b:y.json", "B=b:y"}, {{"B", "1"}}),
              ElementsAre(SecretVariable{"A", "b", "y.json"}));
  EXPECT_THAT(test::texts_of(problems), ElementsAre(HasSubstr("B is given both")));
}

TEST(SecretFlags, OneReplacesADefaultOfItsName) {
  Options options = options_for("n2-standard-32-1");
  options.env_from_secrets = {"JAX_COORDINATOR_ADDRESS=a:b"};
  const Json pod = containers_and_volumes(spec_of(options));
  std::vector<Json> entries = at(pod, "/containers/0/env");
  std::erase_if(entries,
                [](const Json& entry) { return entry["name"] != "JAX_COORDINATOR_ADDRESS"; });
  ASSERT_EQ(entries.size(), 1U);
  EXPECT_EQ(text_at(entries[0], "/valueFrom/secretKeyRef/key"), "b");
}

TEST(RestartOnUserCodeFailure, MakesEveryCodeButZeroRestart) {
  Options options = options_for("v5p-8");
  options.restart_on_user_code_failure = true;
  const std::vector<int> codes = spec_of(options).restart_exit_codes;
  EXPECT_EQ(codes.size(), 255U);
  EXPECT_EQ(codes.front(), 1);
}

TEST(PlanCreate, ReportsAMissingQueueAndAMissingKeyTogether) {
  Spec spec = spec_for("v5p-8");
  spec.secret_variables = {{"A", "hub", "token"}};
  const State state{.queues = Strings{"other"}, .secret_keys = {{"hub", {"key"}}}};
  EXPECT_THAT(
      test::error_of([&] { plan_create(spec, state, kind_link); }),
      testing::AllOf(HasSubstr("has no queue multislice-queue"), HasSubstr("Its keys are key")));
}

TEST(PlanCreate, TrustsWhatTheUserMayNotRead) {
  Spec spec = spec_for("v5p-8");
  spec.queue.name = "research";
  spec.secret_variables = {{"A", "hub", "token"}};
  EXPECT_THAT(test::titles(plan_create(spec, {}, kind_link).changes),
              ElementsAre("Submit workload train"));
}

TEST(PlanCreate, WithoutKueueOnlyAChosenQueueIsRefused) {
  Spec spec = spec_for("v5p-8");
  const State state{.lacks_kueue = true};
  EXPECT_THAT(plan_create(spec, state, kind_link).changes.notes(),
              testing::Contains(HasSubstr("nothing queues the workload")));
  spec.queue.name = "research";
  EXPECT_THAT(test::error_of([&] { plan_create(spec, state, kind_link); }),
              HasSubstr("does not have Kueue"));
}

using Submit = test::Rig;

TEST_F(Submit, DoesNotWaitForTheRemovalOfAWorkloadThatTookTheNameMeanwhile) {
  const State state{.existing = {{.name = "train", .uid = "uid-1"}}};
  runner.expect("delete --raw");
  runner.expect("get jobsets").prints("there, with uid uid-1");
  runner.expect("get jobsets").prints("there, with uid uid-2");
  runner.expect("create").fails("Error from server (AlreadyExists): it does");
  EXPECT_THAT(
      test::error_of([&] { submit(executor, plan_create(spec_for("v5p-8"), state, kind_link)); }),
      HasSubstr("was submitted meanwhile"));
}

}  // namespace
}  // namespace xpk::workload
