#include "xpk/supply/offers.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "xpk/hardware/gpu.hpp"

namespace xpk::supply {
namespace {

plan::Step or_no_figure(plan::Step step) {
  auto& run = std::get<plan::Run>(step.action);
  run.tolerated = {plan::ErrorKind::not_found};
  run.deadline = std::chrono::seconds(20);
  return step;
}

}  // namespace

Offer::Grade Offer::grade(const Need& need) const {
  if (is_sold == false) return Grade::not_sold;
  if (kind == Kind::reservation) return free_vms >= need.vms ? Grade::reserved : Grade::too_small;
  if (quota && !quota->covers(need.chips())) return Grade::too_small;
  if (odds.value_or(1) < 0.5) return Grade::unlikely;
  return quota && is_sold ? Grade::has_quota : Grade::unknown;
}

std::vector<Offer> make_offers(const Need& need, const Market& market) {
  const hardware::Device& device = need.device;
  std::vector<Offer> offers;
  for (const gcloud::Reservation& reservation : market.reservations) {
    const std::optional<std::int64_t> room = room_in(reservation, device);
    if (!room || reservation.status != "READY") continue;
    offers.push_back({.zone = reservation.zone,
                      .kind = Kind::reservation,
                      .is_sold = true,
                      .reservation = reservation.name,
                      .is_automatic = !reservation.can_be_named,
                      .free_vms = *room});
  }

  std::set<std::string> zones;
  for (const auto& [zone, is_sold] : market.is_sold) zones.insert(zone);
  if (!need.place.zone.empty()) zones.insert(need.place.zone);
  const Strings not_sold = hardware::GpuFamily::of(device).not_sold;
  for (const std::string& zone : zones) {
    const std::string region = gcloud::region_of(zone);
    for (const Kind kind : {Kind::on_demand, Kind::spot, Kind::flex_start}) {
      if (kind == Kind::flex_start && device.kind == hardware::Kind::cpu) continue;
      if (market.sells(zone) == false || has(not_sold, access::flag_name(kind))) {
        if (zone == need.place.zone)
          offers.push_back({.zone = zone, .kind = kind, .is_sold = false});
        continue;
      }
      offers.push_back({.zone = zone,
                        .kind = kind,
                        .is_sold = market.sells(zone),
                        .quota = market.quota(kind, region),
                        .price = list_price(device, need.chips(), kind, region)});
    }
  }
  return offers;
}

void read_advice(plan::Reads& reads, const gcloud::Access& access, const Need& need,
                 std::span<Offer> offers, Market& market) {
  const hardware::Device& device = need.device;
  std::map<std::string, std::vector<Offer*>> spot_by_region;
  for (Offer& offer : offers) {
    if (offer.is_sold == false || (offer.kind != Kind::spot && offer.kind != Kind::flex_start))
      continue;
    const gcloud::Place place = gcloud::Place::at(need.place.project, offer.zone);
    if (offer.kind == Kind::spot) spot_by_region[place.region].push_back(&offer);
    const gcloud::Wish wish{.machine_type = device.machine_type,
                            .vms = need.vms,
                            .topology = device.kind == hardware::Kind::tpu && device.is_multi_host()
                                            ? device.topology.text()
                                            : "",
                            .is_flex_start = offer.kind == Kind::flex_start};
    market.read(reads, or_no_figure(gcloud::get_odds(access, place, wish)),
                "Google's odds for some zones", "roles/compute.viewer",
                [&offer](const plan::Outcome& reply) {
                  if (reply.answered()) offer.odds = gcloud::odds_in(reply);
                });
  }
  for (const auto& [region, spot] : spot_by_region) {
    const gcloud::Place place = gcloud::Place::at(need.place.project, region);
    market.read(
        reads, or_no_figure(gcloud::get_spot_price(access, place, device.machine_type)),
        "the Spot price of some regions", "roles/compute.viewer",
        [place, targets = spot, vms = static_cast<double>(need.vms)](const plan::Outcome& reply) {
          const auto price = reply.answered() ? gcloud::spot_price_in(reply) : std::nullopt;
          if (!price) return;
          for (Offer* const offer : targets)
            offer->price = {.usd_per_hour = price->usd_per_vm_hour * vms,
                            .region = place.region,
                            .date = price->date};
        });
  }
}

void rank(std::vector<Offer>& offers, const Need& need) {
  std::ranges::stable_sort(offers, {}, [&](const Offer& offer) {
    return std::tuple(offer.grade(need), offer.price ? offer.price->usd_per_hour : HUGE_VAL,
                      -offer.odds.value_or(0), offer.zone != need.place.zone);
  });
}

std::string command_for(const Offer& offer, const Need& need, const std::string& cluster) {
  const hardware::Device& device = need.device;
  std::string capacity(access::flag_name(offer.is_automatic ? Kind::on_demand : offer.kind));
  if (offer.kind == Kind::reservation && !offer.is_automatic) capacity += "=" + offer.reservation;
  return shell_join(
      Strings{"xpk", "cluster", "create", "--cluster=" + cluster, "--project=" + need.place.project,
              "--zone=" + offer.zone,
              fmt::format("--{}-type={}", device.kind == hardware::Kind::tpu ? "tpu" : "device",
                          device.name),
              device.size_flag(need.vms), capacity});
}

}  // namespace xpk::supply
