#pragma once

#include <optional>
#include <string>
#include <vector>

#include "xpk/gcloud/advice.hpp"
#include "xpk/supply/market.hpp"

namespace xpk::supply {

/// What the user is looking for.
struct Need {
  hardware::Device device;
  std::int64_t vms = 1;
  gcloud::Place place{};  ///< Its zone, if it has one, is listed whatever it sells.

  std::int64_t chips() const { return vms * device.chips_per_vm; }
};

/// One way to get it. What is unset is unknown.
struct Offer {
  /// From the best to the worst.
  enum class Grade : std::uint8_t { reserved, has_quota, unknown, unlikely, too_small, not_sold };

  std::string zone;
  Kind kind = Kind::on_demand;
  std::optional<bool> is_sold{};
  std::optional<gcloud::Allowance> quota{};
  std::string reservation{};
  bool is_automatic = false;  ///< Whether on-demand VMs take from that reservation by themselves.
  std::int64_t free_vms = 0;  ///< In it.
  std::optional<double> odds{};
  std::optional<Price> price{};

  Grade grade(const Need& need) const;
};

/// One for each kind of capacity in each zone that sells the hardware, and one for each reservation
/// of it.
std::vector<Offer> make_offers(const Need& need, const Market& market);

/// Adds the reads of Google's odds and of its Spot prices. The offers must stay where they are
/// until those have run.
void read_advice(plan::Reads& reads, const gcloud::Access& access, const Need& need,
                 std::span<Offer> offers, Market& market);

/// By grade, then by price, and then by the odds. The user's own zone wins a tie.
void rank(std::vector<Offer>& offers, const Need& need);

/// The `cluster create` that takes the offer.
std::string command_for(const Offer& offer, const Need& need, const std::string& cluster);

}  // namespace xpk::supply
