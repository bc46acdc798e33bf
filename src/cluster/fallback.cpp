#include "xpk/cluster/fallback.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/cluster/gke/arguments.hpp"
#include "xpk/cluster/spec.hpp"
#include "xpk/gcloud/place.hpp"

namespace xpk::cluster {
namespace {

Strings items_of(const Strings& lists) {
  Strings items;
  for (const std::string& list : lists) {
    for (const std::string_view item : split(list, ',')) {
      const std::string word = lower(trim(item));
      if (!word.empty() && !has(items, word)) items.push_back(word);
    }
  }
  return items;
}

std::vector<access::Capacity::Kind> check_kinds(Problems& problems, const Strings& names,
                                                const Spec& spec) {
  using enum access::Capacity::Kind;
  constexpr std::array known = {on_demand, spot, flex_start};
  std::vector<access::Capacity::Kind> kinds;
  for (const std::string& name : names) {
    const auto* const kind =
        std::ranges::find(known, name == "flex-start" ? "flex" : name, access::short_name);
    if (kind == known.end()) {
      problems.add(fmt::format("--fallback-capacity cannot hold '{}'", name),
                   "Give on-demand, spot or flex, separated by commas.");
    } else if (has(spec.gpus.not_sold, access::flag_name(*kind))) {
      problems.add(
          fmt::format("Google does not sell {} as {}", spec.device.name, access::flag_name(*kind)),
          "Take it out of --fallback-capacity.");
    } else {
      kinds.push_back(*kind);
    }
  }
  return kinds;
}

void refuse_contradictions(Problems& problems, const Fallback& fallback, const Spec& spec) {
  std::string flag = fallback.kinds.empty() ? "--retry-for" : "--fallback-capacity";
  if (!fallback.zones.empty()) flag = "--fallback-zones";
  const auto refuse = [&](std::string_view other, std::string reason) {
    problems.add(fmt::format("{} contradicts {}", flag, other), std::move(reason));
  };
  if (spec.capacity && !spec.capacity->reservations.empty() && flag != "--retry-for")
    refuse("--reservation",
           "A reservation is in one zone, and is billed while the cluster is elsewhere. For more "
           "than it holds, add a pool, as `xpk pool add --help` shows.");
  if (spec.ignores_pool_errors)
    refuse("--ignore-nodepool-creation-errors",
           "The one wants all slices, and the other is content with some.");
  if (spec.scope == Scope::toolkit || spec.provisioning.provisioner == Provisioner::gcluster)
    refuse("Cluster Toolkit", "xpk can give up and move only the pools that it makes with gcloud.");
  if (!fallback.zones.empty() && (value_of(spec.pool_arguments, "--node-locations") ||
                                  value_of(spec.cluster_arguments, "--node-locations")))
    refuse("the custom argument --node-locations", "That would keep the nodes in its zones.");
}

}  // namespace

std::optional<Fallback> check_fallback(Problems& problems, const FallbackOptions& options,
                                       const Spec& spec) {
  Fallback fallback{.zones = items_of(options.zones),
                    .kinds = check_kinds(problems, items_of(options.kinds), spec)};
  for (const std::string& zone : fallback.zones) {
    if (!gcloud::is_zone(zone))
      problems.add(fmt::format("--fallback-zones cannot hold '{}'", zone),
                   "Give zones such as us-east5-b, separated by commas.");
  }
  if (options.retry_for)
    fallback.retry_for = check_duration(problems, "--retry-for", *options.retry_for);
  if (fallback.zones.empty() && fallback.kinds.empty() && !options.retry_for) return std::nullopt;
  refuse_contradictions(problems, fallback, spec);

  if (spec.scope == Scope::whole && spec.is_flex())
    problems.note(
        "Flex-start pools start empty, so they meet no stock-out that xpk could fall back from.");
  const auto flex = std::ranges::find(fallback.kinds, access::Capacity::Kind::flex_start);
  if (fallback.kinds.end() - flex > 1)
    problems.note(
        "Flex-start pools start empty, so xpk will hardly get to what follows flex in "
        "--fallback-capacity.");
  return fallback;
}

std::string Candidate::text() const {
  return fmt::format("{} in {}", access::short_name(kind), zone);
}

std::vector<Candidate> candidates_of(const Spec& spec, const std::string& zone) {
  Fallback all = spec.fallback.value_or(Fallback());
  all.zones.insert(all.zones.begin(), zone);
  all.kinds.insert(all.kinds.begin(), spec.capacity.value_or(access::Capacity()).kind);
  std::vector<Candidate> candidates;
  for (const access::Capacity::Kind kind : all.kinds) {
    for (const std::string& place : all.zones) {
      if (const Candidate candidate{place, kind}; !has(candidates, candidate))
        candidates.push_back(candidate);
    }
  }
  return candidates;
}

}  // namespace xpk::cluster
