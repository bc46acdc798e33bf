#include <fmt/format.h>

#include "parts.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/cluster/teams/members.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/flow/teams.hpp"

namespace xpk::commands {
namespace {

struct TeamSet : OnCluster {
  cluster::TeamOptions options;

  void bind(Flags& flags) {
    bind_terms(flags, options);
    flags.add("--remove-member WHO", options.removed_members, "Take one out. Its jobs go on.");
    OnCluster::bind(flags);
  }

  ExitCode run(Session& session) const {
    const cluster::TeamSpec spec = cluster::make_team_spec(session.problems(), options);
    flow::Backend& backend = session.begin(target);
    const std::optional<bool> has_changed =
        flow::change_teams(session.run(), backend, {.set = {spec}});
    if (!has_changed) {
      session.console().say("Nothing was changed.");
      return ExitCode::failure;
    }
    session.print(
        {{"name", spec.name}, {"cluster", backend.target().cluster}, {"changed", *has_changed}},
        fmt::format("Team {0} {1}. Its members pass --team {0}, or run: xpk config set team {0}\n",
                    spec.name, *has_changed ? "is ready" : "needs no change"));
    return ExitCode::success;
  }
};

struct TeamList : OnCluster {
  static std::vector<Strings> rows_of(const queueing::Standing& standing,
                                      const std::string& members) {
    const queueing::Team& team = standing.team;
    std::vector<Strings> rows;
    for (const auto& [pool, quota, used] : standing.shares) {
      if (quota > 0 || used > 0)
        rows.push_back({team.name, pool, std::to_string(quota), std::to_string(used)});
    }
    if (rows.empty()) rows.push_back({team.name, "-", "0", "0"});
    for (Strings& row : rows) {
      append(row, {team.borrow ? std::to_string(*team.borrow) : "unlimited",
                   team.max_time.count() > 0 ? duration_text(team.max_time) : "none", members});
    }
    return rows;
  }

  ExitCode run(Session& session) const {
    const flow::Division division = flow::read_division(session.run(), session.begin(target));
    Json items = Json::array();
    std::vector<Strings> rows = {
        {"TEAM", "POOL", "QUOTA", "IN_USE", "BORROW", "MAX_TIME", "MEMBERS"}};
    for (const queueing::Standing& standing : division.teams) {
      const Strings members =
          cluster::members_of(standing.team.name, division.bindings.value_or(std::vector<Json>()));
      items.emplace_back(queueing::json_of(standing))["members"] =
          division.bindings ? Json(members) : Json();
      append(rows, rows_of(standing, standing.is_default() || !division.bindings
                                         ? "-"
                                         : std::to_string(members.size())));
    }
    session.print(items, format_table(rows, session.width(), /*gap=*/2));
    return ExitCode::success;
  }
};

struct TeamRemove : OnCluster {
  std::string name;

  void bind(Flags& flags) {
    target.flag_only = true;
    flags.section("Team");
    flags.add("TEAM", name, "A name from `xpk team list`.");
    OnCluster::bind(flags);
  }

  ExitCode run(Session& session) const {
    cluster::check_team_name(session.problems(), name);
    flow::Backend& backend = session.begin(target);
    const bool is_removed =
        flow::change_teams(session.run(), backend, {.removed = {name}}).has_value();
    session.print({{"name", name}, {"cluster", backend.target().cluster}, {"removed", is_removed}},
                  is_removed
                      ? fmt::format("Removed team {}. The default queue has its quota.\n", name)
                      : "Nothing was removed.\n");
    return ExitCode::success;
  }
};

}  // namespace

Commands team_commands() {
  return {
      {.name = "team set",
       .summary = "Make a team, or change it. A flag that is left out keeps what the team has.",
       .examples = "xpk team set vision --cluster demo --quota v5p-128=64 --member "
                   "group:vision@example.com\n"
                   "xpk team set vision --cluster demo --borrow 128 --max-time 24h",
       .handler = argv::creates<TeamSet>},
      {.name = "team list",
       .summary = "List a cluster's teams, with their quotas and what they use.",
       .examples = "xpk team list --cluster demo",
       .handler = argv::reads<TeamList>},
      {.name = "team remove",
       .summary = "Delete a team and its namespace. If it has work, xpk asks first.",
       .examples = "xpk team remove vision --cluster demo",
       .handler = argv::changes<TeamRemove>},
  };
}

}  // namespace xpk::commands
