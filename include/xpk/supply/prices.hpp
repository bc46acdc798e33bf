#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "xpk/access/pools.hpp"
#include "xpk/base/json.hpp"
#include "xpk/gcloud/cluster.hpp"

/// Where hardware can be had, how much of it, and at what price.
namespace xpk::supply {

using Kind = access::Capacity::Kind;

/// A list price, which is only ever an estimate of a bill.
struct Price {
  double usd_per_hour = 0;
  std::string region{};
  std::string date{};
};

/// That of so many chips, from data/prices.yaml. Nothing if the file has none for the region.
std::optional<Price> list_price(const hardware::Device& device, std::int64_t chips, Kind kind,
                                const std::string& region);
/// The same, or else that of the first region that has one.
std::optional<Price> any_price(const hardware::Device& device, std::int64_t chips, Kind kind,
                               const std::string& region);

/// "$1,075.20".
std::string dollars(double amount);
/// The keys `usd_per_hour` and `price_estimate`, which are null without a price.
Json json_of(const std::optional<Price>& price);

/// What some chips cost an hour.
struct Cost {
  Price known{};   ///< The sum of the parts that have a price, with the oldest date among them.
  Strings gaps{};  ///< Why each of the others has none, in sentences.
  bool is_ceiling = false;  ///< Whether some of the chips are billed only while jobs need them.

  static Cost of(const hardware::Device& device, std::int64_t chips, std::optional<Kind> kind,
                 const std::string& region);
  /// With all the chips that it can have.
  static Cost of(const access::Pool& pool, const std::string& region);
  /// That of the slices of a cluster as they stand. `counts` has the nodes of the pools that
  /// scale, by name.
  static Cost of(const gcloud::Cluster& cluster, const std::map<std::string, int>& counts);

  Cost& operator+=(const Cost& more);
  bool is_nothing() const { return known.date.empty() && gaps.empty(); }
  /// Nothing if a part is unknown.
  std::optional<Price> total() const { return gaps.empty() ? std::optional(known) : std::nullopt; }
  /// In sentences. `comparison` follows the amount.
  std::string text(std::string_view comparison = "") const;
  Json json() const;
};

Kind kind_of(const gcloud::NodePool& pool);

/// Whether `Cost::of` counts that node pool of a cluster.
bool has_chips(const gcloud::NodePool& pool);

struct CostChange {
  Cost before{};
  Cost after{};

  CostChange& operator+=(const CostChange& more);
  std::string text() const;
  Json json() const;
};

}  // namespace xpk::supply
