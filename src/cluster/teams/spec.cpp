#include "xpk/cluster/teams/spec.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

Strings check_members(Problems& problems, std::string_view flag, const Strings& typed) {
  Strings members;
  for (const std::string& text : typed) {
    const std::size_t colon = text.find(':');
    const std::string kind = lower(trim(text.substr(0, colon)));
    const std::string name(
        colon == std::string::npos ? "" : trim(std::string_view(text).substr(colon + 1)));
    if ((kind != "user" && kind != "group") || name.empty() || !is_text(name) ||
        name != one_line(name) || name.find_first_of(" ,") != std::string::npos) {
      problems.add(fmt::format("{} cannot be '{}'", flag, text),
                   "Give user:ADDRESS or group:ADDRESS, and repeat the flag for more. A service "
                   "account is a user.");
    } else if (name.starts_with("system:") && !name.starts_with("system:serviceaccount:")) {
      problems.add(fmt::format("{} cannot be {}", flag, name),
                   "Such a name is Kubernetes' own. On GKE, system:authenticated is anyone with a "
                   "Google account.");
    } else if (std::string member = fmt::format("{}:{}", kind, name); !has(members, member)) {
      members.push_back(std::move(member));
    }
  }
  return members;
}

std::map<std::string, std::int64_t> check_quotas(Problems& problems, const Strings& typed) {
  std::map<std::string, std::int64_t> quotas;
  for (const std::string& list : typed) {
    for (const std::string_view item : split(list, ',')) {
      const std::vector<std::string_view> sides = split(item, '=');
      const std::string pool = lower(trim(sides.front()));
      if (sides.size() != 2 || pool.empty()) {
        problems.add(fmt::format("--quota cannot be '{}'", item),
                     "Give a pool or its device type, and a number of chips, as in v5p-128=64.");
      } else if (!quotas
                      .emplace(pool, check_number(problems, "the quota of " + pool,
                                                  trim(sides.back()), {0}))
                      .second) {
        problems.add(fmt::format("--quota names {} twice", pool));
      }
    }
  }
  return quotas;
}

}  // namespace

void check_team_name(Problems& problems, const std::string& name) {
  check_name(problems, "the team's name", name);
  if (name == kube::default_namespace) {
    problems.add("default cannot be a team", "That is the queue which keeps what no team has.");
  } else if (name.starts_with("kube-") || name.starts_with("gke-") || is_for_services(name)) {
    problems.add(fmt::format("{} cannot be a team", name),
                 "A namespace of that name is for the cluster's own services.");
  }
}

TeamSpec make_team_spec(Problems& problems, const TeamOptions& options) {
  check_team_name(problems, options.name);
  TeamSpec spec{
      .name = options.name,
      .quota = check_quotas(problems, options.quotas),
      .members = check_members(problems, "--member", options.members),
      .removed_members = check_members(problems, "--remove-member", options.removed_members)};
  if (options.borrow) {
    spec.borrow.emplace();
    if (lower(trim(*options.borrow)) != "unlimited")
      spec.borrow->emplace(check_number(problems, "--borrow", *options.borrow, {0}));
  }
  if (options.max_time) {
    spec.max_time = lower(trim(*options.max_time)) == "none"
                        ? std::chrono::seconds()
                        : check_duration(problems, "--max-time", *options.max_time);
  }
  for (const std::string& member : spec.removed_members) {
    if (has(spec.members, member))
      problems.add(member + " is both added and removed", "Pass only one of the two flags.");
  }
  return spec;
}

}  // namespace xpk::cluster
