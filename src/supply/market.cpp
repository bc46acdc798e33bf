#include "xpk/supply/market.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "xpk/base/data.hpp"
#include "xpk/base/suggestions.hpp"
#include "xpk/gcloud/call.hpp"
#include "xpk/plan/executor.hpp"
#include "xpk/plan/secrets.hpp"

namespace xpk::supply {
namespace {

constexpr auto viewer_role = "roles/compute.viewer";

void add_gap(std::vector<Problem>& gaps, const std::string& what, const std::string& cause) {
  Problem gap = {"could not read " + what, plan::mask_secrets(cause)};
  if (std::ranges::count(gaps, gap.message, &Problem::message) == 0) gaps.push_back(std::move(gap));
}

}  // namespace

void Market::read(plan::Reads& reads, plan::Step step, std::string what, std::string role,
                  std::function<void(const plan::Outcome&)> take) {
  auto& run = std::get<plan::Run>(step.action);
  const std::vector<plan::ErrorKind> answers = run.tolerated;
  plan::tolerate_all(run);
  run.deadline = std::min<std::chrono::seconds>(run.deadline, std::chrono::minutes(2));
  reads.add(std::move(step), [this, answers, what = std::move(what), role = std::move(role),
                              take = std::move(take)](const plan::Outcome& reply) {
    const plan::Failure& failure = reply.failure;
    if (!reply.answered() && !has(answers, failure.kind)) {
      const std::string hint = failure.kind == plan::ErrorKind::denied
                                   ? "That takes the role " + role + "."
                                   : failure.hint;
      return add_gap(gaps, what, failure.cause + "\n" + hint);
    }
    try {
      take(reply);
    } catch (const Error& error) {
      add_gap(gaps, what, fmt::format("{}\n{}", error.what(), error.problems().front().hint));
    }
  });
}

void Market::read_zone(plan::Reads& reads, const gcloud::Place& place,
                       const hardware::Device& device) {
  plan::Step step = gcloud::describe_machine_type(place, device.machine_type);
  std::get<plan::Run>(step.action).deadline = std::chrono::seconds(30);
  read(reads, std::move(step), "which zones sell " + device.family, viewer_role,
       [this, zone = place.zone](const plan::Outcome& reply) { is_sold[zone] = reply.answered(); });
}

void Market::read_sellers(plan::Reads& reads, const std::string& project,
                          const hardware::Device& device) {
  read(reads, gcloud::list_sellers(project, device.machine_type),
       "which zones sell " + device.family, viewer_role, [this](const plan::Outcome& reply) {
         const Strings zones = gcloud::sellers_in(reply);
         for (const std::string& zone : zones) is_sold[zone] = true;
         has_all_sellers = !zones.empty();  // Hardware in a preview is listed nowhere.
       });
}

void Market::read_quotas(plan::Reads& reads, const std::string& project,
                         const hardware::Device& device, std::span<const Kind> kinds) {
  const Json sources = at(data::json("quotas.yaml"), "/" + device.family);
  const std::string what = "the project's quota of " + device.family;
  const auto add = [&](plan::Step step, const char* role, auto take) {
    std::get<plan::Run>(step.action).deadline = std::chrono::seconds(30);
    read(reads, std::move(step), what, role, std::move(take));
  };
  std::vector<std::pair<gcloud::Allowances*, std::string>> metrics;
  for (const auto& [allowances, key, kind] : {std::tuple(&standard, "standard", Kind::on_demand),
                                              std::tuple(&spot, "spot", Kind::spot)}) {
    if (!sources.contains(key) || (!has(kinds, kind) && !has(kinds, Kind::flex_start))) continue;
    const Json& source = sources[key];
    if (source.contains("metric")) {
      metrics.emplace_back(allowances, source["metric"]);
      continue;
    }
    add(gcloud::describe_quota(project, source.at("id")), "roles/cloudquotas.viewer",
        [target = allowances,
         dimension = Json(at(source, "/dimension"))](const plan::Outcome& reply) {
          *target = gcloud::allowances_of_quota(reply, dimension);
        });
  }
  if (metrics.empty()) return;
  add(gcloud::list_regions(project), viewer_role, [metrics](const plan::Outcome& reply) {
    for (const auto& [target, metric] : metrics)
      *target = gcloud::allowances_of_metric(reply, metric);
  });
}

void Market::read_reservations(plan::Reads& reads, const std::string& project) {
  read(reads, gcloud::list_reservations(project), "the project's reservations", viewer_role,
       [this](const plan::Outcome& reply) {
         for (const Json& item : gcloud::list_of(reply))
           reservations.push_back(gcloud::Reservation::parse(item));
       });
}

std::optional<bool> Market::sells(const std::string& zone) const {
  if (const auto found = is_sold.find(zone); found != is_sold.end()) return found->second;
  return has_all_sellers ? std::optional(false) : std::nullopt;
}

std::optional<gcloud::Allowance> Market::quota(Kind kind, const std::string& region) const {
  const auto in = [&](const gcloud::Allowances& allowances) {
    const auto found = allowances.find(region);
    return found == allowances.end() ? std::nullopt : std::optional(found->second);
  };
  if (kind == Kind::reservation) return std::nullopt;
  if (kind == Kind::on_demand) return in(standard);
  const std::optional<gcloud::Allowance> preemptible = in(spot);
  return kind == Kind::flex_start && preemptible && preemptible->limit == 0 ? in(standard)
                                                                            : preemptible;
}

void require_sellers(plan::Executor& executor, Market market, const std::string& project,
                     const hardware::Device& device, const Strings& zones) {
  // A zone that does not exist fails its read, in a way that says little.
  if (std::ranges::all_of(zones,
                          [&](const std::string& zone) { return market.sells(zone) == true; }))
    return;
  Strings existing;
  plan::Reads reads;
  market.read_sellers(reads, project, device);
  market.read(reads, gcloud::list_zones(project), "the zones", viewer_role,
              [&](const plan::Outcome& reply) {
                for (const Json& zone : gcloud::list_of(reply))
                  existing.push_back(text_at(zone, "/name"));
              });
  reads.run(executor);
  if (!market.has_all_sellers) return;

  Strings sellers;
  for (const auto& [zone, is_sold] : market.is_sold) {
    if (is_sold) sellers.push_back(zone);
  }
  const std::string advice = fmt::format("It is sold in {}. `xpk capacity {}` ranks them.",
                                         some_of(sellers, 24), device.name);
  Problems problems;
  for (const std::string& zone : zones) {
    if (has(sellers, zone)) continue;
    if (existing.empty() || has(existing, zone)) {
      problems.add(fmt::format("zone {} does not sell {}", zone, device.name), advice);
    } else {
      problems.add(
          fmt::format("project {} has no zone {} to get {} in", project, zone, device.name),
          did_you_mean(nearest(zone, sellers), advice));
    }
  }
  problems.raise(Fault::failure);
}

std::optional<Problem> quota_shortage(const Market& market, const hardware::Device& device,
                                      std::int64_t chips, Kind kind, const std::string& region) {
  const std::optional<gcloud::Allowance> quota = market.quota(kind, region);
  if (!quota || chips == 0 || quota->covers(chips)) return std::nullopt;
  return Problem{
      fmt::format("the quota for {} with {} in {} looks too small", device.family,
                  access::flag_name(kind), region),
      fmt::format(
          "This takes {}, and the limit is {}{}. Google's figure can be wrong, so xpk goes on.",
          count_of(chips, device.chip_noun()), quota->limit,
          quota->used > 0 ? fmt::format(", of which {} are in use", *quota->used) : "")};
}

std::optional<std::int64_t> room_in(const gcloud::Reservation& reservation,
                                    const hardware::Device& device) {
  const std::string family(device.kind == hardware::Kind::gpu
                               ? device.accelerator
                               : split(device.machine_type, '-').front());
  if (const auto chips = reservation.free_chips.find(family); chips != reservation.free_chips.end())
    return chips->second / device.chips_per_vm;
  return reservation.machine_type == device.machine_type ? std::optional(reservation.free_vms)
                                                         : std::nullopt;
}

}  // namespace xpk::supply
