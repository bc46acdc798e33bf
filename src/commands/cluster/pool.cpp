#include <fmt/format.h>

#include "parts.hpp"
#include "xpk/base/table.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/flow/clusters.hpp"
#include "xpk/flow/teams.hpp"

namespace xpk::commands {
namespace {

struct PoolAdd {
  Choice target;
  cluster::Options options;

  void bind(Flags& flags) {
    bind_cluster(flags, target);
    bind_pool(flags, options);
  }

  ExitCode run(Session& session) const {
    flow::Backend& backend = session.choose(target);
    const cluster::Spec spec = check_pool(session, backend, options);
    const flow::Provisioned made =
        flow::create_cluster(session.run(), session.begin(backend), spec);
    if (made.failure) throw plan::StepError(*made.failure);
    if (made.is_declined) return ExitCode::failure;
    Json result = hardware_json(made);
    result["cluster"] = spec.name;
    session.print(result, hardware_line(made) + cost_line(made.cost));
    note_next_steps(session, made);
    return ExitCode::success;
  }
};

struct PoolRemove {
  Choice target{.flag_only = true};
  std::string name;

  void bind(Flags& flags) {
    flags.section("Pool");
    flags.add("POOL", name, "A name from `xpk pool list`, or its device type.");
    bind_cluster(flags, target);
  }

  ExitCode run(Session& session) const {
    const flow::Provisioned left =
        flow::remove_pool(session.run(), session.begin(target), lower(trim(name)));
    if (left.failure) throw plan::StepError(*left.failure);
    session.print(
        {{"name", left.spec.pool}, {"cluster", left.spec.name}, {"removed", !left.is_declined}},
        left.is_declined
            ? "Nothing was removed.\n"
            : fmt::format("Removed pool {} from cluster {}.\n", left.spec.pool, left.spec.name));
    return ExitCode::success;
  }
};

struct PoolList : OnCluster {
  ExitCode run(Session& session) const {
    const flow::Division division = flow::read_division(session.run(), session.begin(target));
    Json items = Json::array();
    std::vector<Strings> rows = {{"NAME", "HARDWARE", "CAPACITY", "CHIPS", "IN_USE", "OF_TEAMS"}};
    for (const access::Pool& pool : division.pools) {
      std::int64_t used = 0;
      std::int64_t of_teams = 0;
      for (const queueing::Standing& standing : division.teams) {
        used += standing.shares.at(items.size()).used;
        of_teams += standing.team.chips_in(pool);
      }
      const hardware::Device& device = pool.device;
      const std::string capacity(pool.capacity ? access::short_name(pool.capacity->kind) : "");
      items.push_back({{"name", pool.name},
                       {"added", pool.is_added},
                       {"device_type", device.device_type},
                       {"capacity", capacity.empty() ? Json() : Json(capacity)},
                       {"autoprovisioned", pool.autoprovisioning.has_value()},
                       {"vms", pool.vms},
                       {"chips", pool.chips()},
                       {"chips_in_use", used},
                       {"chips_of_teams", of_teams}});
      rows.push_back(
          {pool.name,
           pool.autoprovisioning ? "any " + device.family + " on demand" : device.amount(pool.vms),
           capacity.empty() ? "-" : capacity, std::to_string(pool.chips()), std::to_string(used),
           std::to_string(of_teams)});
    }
    session.print(items, format_table(rows, session.width(), /*gap=*/2));
    return ExitCode::success;
  }
};

}  // namespace

Commands pool_commands() {
  return {
      {.name = "pool add",
       .summary =
           "Add slices of another type or kind of capacity to a cluster, or change their number.",
       .examples = "xpk pool add --cluster demo --tpu-type v6e-16 --num-slices 4 --spot\n"
                   "xpk pool add --cluster demo --device-type n2-standard-32-1 --on-demand",
       .handler = argv::creates<PoolAdd>},
      {.name = "pool list",
       .summary = "List a cluster's pools, and how much of each is in use.",
       .examples = "xpk pool list --cluster demo",
       .handler = argv::reads<PoolList>},
      {.name = "pool remove",
       .summary = "Delete an added pool, with its nodes. xpk asks first.",
       .examples = "xpk pool remove v6e-16-spot --cluster demo",
       .handler = argv::changes<PoolRemove>},
  };
}

}  // namespace xpk::commands
