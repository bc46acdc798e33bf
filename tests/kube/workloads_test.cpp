#include "xpk/kube/workloads.hpp"

#include "support/support.hpp"

namespace xpk::kube {
namespace {

using testing::ElementsAre;
using enum WorkloadState;

/// Each condition is "[!]TYPE[:REASON]", has itself as its message, and the same time as the rest.
Json with_conditions(const Strings& conditions, bool active = true) {
  Json workload = {{"spec", {{"active", active}}}};
  for (const std::string& text : conditions) {
    const bool holds = !text.starts_with('!');
    const auto words = split(std::string_view(text).substr(holds ? 0 : 1), ':');
    workload["status"]["conditions"].push_back({{"type", words.front()},
                                                {"status", holds ? "True" : "False"},
                                                {"reason", words.back()},
                                                {"message", text},
                                                {"lastTransitionTime", "2026-01-01T00:00:00Z"}});
  }
  return workload;
}

TEST(WorkloadStatus, IsTheSameInEveryOrderOfTheConditions) {
  struct Case {
    WorkloadState state;
    Strings conditions;  ///< The first is the one that explains the state.
    bool active = true;
  };
  const std::vector<Case> cases = {
      {queued, {"!QuotaReserved:Pending"}},
      {queued, {"QuotaReserved", "!Admitted:UnsatisfiedChecks"}},
      {running, {"Admitted", "QuotaReserved"}},
      {running, {"Admitted", "QuotaReserved", "!Evicted", "Requeued", "SomethingNew"}},
      {running, {"Admitted", "QuotaReserved", "!Finished"}},
      {evicted, {"Evicted:Preempted", "Admitted", "QuotaReserved", "Preempted"}},
      {evicted, {"Evicted:Preempted", "!Admitted", "!QuotaReserved", "Requeued"}},
      {succeeded, {"Finished:Succeeded", "Admitted", "QuotaReserved"}},
      {succeeded, {"Finished:Succeeded", "Admitted", "Evicted:Deactivated"}, false},
      {failed, {"Finished:Failed", "Admitted", "QuotaReserved", "Evicted"}},
      {failed, {"Finished:OutOfSync"}},
      {failed, {"Evicted:DeactivatedDueToMaximumExecutionTimeExceeded", "Admitted"}, false},
      {failed, {"DeactivationTarget:AdmissionCheck", "QuotaReserved"}, false},
      {suspended, {"Evicted:Deactivated", "Admitted", "QuotaReserved"}, false},
  };
  for (const Case& wanted : cases) {
    Strings order = wanted.conditions;
    do {
      const Workload workload = Workload::parse(with_conditions(order, wanted.active));
      ASSERT_EQ(name_of(workload.state), name_of(wanted.state)) << join(order);
      ASSERT_EQ(workload.message, wanted.conditions.front()) << join(order);
      std::ranges::next_permutation(order);
    } while (order != wanted.conditions);
  }
}

TEST(WorkloadStatus, WithNoStatusYetItIsQueued) {
  EXPECT_EQ(Workload::parse(Json::object()).state, queued);
}

TEST(WorkloadStatus, OneThatHasItsQuotaNamesTheChecksThatItWaitsFor) {
  Json object = with_conditions({"QuotaReserved"});
  object["status"]["admissionChecks"] = R"([{"name": "a", "state": "Ready"},
      {"name": "dws", "state": "Pending", "message": "no nodes yet"}])"_json;
  EXPECT_EQ(Workload::parse(object).message, "admission check dws is Pending: no nodes yet");
}

TEST(WorkloadFields, TheNameIsTheControllersAndThePriorityIsReadInBothVersions) {
  const Workload owned = Workload::parse(R"({
    "metadata": {"name": "jobset-train-1a2b3", "ownerReferences": [
      {"kind": "JobSet", "name": "train", "uid": "u", "controller": true}, {"name": "other"}]},
    "spec": {"priorityClassRef": {"name": "high"}}})"_json);
  const Workload loose =
      Workload::parse(R"({"metadata": {"name": "x"}, "spec": {"priorityClassName": "low"}})"_json);
  EXPECT_EQ(std::tie(owned.name, owned.owner_uid, owned.priority),
            std::tuple("train", "u", "high"));
  EXPECT_EQ(std::tie(loose.name, loose.owner_kind, loose.priority), std::tuple("x", "", "low"));
}

TEST(WorkloadFields, CountsAcceleratorPodsOrElseAllPods) {
  Json object = R"({
    "spec": {"podSets": [{"name": "head", "count": 1}, {"name": "worker", "count": 8, "template":
      {"spec": {"containers": [{"resources": {"limits": {"google.com/tpu": "4"}}}]}}}]},
    "status": {"admission": {"podSetAssignments":
      [{"name": "head", "count": 1}, {"name": "worker", "count": 8}]}}})"_json;
  EXPECT_EQ(Workload::parse(object).vms_running, std::nullopt);  // It has only reserved quota.
  object["status"]["conditions"][0] = {{"type", "Admitted"}, {"status", "True"}};
  const Workload tpu = Workload::parse(object);
  EXPECT_EQ(tpu.vms_needed, 8);
  EXPECT_EQ(tpu.vms_running, 8);
  EXPECT_EQ(tpu.vms_done, std::nullopt);
  object["spec"]["podSets"][1].erase("template");
  EXPECT_EQ(Workload::parse(object).vms_needed, 9);
}

struct ListWorkloads : test::Rig {
  static constexpr auto not_found = "Error from server (NotFound): no such resource";

  static std::string page(const std::string& name, const std::string& token = "") {
    return Json{{"items", Json::array({{{"metadata", {{"name", name}}}}})},
                {"metadata", {{"continue", token}}}}
        .dump();
  }
  Strings names() {
    const auto workloads = list_workloads(executor, {"c"}, "default");
    Strings all;
    for (const Workload& workload : workloads.value()) all.push_back(workload.name);
    return all;
  }
};

TEST_F(ListWorkloads, GivesTheOldestFirstWithoutThoseBeingDeleted) {
  runner.expect("/v1beta2/namespaces/default/workloads").prints(R"({"items": [
    {"metadata": {"name": "a", "creationTimestamp": "2026-02-01T00:00:00Z", "managedFields": [{}]}},
    {"metadata": {"name": "going", "deletionTimestamp": "2026-03-01T00:00:00Z"}},
    {"metadata": {"name": "b", "creationTimestamp": "2026-01-01T00:00:00Z"}}]})");
  EXPECT_THAT(names(), ElementsAre("b", "a"));
}

TEST_F(ListWorkloads, FollowsPagesAndStartsOverWhenATokenExpires) {
  runner.expect("continue=old").fails("Error from server (Expired): too old");
  runner.expect("continue=new").prints(page("c"));
  runner.expect("workloads?limit").prints(page("a", "old"));
  runner.expect("workloads?limit").prints(page("b", "new"));
  EXPECT_THAT(names(), ElementsAre("b", "c"));
}

TEST_F(ListWorkloads, FallsBackOnTheOlderApi) {
  runner.expect("/v1beta2/").fails(not_found);
  runner.expect("/v1beta1/").prints(page("a"));
  EXPECT_THAT(names(), ElementsAre("a"));
}

TEST_F(ListWorkloads, TellsNoKueueFromAFailedRead) {
  runner.expect("workloads").fails(not_found).times(2);
  EXPECT_FALSE(list_workloads(executor, {"c"}, ""));
  runner.expect("workloads").fails("Error from server (Forbidden): no");
  EXPECT_THAT(test::error_of([&] { names(); }), testing::HasSubstr("Forbidden"));
  runner.expect("workloads").prints(page("cut").substr(0, 45));
  EXPECT_THAT(test::error_of([&] { names(); }), testing::HasSubstr("did not answer with a list"));
}

}  // namespace
}  // namespace xpk::kube
