#include "xpk/queueing/teams.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/suggestions.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::queueing {
namespace {

constexpr auto terms_annotation = "xpk.google.com/terms";

}  // namespace

std::optional<Team> Team::of(const Json& queue) {
  Team team{.name = kube::label_of(queue, kube::label::team)};
  const std::string text = kube::annotation_of(queue, terms_annotation);
  if (team.name.empty() || text.empty()) return std::nullopt;
  const Json terms = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (number_at(terms, "/format") != 1) {
    throw Error(
        Fault::failure, "this xpk cannot read the record of team " + team.name,
        fmt::format("A later release may have written it. It is the annotation {} of {} {}.",
                    terms_annotation, kube::kind_of(queue), kube::name_of(queue)));
  }
  for (const auto& [pool, chips] : at(terms, "/quota").items())
    team.quota[pool] = number_at(chips, "");
  if (terms.contains("borrow")) team.borrow = number_at(terms, "/borrow");
  team.max_time = std::chrono::seconds(number_at(terms, "/max_seconds"));
  return team;
}

std::vector<Team> Team::among(std::span<const Json> queues) {
  std::vector<Team> teams;
  for (const Json& queue : queues) {
    if (!kube::space_of(queue).empty() || kube::is_being_deleted(queue)) continue;
    if (std::optional<Team> team = of(queue)) teams.push_back(std::move(*team));
  }
  std::ranges::sort(teams, {}, &Team::name);
  return teams;
}

void Team::mark(Json& queue) const {
  Json terms = {{"format", 1}, {"quota", quota}};
  if (borrow) terms["borrow"] = *borrow;
  if (max_time.count() > 0) terms["max_seconds"] = max_time.count();
  queue["metadata"]["labels"][kube::label::team] = name;
  queue["metadata"]["annotations"][terms_annotation] = terms.dump();
}

std::int64_t Team::chips_in(const access::Pool& pool) const {
  std::int64_t chips = 0;
  for (const auto& [key, count] : quota) chips += is_quota_of(key, pool) ? count : 0;
  return chips;
}

bool is_quota_of(const std::string& key, const access::Pool& pool) {
  if (pool.is_added || key == pool.name) return key == pool.name;
  const std::optional<hardware::Device> device = hardware::find_device(key);
  // A CPU type's name has the size of its slices, which can change.
  return device && (pool.has(*device) || (device->kind == hardware::Kind::cpu &&
                                          device->machine_type == pool.device.machine_type));
}

std::int64_t chips_of(std::span<const Team> teams, const access::Pool& pool) {
  std::int64_t chips = 0;
  for (const Team& team : teams) chips += team.chips_in(pool);
  return chips;
}

Error no_such_team(const std::string& name, std::span<const Team> teams,
                   const std::string& cluster) {
  Strings names;
  for (const Team& team : teams) names.push_back(team.name);
  return {Fault::failure, fmt::format("cluster {} has no team {}", cluster, name),
          did_you_mean(nearest(name, names), names.empty()
                                                 ? "It has none. `xpk team set --help` shows how "
                                                   "to make one, and --team=default does without."
                                                 : fmt::format("It has {}.", some_of(names)))};
}

void require_team(plan::Executor& executor, const access::Link& link, const std::string& name) {
  const plan::Outcome own = executor.read(kube::if_permitted(get_local_queues(link.context, name)));
  if (std::ranges::any_of(kube::items_of(own),
                          [](const Json& queue) { return Team::of(queue).has_value(); }))
    return;
  const plan::Outcome all = executor.read(kube::if_permitted(get_cluster_queues(link.context)));
  const std::vector<Team> teams = Team::among(kube::items_of(all));
  if (own.answered() || own.failure.kind != plan::ErrorKind::denied ||
      (all.answered() && std::ranges::count(teams, name, &Team::name) == 0))
    throw no_such_team(name, teams, link.cluster);
  throw Error(
      Fault::failure,
      fmt::format("you are not a member of a team {} in cluster {}", name, link.cluster),
      fmt::format("An administrator can add you with `xpk team set {} --member=user:ADDRESS`.",
                  name));
}

void limit_time(Problems& problems, Json& job, std::chrono::seconds asked,
                const std::optional<Team>& team) {
  const std::chrono::seconds most = team ? team->max_time : std::chrono::seconds();
  // A patch may have set the label.
  if (asked.count() == 0)
    asked = std::chrono::seconds(
        parse_integer(kube::label_of(job, kube::label::time_limit)).value_or(0));
  if (most.count() > 0 && asked > most) {
    problems.add(fmt::format("the time limit is {}, and team {} allows {}", duration_text(asked),
                             team->name, duration_text(most)),
                 "Ask for less, or leave the limit out.");
  }
  if (const std::chrono::seconds limit = asked.count() > 0 ? asked : most; limit.count() > 0)
    job["metadata"]["labels"][kube::label::time_limit] = std::to_string(limit.count());
}

void check_share(Problems& problems, const Team& team, std::span<const access::Pool> pools,
                 std::int64_t chips) {
  if (!team.borrow || pools.empty()) return;
  const access::Pool& best = *std::ranges::max_element(
      pools, {}, [&](const access::Pool& pool) { return team.chips_in(pool); });
  if (chips <= team.chips_in(best) + *team.borrow) return;
  problems.add(
      fmt::format("the job needs {}, and team {} has {} of {} and may borrow {}",
                  count_of(chips, best.device.chip_noun()), team.name, team.chips_in(best),
                  best.name, *team.borrow),
      "It would wait for ever. Ask for less, or have the team's --quota or --borrow raised.");
}

}  // namespace xpk::queueing
