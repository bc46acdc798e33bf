#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "xpk/base/json.hpp"
#include "xpk/plan/outcome.hpp"

/// Compute Engine's regional quotas.
namespace xpk::gcloud {

struct Allowance {
  std::int64_t limit = 0;              ///< Negative if there is none.
  std::optional<std::int64_t> used{};  ///< Google tells it only for older hardware.

  bool covers(std::int64_t amount) const { return limit < 0 || limit - used.value_or(0) >= amount; }
};

/// One quota, by region.
using Allowances = std::map<std::string, Allowance>;

/// The list of regions has the older quotas, by their metrics. Both parsers throw Error for a
/// reply of another shape.
plan::Step list_regions(const std::string& project);
Allowances allowances_of_metric(const plan::Outcome& listing, const std::string& metric);

/// Cloud Quotas has all of them. `dimension` picks one family's part of a quota that several share.
plan::Step describe_quota(const std::string& project, const std::string& id);
Allowances allowances_of_quota(const plan::Outcome& reply, const Json& dimension);

}  // namespace xpk::gcloud
