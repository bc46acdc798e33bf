#include "xpk/workload/delete.hpp"

#include "examples.hpp"
#include "xpk/workload/filter.hpp"

namespace xpk::workload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<kube::Workload> one_of_each_state() {
  using enum kube::WorkloadState;
  std::vector<kube::Workload> workloads;
  for (const auto state : {queued, running, succeeded, failed, evicted, suspended}) {
    workloads.push_back({.name = std::string(name_of(state)), .state = state});
  }
  return workloads;
}

std::string picked_by(const FilterOptions& options) {
  Problems problems;
  const Filter filter(problems, options);
  problems.raise(Fault::usage);
  Strings names;
  for (const kube::Workload& workload : filter.apply(one_of_each_state())) {
    names.push_back(workload.name);
  }
  return join(names, " ");
}

TEST(Filters, EachStatusPicksItsStates) {
  const std::map<std::string, std::string> picked = {
      {"EVERYTHING", "queued running succeeded failed evicted suspended"},
      {"QUEUED", "queued evicted"},
      {"RUNNING", "running"},
      {"FINISHED", "succeeded failed"},
      {"FAILED", "failed"},
      {"SUCCESSFUL", "succeeded"},
  };
  for (const std::string& status : status_filters()) {
    EXPECT_EQ(picked_by({.status = status}), picked.at(status));
  }
}

TEST(Filters, APatternIsAnUnanchoredRegexAndANameIsExact) {
  EXPECT_EQ(picked_by({.pattern = "ded"}), "succeeded suspended");
  EXPECT_EQ(picked_by({.pattern = "^(run|failed)$"}), "failed");
  EXPECT_EQ(picked_by({.pattern = "^s", .status = "FINISHED"}), "succeeded");
  EXPECT_EQ(picked_by({.name = "run"}), "");
}

TEST(Filters, AnEmptyOrMalformedOneIsRefused) {
  const std::vector<std::pair<FilterOptions, std::string>> cases = {
      {{.pattern = ""}, "--filter-by-job is empty"},
      {{.pattern = " "}, "--filter-by-job is empty"},
      {{.pattern = "*train"}, "Give a regular expression"},
      {{.name = ""}, "--workload cannot be ''"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(test::error_of([&] { picked_by(entry.first); }), HasSubstr(entry.second));
  }
}

TEST(PlanDelete, TakesEachJobSetOnceAndNothingThatOthersOwn) {
  const std::vector<kube::Workload> workloads = {
      {.name = "a", .owner_kind = "JobSet", .owner_uid = "u1", .object_name = "jobset-a-2a247"},
      {.name = "a", .owner_kind = "JobSet", .owner_uid = "u1"},
      {.name = "plain-job", .owner_kind = "Job", .owner_uid = "u2"},
      {.name = "ownerless"},
  };
  const plan::Plan plan = plan_delete({"c"}, "default", jobsets_of(workloads, "me"));
  EXPECT_THAT(plan.losses(), ElementsAre("a (queued)"));
  EXPECT_EQ(test::argv_of(plan, "Delete workload a").back(), "a");
  EXPECT_EQ(test::argv_of(plan, "Take it off the queue").back(), "jobset-a-2a247");
  EXPECT_TRUE(test::follows(plan, "Take it off the queue", "Delete workload a"));
}

TEST(PlanDelete, KnowsKueuesRecordFromTheJobSetAloneAndNeedsNone) {
  EXPECT_EQ(summarise(R"({"metadata": {"name": "a", "uid": "u1"}})"_json, "me").record,
            "jobset-a-2a247");
  EXPECT_THAT(test::titles(plan_delete({"c"}, "default", std::vector<Stored>{{"a", "u1"}})),
              ElementsAre("Delete workload a"));
}

TEST(PlanDelete, DeletesManyInFewCallsAndNoneInNone) {
  const std::vector<Stored> many(600, {.name = "a", .uid = "u", .record = "r"});
  EXPECT_THAT(test::titles(plan_delete({"c"}, "default", many)),
              testing::AllOf(testing::Contains("Delete 250 workloads").Times(2),
                             testing::Contains("Delete 100 workloads"), testing::SizeIs(6)));
  EXPECT_TRUE(plan_delete({"c"}, "default", {}).empty());
}

}  // namespace
}  // namespace xpk::workload
