#include "xpk/workload/sweep.hpp"

#include "examples.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/workload/create.hpp"
#include "xpk/workload/requirements.hpp"

namespace xpk::workload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Sweeping : testing::Test {
  Options options = options_for("v5p-8");
  State state;

  Sweeping() { options.sweep = {"LR=1e-4, 3e-4", "SEED=0,1"}; }
  Submission plan() const { return plan_create(spec_of(options), state, example_link()); }
  Json planned_names() const { return each(plan().jobsets, "/metadata/name"); }
  /// Puts those members in the cluster, as the options give them now.
  void store(std::initializer_list<int> indices) {
    const std::vector<Json> jobsets = plan().jobsets;
    for (const int index : indices) state.existing.push_back(summarise(jobsets.at(index), ""));
  }
  Json gate() const { return test::objects_of(plan().changes, "Start the gate of train").at(0); }
};

TEST_F(Sweeping, TheLastVariableChangesFastestAndBeatsEnv) {
  options.env = {"OUT=runs/$(LR)", "LR=1"};
  const std::vector<Spec> members = spec_of(options).members();
  ASSERT_EQ(members.size(), 4U);
  EXPECT_EQ(members[2].name, "train-2");
  EXPECT_THAT(members[1].member->values, ElementsAre("LR=1e-4", "SEED=1"));
  EXPECT_THAT(members[2].variables,
              ElementsAre(Variable{"LR", "3e-4", false, true}, Variable{"SEED", "0", false, true},
                          Variable{"OUT", "runs/$(LR)"}));
}

TEST_F(Sweeping, AValueThatLooksLikeASecretIsNotShown) {
  options.sweep = {"API_KEY=a,b"};
  EXPECT_THAT(spec_of(options).members()[0].member->values, ElementsAre("API_KEY=***"));
}

TEST_F(Sweeping, AThousandMembersAreTheMost) {
  const std::string ten = "=0,1,2,3,4,5,6,7,8,9";
  options.sweep = {"A" + ten, "B" + ten, "C" + ten};
  EXPECT_EQ(spec_of(options).sweep->size(), 1000);
  for (const char* name : {"D", "E", "F", "G", "H", "I", "J", "K"})
    options.sweep.push_back(name + ten);
  EXPECT_THAT(test::error_of([&] { spec_of(options); }), HasSubstr("over the limit of 1,000"));
}

TEST_F(Sweeping, OneCallSubmitsAllAfterTheLongestNameIsValidated) {
  const Submission submission = plan();
  EXPECT_THAT(test::titles(submission.checks),
              ElementsAre("Validate Job train-3-slice-job-0", "Validate JobSet train-3"));
  EXPECT_EQ(test::objects_of(submission.changes, "Submit 4 workloads of sweep train").size(), 4U);
}

TEST_F(Sweeping, ARepeatKeepsWhatIsThereUnlessItHasFailed) {
  store({0, 2});
  EXPECT_EQ(planned_names(), Json({"train-1", "train-3"}));
  EXPECT_TRUE(plan().changes.losses().empty());
  state.existing[0].summary.state = kube::WorkloadState::failed;
  EXPECT_EQ(planned_names(), Json({"train-0", "train-1", "train-3"}));
  EXPECT_EQ(plan().changes.losses().size(), 1U);
}

TEST_F(Sweeping, OtherOptionsReplaceAllOfTheOldSweep) {
  store({0, 3});
  options.sweep.pop_back();
  EXPECT_EQ(planned_names(), Json({"train-0", "train-1"}));
  EXPECT_THAT(plan().changes.losses(), ElementsAre(HasSubstr("train-0"), HasSubstr("train-3")));
}

TEST_F(Sweeping, AWorkloadLeavesAloneAnotherWhoseNameOnlyLooksLikeAMembers) {
  options.sweep.clear();
  state.existing = {{.name = "train-0", .uid = "other"}};
  EXPECT_TRUE(plan().changes.losses().empty());
}

TEST_F(Sweeping, ALimitHoldsAllBehindOneGateThatStartsFirst) {
  options.sweep_limit = "4";
  EXPECT_EQ(kube::label_of(plan().jobsets[0], kube::label::queue), "multislice-queue");
  options.sweep_limit = "2";
  const Submission submission = plan();
  for (const Json& jobset : submission.jobsets)
    EXPECT_EQ(kube::label_of(jobset, kube::label::queue), kube::held_queue);
  EXPECT_TRUE(test::follows(submission.changes, "Submit 4 workloads of sweep train",
                            "Start the gate of train"));
  EXPECT_FALSE(at(gate(), "/metadata/labels").contains(kube::label::queue));
}

TEST_F(Sweeping, AGateAwaitsOnlyWhatHasYetToSucceed) {
  options.after = {"a", "b"};
  state.gate.named = {
      {"a", {{.name = "a", .owner_uid = "1", .state = kube::WorkloadState::succeeded}}},
      {"b", {{.name = "b", .owner_kind = "Job", .owner_uid = "2"}}}};
  EXPECT_EQ(kube::annotation_of(gate(), "xpk.google.com/awaited"), R"({"2":["Job","b"]})");
  state.gate.named["b"][0].state = kube::WorkloadState::succeeded;
  EXPECT_THAT(test::titles(plan().changes), ElementsAre("Submit 4 workloads of sweep train"));
}

TEST_F(Sweeping, ASweepOfWhichMembersAreUnknownCannotBeAwaited) {
  options.after = {"lr"};
  state.gate.named = {{"lr", {{.name = "lr-0", .member = kube::Member{.sweep = "lr", .size = 2}}}}};
  EXPECT_THAT(test::error_of([&] { plan(); }), HasSubstr("only 1 of the 2 members"));
}

TEST_F(Sweeping, WithoutKueueNothingCanBeHeld) {
  options.sweep_limit = "1";
  state.lacks_kueue = true;
  EXPECT_THAT(test::error_of([&] { plan(); }), HasSubstr("does not have Kueue"));
}

TEST(Requirements, FilesThatNameEachOtherCountOnce) {
  const TemporaryFolder folder;
  write_file(folder.path() / "a.txt",
             "# Why\r\njax==0.4\r\n--requirement=b.txt\r\n-r https://example.com/c.txt");
  write_file(folder.path() / "b.txt", "-ra.txt\n  flax\n");
  Problems problems;
  EXPECT_EQ(read_requirements(problems, folder.path() / "a.txt"),
            "jax==0.4\nflax\n-r https://example.com/c.txt\n");
  write_file(folder.path() / "b.txt", "\n-c pins.txt\n");
  read_requirements(problems, folder.path() / "a.txt");
  EXPECT_THAT(test::texts_of(problems),
              ElementsAre(HasSubstr("b.txt, line 2 names a file of constraints")));
}

}  // namespace

}  // namespace xpk::workload
