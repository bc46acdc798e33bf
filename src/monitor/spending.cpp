#include "xpk/monitor/spending.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::monitor {
namespace {

/// Under auto-provisioning, each workload's pods say what they want.
std::optional<supply::Kind> capacity_of(const Status& status, const access::Pool& pool) {
  if (!pool.autoprovisioning)
    return pool.capacity ? std::optional(pool.capacity->kind) : std::nullopt;
  for (const Json& pod_set : at(status.record, "/spec/podSets")) {
    const Json& selector = at(pod_set, "/template/spec/nodeSelector");
    if (selector.contains("cloud.google.com/reservation-name")) return supply::Kind::reservation;
    if (selector.contains("cloud.google.com/gke-spot")) return supply::Kind::spot;
    if (selector.contains("cloud.google.com/gke-flex-start") ||
        selector.contains("cloud.google.com/gke-queued"))
      return supply::Kind::flex_start;
  }
  return supply::Kind::on_demand;
}

double in_hundredths(double amount) { return std::round(amount * 100) / 100; }

}  // namespace

const access::Pool* pool_of(const Status& status, std::span<const access::Pool> pools) {
  const kube::Hardware hardware = status.summary().hardware;
  const std::vector<queueing::Charge> charges = queueing::charges_of(status.record);
  const access::Pool* first = nullptr;
  for (const access::Pool& pool : pools) {
    if (pool.device.resource() != hardware.resource ||
        (!hardware.accelerator.empty() && hardware.accelerator != pool.device.accelerator))
      continue;
    if (std::ranges::count(charges, pool.name, &queueing::Charge::flavor) > 0) return &pool;
    if (first == nullptr) first = &pool;
  }
  return first;
}

std::chrono::seconds admitted_time(const Status& status, WallTime now) {
  const Json& record = status.record;
  // v1beta2 has the first, and v1beta1 the second.
  const std::chrono::seconds past(
      number_at(record, "/status/accumulatedPastExecutionTimeSeconds") +
      number_at(record, "/status/accumulatedPastExexcutionTimeSeconds"));
  if (!kube::condition_holds(record, "Admitted")) return past;
  const kube::Workload workload = status.summary();
  const WallTime end = has_ended(workload.state) ? parse_time(workload.since).value_or(now) : now;
  const WallTime start =
      parse_time(text_at(kube::find_condition(record, "Admitted"), "/lastTransitionTime"))
          .value_or(end);
  return past +
         std::max(std::chrono::floor<std::chrono::seconds>(end - start), std::chrono::seconds(0));
}

Spending Spending::of(const Status& status, std::span<const access::Pool> pools,
                      const std::string& region, WallTime now) {
  const kube::Hardware hardware = status.summary().hardware;
  const double hours = static_cast<double>(admitted_time(status, now).count()) / 3600;
  Spending spending{.hours = hours,
                    .chip_hours = hours * static_cast<double>(hardware.chips),
                    .chip_noun = hardware.resource == "cpu" ? "vCPU" : "chip"};
  if (region.empty()) return spending;
  const access::Pool* const pool = pool_of(status, pools);
  spending.cost =
      pool == nullptr
          ? supply::Cost{.gaps = {"The cluster's records have no pool of its hardware."}}
          : supply::Cost::of(pool->device, hardware.chips, capacity_of(status, *pool), region);
  return spending;
}

Strings Spending::lines() const {
  if (chip_hours == 0) return {};
  Strings result = {fmt::format("{:.2f} {}-hours", chip_hours, chip_noun)};
  if (const std::optional<supply::Price> price = cost ? cost->total() : std::nullopt) {
    result.push_back(fmt::format("An estimated {} so far, at {} an hour (list price in {}, {})",
                                 supply::dollars(price->usd_per_hour * hours),
                                 supply::dollars(price->usd_per_hour), price->region, price->date));
  } else if (cost) {
    result.push_back("Its cost is unknown. " + join(cost->gaps, " "));
  }
  return result;
}

Json Spending::json() const {
  const std::optional<supply::Price> price = cost ? cost->total() : std::nullopt;
  Json result = supply::json_of(price);
  result["chip_hours"] = in_hundredths(chip_hours);
  result["usd_so_far"] = price ? Json(in_hundredths(price->usd_per_hour * hours)) : Json();
  return result;
}

}  // namespace xpk::monitor
