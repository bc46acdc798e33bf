#include "xpk/supply/prices.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "xpk/base/data.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::supply {
namespace {

double in_cents(double amount) { return std::round(amount * 100) / 100; }

/// An empty `region` matches all.
std::optional<Price> find_price(const hardware::Device& device, std::int64_t chips, Kind kind,
                                const std::string& region) {
  static const Json prices = data::json("prices.yaml");
  const std::string key(access::short_name(kind));
  for (const Json& row : at(prices, "/families/" + device.family)) {
    const Json& regions = row.at("regions");
    if (!row.contains(key) || (!region.empty() && !has(regions, region))) continue;
    return Price{.usd_per_hour =
                     row[key].get<double>() * static_cast<double>(chips) / row.value("chips", 1.0),
                 .region = region.empty() ? text_at(regions, "/0") : region,
                 .date = row.value("date", prices.at("date"))};
  }
  return std::nullopt;
}

std::string_view adjective_of(Kind kind) {
  if (kind == Kind::spot) return "Spot";
  return kind == Kind::flex_start ? "flex-start" : "on-demand";
}

std::string why_unknown(const hardware::Device& device, std::int64_t chips,
                        std::optional<Kind> kind, const std::string& region) {
  std::string why;
  if (!kind) {
    why = fmt::format("The cluster does not record where its {} comes from.", device.family);
  } else if (kind == Kind::reservation) {
    why = fmt::format(
        "The reservation of {} has its own price, and is billed whether it is used or not.",
        device.family);
  } else {
    why =
        fmt::format("xpk has no {} price of {} in {}.", adjective_of(*kind), device.family, region);
  }
  if (chips == 0) return why;
  for (const Kind other : {kind.value_or(Kind::on_demand), Kind::on_demand}) {
    if (const std::optional<Price> price = any_price(device, chips, other, region)) {
      return why + fmt::format(" The {} estimate in {} is {} an hour ({}).", adjective_of(other),
                               price->region, dollars(price->usd_per_hour), price->date);
    }
  }
  return why;
}

std::optional<double> difference_of(const CostChange& change) {
  if (!change.before.total() || !change.after.total()) return std::nullopt;
  return in_cents(change.after.known.usd_per_hour - change.before.known.usd_per_hour);
}

}  // namespace

std::optional<Price> list_price(const hardware::Device& device, std::int64_t chips, Kind kind,
                                const std::string& region) {
  return region.empty() ? std::nullopt : find_price(device, chips, kind, region);
}

std::optional<Price> any_price(const hardware::Device& device, std::int64_t chips, Kind kind,
                               const std::string& region) {
  std::optional<Price> price = find_price(device, chips, kind, region);
  return price ? price : find_price(device, chips, kind, "");
}

std::string dollars(double amount) {
  const std::int64_t cents = std::llround(amount * 100);
  return fmt::format("${}.{:02}", fmt::group_digits(cents / 100), cents % 100);
}

Json json_of(const std::optional<Price>& price) {
  return {{"usd_per_hour", price ? Json(in_cents(price->usd_per_hour)) : Json()},
          {"price_estimate", price && !price->date.empty()
                                 ? Json{{"region", price->region}, {"date", price->date}}
                                 : Json()}};
}

Cost Cost::of(const hardware::Device& device, std::int64_t chips, std::optional<Kind> kind,
              const std::string& region) {
  if (chips == 0) return {};
  if (auto price = kind ? list_price(device, chips, *kind, region) : std::nullopt)
    return {.known = std::move(*price)};
  return {.gaps = {why_unknown(device, chips, kind, region)}};
}

Cost Cost::of(const access::Pool& pool, const std::string& region) {
  const std::optional<Kind> kind =
      pool.capacity ? std::optional(pool.capacity->kind) : std::nullopt;
  // A reservation is billed through a stop too.
  Cost cost =
      of(pool.device, kind == Kind::reservation ? pool.chips() : pool.usable_chips(), kind, region);
  cost.is_ceiling = pool.comes_on_demand() && pool.usable_chips() > 0;
  return cost;
}

Kind kind_of(const gcloud::NodePool& pool) {
  if (!pool.reservation.empty()) return Kind::reservation;
  if (pool.flex_start) return Kind::flex_start;
  return pool.spot ? Kind::spot : Kind::on_demand;
}

bool has_chips(const gcloud::NodePool& pool) {
  return pool.has_accelerators ||
         (pool.name != kube::default_pool && pool.name != kube::pathways_pool &&
          hardware::find_by_machine(pool.machine_type) != nullptr);
}

Cost Cost::of(const gcloud::Cluster& cluster, const std::map<std::string, int>& counts) {
  Cost cost;
  std::map<std::pair<std::string, Kind>, std::int64_t> vms;
  for (const gcloud::NodePool& pool : cluster.pools) {
    if (!has_chips(pool)) continue;
    if (pool.autoscales && !counts.contains(pool.name)) {
      cost += {.gaps = {"The nodes of the pools that scale could not be counted."}};
    } else {
      vms[{pool.machine_type, kind_of(pool)}] +=
          pool.autoscales ? counts.at(pool.name) : pool.nodes();
    }
  }
  for (const auto& [sort, count] : vms) {
    if (const hardware::Device* const device = hardware::find_by_machine(sort.first)) {
      const std::string region = gcloud::region_of(cluster.ref.location);
      cost += count == 0 && sort.second == Kind::reservation
                  ? Cost{.gaps = {why_unknown(*device, 0, sort.second, region)}}
                  : of(*device, count * device->chips_per_vm, sort.second, region);
    } else if (count > 0) {
      cost += {.gaps = {fmt::format("xpk has no price of {} machines.", sort.first)}};
    }
  }
  return cost;
}

Cost& Cost::operator+=(const Cost& more) {
  known.usd_per_hour += more.known.usd_per_hour;
  if (!more.known.date.empty() && (known.date.empty() || more.known.date < known.date))
    std::tie(known.region, known.date) = std::tie(more.known.region, more.known.date);
  for (const std::string& gap : more.gaps) {
    if (!has(gaps, gap)) gaps.push_back(gap);
  }
  is_ceiling |= more.is_ceiling;
  return *this;
}

std::string Cost::text(std::string_view comparison) const {
  if (is_nothing()) return "No chips are billed.";
  if (known.date.empty()) return "The cost of the chips is unknown. " + join(gaps, " ");
  const std::string amount =
      fmt::format("{}{} an hour{} (list price in {}, {}).", is_ceiling ? "at most " : "",
                  dollars(known.usd_per_hour), comparison, known.region, known.date);
  return gaps.empty()
             ? "Estimate for the chips: " + amount
             : fmt::format("Estimate for some of the chips: {} {}", amount, join(gaps, " "));
}

Json Cost::json() const {
  Json result = json_of(total());
  if (!result["price_estimate"].is_null()) result["price_estimate"]["at_most"] = is_ceiling;
  return result;
}

CostChange& CostChange::operator+=(const CostChange& more) {
  before += more.before;
  after += more.after;
  return *this;
}

std::string CostChange::text() const {
  const std::optional<double> difference = difference_of(*this);
  if (after.is_nothing()) {  // The cluster's other pools may be billed still.
    if (before.is_nothing()) return "The cost does not change.";
    if (!difference) return "The saving is unknown. " + join(before.gaps, " ");
    return fmt::format("That saves an estimated {}{} an hour (list price in {}, {}).",
                       before.is_ceiling ? "maximum of " : "", dollars(-*difference),
                       before.known.region, before.known.date);
  }
  if (!difference) return after.text();
  if (*difference == 0) return after.text(", as before");
  return after.text(fmt::format(", {} {} than before", dollars(std::abs(*difference)),
                                *difference > 0 ? "more" : "less"));
}

Json CostChange::json() const {
  const std::optional<double> difference = difference_of(*this);
  Json result = after.json();
  result["usd_per_hour_change"] = difference ? Json(*difference) : Json();
  return result;
}

}  // namespace xpk::supply
