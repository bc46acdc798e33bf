#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "xpk/gcloud/compute.hpp"
#include "xpk/gcloud/quotas.hpp"
#include "xpk/plan/reads.hpp"
#include "xpk/supply/prices.hpp"

namespace xpk::supply {

/// What Google says of one type of hardware. No read here stops a command: one that fails leaves
/// its part unknown, and adds to the `gaps`.
struct Market {
  std::map<std::string, bool> is_sold{};  ///< By zone.
  bool has_all_sellers = false;           ///< Whether a zone that is not there does not sell it.
  gcloud::Allowances standard{};
  gcloud::Allowances spot{};
  std::vector<gcloud::Reservation> reservations{};
  std::vector<Problem> gaps{};

  /// Each adds its reads. The market must stay where it is until they have run.
  void read_zone(plan::Reads& reads, const gcloud::Place& place, const hardware::Device& device);
  void read_sellers(plan::Reads& reads, const std::string& project, const hardware::Device& device);
  void read_quotas(plan::Reads& reads, const std::string& project, const hardware::Device& device,
                   std::span<const Kind> kinds);
  void read_reservations(plan::Reads& reads, const std::string& project);
  /// The same for any other read. `what` completes "could not read ...", and `role` allows it.
  void read(plan::Reads& reads, plan::Step step, std::string what, std::string role,
            std::function<void(const plan::Outcome&)> take);

  std::optional<bool> sells(const std::string& zone) const;
  /// The quota that such VMs count against. Nothing if it is unknown, and for a reservation.
  std::optional<gcloud::Allowance> quota(Kind kind, const std::string& region) const;
};

/// Throws Error if one of the `zones` is known not to sell the device. It then reads which do.
void require_sellers(plan::Executor& executor, Market market, const std::string& project,
                     const hardware::Device& device, const Strings& zones);

/// A warning if the quota looks too small for that many more chips.
std::optional<Problem> quota_shortage(const Market& market, const hardware::Device& device,
                                      std::int64_t chips, Kind kind, const std::string& region);

/// How many VMs of the device are free in the reservation. Nothing if it is for other hardware.
std::optional<std::int64_t> room_in(const gcloud::Reservation& reservation,
                                    const hardware::Device& device);

}  // namespace xpk::supply
