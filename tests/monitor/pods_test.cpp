#include "examples.hpp"
#include "xpk/monitor/control.hpp"

namespace xpk::monitor {
namespace {

PodChoice chosen(const PodOptions& options, const Json& jobset = a_jobset()) {
  Problems problems;
  const PodChoice choice = PodChoice::check(problems, options);
  problems.raise(Fault::usage);
  return choice.within(kube::JobSet::parse(jobset));
}

TEST(PodChoice, AnIndexNarrowsAll) {
  EXPECT_EQ(chosen({}).count, 1);
  EXPECT_EQ(chosen({.all = true}).count, 4);
  EXPECT_EQ(chosen({.slice = "1", .all = true}).count, 2);
  EXPECT_THAT(test::error_of([] { chosen({.slice = "2"}); }), HasSubstr("goes from 0 to 1"));
  EXPECT_THAT(test::error_of([] { chosen({.worker = ""}); }), HasSubstr("--worker cannot be ''"));
}

TEST(PodChoice, WhereAHeadLeadsWorkersItIsTheDefaultAndIndexesMeanThem) {
  Json jobset = a_jobset();
  Json& jobs = jobset["spec"]["replicatedJobs"];
  jobs.insert(jobs.begin(), with(jobs[0], "{name: head, replicas: 1}"));
  EXPECT_EQ(chosen({}, jobset).job, "head");
  EXPECT_EQ(chosen({.slice = "1"}, jobset).job, "slice-job");
  EXPECT_EQ(chosen({.all = true}, jobset).count, 6);
}

TEST(Pod, OneOfAnEarlierJobSetOfThatNameIsNotOurs) {
  EXPECT_FALSE(
      kube::JobSet::parse(with(a_jobset(), "metadata: {uid: u2}")).owns(Pod::parse(a_pod(0, 0))));
  const Json unmarked =
      with(a_pod(0, 0), "metadata: {labels: {jobset.sigs.k8s.io/jobset-uid: null}}");
  EXPECT_FALSE(kube::JobSet::parse(a_jobset())
                   .owns(Pod::parse(with(unmarked, "metadata: {creationTimestamp: '2025'}"))));
  EXPECT_TRUE(kube::JobSet::parse(a_jobset())
                  .owns(Pod::parse(with(unmarked, "metadata: {creationTimestamp: '2027'}"))));
}

TEST(PlanSwitch, PatchesOnlyKueuesRecordAndOnlyIfItMust) {
  const Status status = status_of(admitted(a_record()));
  const plan::Plan plan = plan_switch(train, status, false);
  const plan::Run& run = *test::step_of(plan, "Suspend workload train").first_run();
  EXPECT_THAT(run.argv, testing::Contains(R"(--patch={"spec":{"active":false}})"));
  EXPECT_THAT(run.input,
              testing::HasSubstr(R"("kind":"Workload","metadata":{"name":"jobset-train")"));
  EXPECT_TRUE(plan_switch(train, status, true).empty());
}

TEST(PlanSwitch, ResumesWhatKueueDeactivatedButNotWhatHasEnded) {
  const Json off =
      holding(with(a_record(), "spec: {active: false}"), "Evicted", "DeactivatedDueToX");
  EXPECT_THAT(test::titles(plan_switch(train, status_of(off), true)),
              ElementsAre("Resume workload train"));
  EXPECT_THAT(
      test::error_of([&] { plan_switch(train, status_of(holding(off, "Finished")), true); }),
      HasSubstr("it has failed"));
  EXPECT_THAT(test::error_of([] { plan_switch(train, status_of({}), false); }),
              HasSubstr("no record"));
}

}  // namespace
}  // namespace xpk::monitor
