#include "xpk/monitor/spending.hpp"

#include "examples.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/monitor/describe.hpp"

namespace xpk::monitor {
namespace {

std::vector<access::Pool> v5p_pools(access::Capacity::Kind kind, bool scales_to_zero = false) {
  return {{.name = "v5p-16",
           .device = hardware::find_device("v5p-16").value(),
           .vms = 4,
           .capacity = access::Capacity{.kind = kind},
           .scales_to_zero = scales_to_zero}};
}

/// At noon, for a workload of 16 chips that has also had half an hour before an eviction.
Json spending_of(const std::string& conditions,
                 access::Capacity::Kind kind = access::Capacity::Kind::on_demand) {
  const Json record =
      with(a_record(),
           fmt::format("status: {{accumulatedPastExecutionTimeSeconds: 1800, conditions: [{}]}}",
                       conditions));
  return Spending::of(status_of(record), v5p_pools(kind), "us-east5",
                      parse_time("2026-01-01T12:00:00Z").value())
      .json();
}

const std::string admitted_at_ten =
    "{type: Admitted, status: 'True', lastTransitionTime: '2026-01-01T10:00:00Z'}";

TEST(Spending, CountsTheTimeOfEveryAdmissionUntilTheEnd) {
  EXPECT_EQ(spending_of("")["chip_hours"], 8);
  EXPECT_EQ(spending_of(admitted_at_ten)["chip_hours"], 40);
  EXPECT_EQ(spending_of(admitted_at_ten)["usd_so_far"], 168);
  EXPECT_EQ(
      spending_of(admitted_at_ten + ", {type: Finished, status: 'True', reason: Succeeded, "
                                    "lastTransitionTime: '2026-01-01T11:00:00Z'}")["chip_hours"],
      24);
}

TEST(Spending, OnAReservationHasHoursAndNoCost) {
  const Json spending = spending_of(admitted_at_ten, access::Capacity::Kind::reservation);
  EXPECT_EQ(spending["chip_hours"], 40);
  EXPECT_EQ(spending["usd_so_far"], nullptr);
}

TEST(ScaleUp, TheAutoscalersEventsSayWhyNodesDoNotCome) {
  Pod pod = Pod::parse(a_pod(0, 0, "Pending"));
  pod.why_unscheduled = "no room";
  const auto cause_after = [&](const char* reason, const char* message, bool scales = true) {
    const Json event = {
        {"reason", reason}, {"message", message}, {"involvedObject", {{"uid", pod.uid}}}};
    Evidence evidence{.status = status_of(admitted(a_record())), .pods = {pod}};
    evidence.pools = v5p_pools(access::Capacity::Kind::spot, scales);
    evidence.scale_ups = {Warning::parse(event)};
    return describe(evidence).cause.code;
  };
  EXPECT_EQ(cause_after("TriggeredScaleUp", ""), "awaiting_nodes");
  EXPECT_EQ(cause_after("FailedScaleUp", "failed: GCE out of resources."), "nodes_out_of_stock");
  EXPECT_EQ(cause_after("FailedScaleUp", "failed: GCE quota exceeded."), "nodes_over_quota");
  EXPECT_EQ(cause_after("FailedScaleUp", "failed: IP space exhausted."), "nodes_failed");
  EXPECT_EQ(cause_after("NotTriggerScaleUp", "max node group size reached"), "nodes_not_coming");
  EXPECT_EQ(cause_after("NotTriggerScaleUp", "", /*scales=*/false), "unschedulable");
}

}  // namespace
}  // namespace xpk::monitor
