#pragma once

#include <optional>
#include <span>

#include "xpk/base/time.hpp"
#include "xpk/monitor/status.hpp"
#include "xpk/supply/prices.hpp"

namespace xpk::monitor {

/// The pool that a workload runs on or waits for. Null if there is no telling.
const access::Pool* pool_of(const Status& status, std::span<const access::Pool> pools);

/// For how long it has been admitted in all, which is what a time limit counts.
std::chrono::seconds admitted_time(const Status& status, WallTime now);

/// What a workload has used, in all the time for which it has been admitted.
struct Spending {
  double hours = 0;
  double chip_hours = 0;
  std::string chip_noun = "chip";
  std::optional<supply::Cost> cost{};  ///< For an hour. Nothing outside a cloud.

  /// `region` is empty outside a cloud.
  static Spending of(const Status& status, std::span<const access::Pool> pools,
                     const std::string& region, WallTime now);

  /// None if it has never been admitted.
  Strings lines() const;
  Json json() const;
};

}  // namespace xpk::monitor
