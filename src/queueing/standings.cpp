#include "xpk/queueing/standings.hpp"

#include <cmath>

#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"
#include "xpk/queueing/quota.hpp"

namespace xpk::queueing {
namespace {

Standing standing_of(Team team, const Json& object, std::span<const access::Pool> pools) {
  const Queue queue = cluster_queue_of(object);
  Standing standing{.team = std::move(team), .running = queue.admitted, .waiting = queue.pending};
  for (const access::Pool& pool : pools) {
    Standing::Share& share = standing.shares.emplace_back(Standing::Share{.pool = pool.name});
    const std::string flavor = flavor_of(pool, queue.quotas);
    const auto chips = [&](const std::string& quantity) {
      return pool.chips_for(std::llround(std::ceil(amount_of(quantity) / 1000)));
    };
    for (const Quota& quota : queue.quotas) {
      if (quota.flavor != flavor || quota.resource != pool.device.resource()) continue;
      share.quota = chips(quota.nominal);
      share.used = chips(quota.reserved);
    }
  }
  return standing;
}

}  // namespace

std::vector<Standing> Standing::among(std::span<const Json> queues,
                                      std::span<const access::Pool> pools) {
  std::vector<Standing> standings;
  for (const Json& queue : queues) {
    std::optional<Team> team = Team::of(queue);
    if (kube::name_of(queue) == QueueRef().cluster_queue) team = {.name = kube::default_namespace};
    if (team && !kube::is_being_deleted(queue))
      standings.push_back(standing_of(std::move(*team), queue, pools));
  }
  std::ranges::sort(standings, {}, [](const Standing& each) {
    return std::pair(each.is_default(), each.team.name);
  });
  return standings;
}

Json json_of(const Standing& standing) {
  const Team& team = standing.team;
  Json pools = Json::array();
  for (const auto& [pool, quota, used] : standing.shares) {
    pools.push_back({{"pool", pool},
                     {"quota", quota},
                     {"used", used},
                     {"borrowed", std::max<std::int64_t>(used - quota, 0)}});
  }
  return {{"name", team.name},
          {"pools", pools},
          {"borrow", team.borrow ? Json(*team.borrow) : Json()},
          {"max_seconds", team.max_time.count() > 0 ? Json(team.max_time.count()) : Json()},
          {"running", standing.running},
          {"waiting", standing.waiting}};
}

}  // namespace xpk::queueing
