#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "xpk/gcloud/place.hpp"
#include "xpk/plan/outcome.hpp"

/// Compute Engine's estimates for Spot and flex-start VMs. Each zone takes a call, and gcloud takes
/// a second of CPU for each and has these only on its beta track. So curl makes them.
namespace xpk::gcloud {

/// How to reach Compute Engine as gcloud would.
struct Access {
  std::string endpoint = "https://compute.googleapis.com";
  std::string token = "<ACCESS_TOKEN>";

  static plan::Step ask();
  /// Throws Error if the reply has no token.
  static Access parse(const plan::Outcome& reply);
};

struct Wish {
  std::string machine_type;
  std::int64_t vms = 1;
  std::string topology{};      ///< Of a TPU slice of several hosts.
  bool is_flex_start = false;  ///< Else it is for Spot VMs.
};

/// Asks how likely the wish is to be met in the zone. Like `get_spot_price`, it fails with the kind
/// `not_found` if Google has no figure for such machines, and its parser throws Error for a reply
/// of another shape.
plan::Step get_odds(const Access& access, const Place& place, const Wish& wish);
/// From 0 to 1.
std::optional<double> odds_in(const plan::Outcome& reply);

struct SpotPrice {
  double usd_per_vm_hour;
  std::string date;
};

plan::Step get_spot_price(const Access& access, const Place& place,
                          const std::string& machine_type);
/// The newest.
std::optional<SpotPrice> spot_price_in(const plan::Outcome& reply);

}  // namespace xpk::gcloud
