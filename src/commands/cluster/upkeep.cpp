#include <fmt/format.h>

#include "parts.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/cluster/gke/versions.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/flow/stop.hpp"
#include "xpk/flow/upgrade.hpp"

namespace xpk::commands {
namespace {

void print_switch(Session& session, const flow::Switched& switched, bool is_stopped,
                  const std::string& news) {
  std::int64_t chips = 0;
  Strings names;
  for (const access::Pool& pool : switched.pools) {
    chips += pool.chips();
    names.push_back(pool.name);
  }
  Json result = {{"name", switched.link.cluster},
                 {"stopped", is_stopped},
                 {"changed", switched.has_changed},
                 {"pools", names},
                 {"chips", chips}};
  result.update(switched.cost ? switched.cost->json() : supply::json_of(std::nullopt));
  session.print(result,
                fmt::format("Cluster {} {}: {} of {}.\n{}", switched.link.cluster, news,
                            count_of(chips, "chip"), join(names), cost_line(switched.cost)));
}

struct ClusterStop {
  Choice target;

  void bind(Flags& flags) { bind_cluster(flags, target); }

  ExitCode run(Session& session) const {
    const std::optional<flow::Switched> stopped =
        flow::stop_cluster(session.run(), session.begin(target));
    if (!stopped) {
      session.console().say("Nothing was changed.");
      return ExitCode::failure;
    }
    print_switch(session, *stopped, /*is_stopped=*/true,
                 stopped->has_changed ? "is stopped" : "is stopped already");
    session.console().say(fmt::format(
        "Jobs queue meanwhile. {}To ask for them: xpk cluster start {}",
        stopped->link.gke
            ? "The control plane and the CPU nodes are still billed. The chips may not come back.\n"
            : "Its chips are out of use.\n",
        stopped->link.flags()));
    return ExitCode::success;
  }
};

struct ClusterStart {
  Choice target;

  void bind(Flags& flags) { bind_cluster(flags, target); }

  ExitCode run(Session& session) const {
    const flow::Switched started = flow::start_cluster(session.run(), session.begin(target));
    print_switch(session, started, /*is_stopped=*/false,
                 started.has_changed ? "has started" : "is not stopped");
    return ExitCode::success;
  }
};

struct ClusterUpgrade {
  Choice target;
  std::string version;
  std::optional<std::string> patience;

  void bind(Flags& flags) {
    flags.section("Upgrade");
    flags.add("--gke-version VERSION", version,
              "A version of the cluster's channel. Else the newest patch of the one that it has.");
    flags.add("--wait-for DURATION", patience,
              "Wait this long for busy pools, and stop no job. Else xpk names them and asks.");
    bind_cluster(flags, target);
  }

  ExitCode run(Session& session) const {
    flow::UpgradeRequest request{.version = std::string(trim(version))};
    cluster::check_gke_version(session.problems(), request.version);
    if (patience) request.patience = check_duration(session.problems(), "--wait-for", *patience);
    flow::Backend& backend = session.begin(target);
    const flow::Upgraded upgraded = flow::upgrade_cluster(session.run(), backend, request);

    Strings parts = upgraded.pools;
    if (upgraded.has_new_control_plane) parts.insert(parts.begin(), "the control plane");
    std::string text =
        parts.empty()
            ? fmt::format("Nothing was upgraded. The control plane has {}.\n", upgraded.version)
            : fmt::format("Upgraded to {}: {}.\n", upgraded.version, some_of(parts));
    for (const auto& [pool, tenants] : upgraded.busy)
      text += one_line(fmt::format("Node pool {} keeps its version. Running on it: {}.", pool,
                                   some_of(Strings(tenants.begin(), tenants.end())))) +
              "\n";
    session.print({{"name", backend.target().cluster},
                   {"version", upgraded.version},
                   {"changed", !parts.empty()},
                   {"upgraded_pools", upgraded.pools},
                   {"busy_pools", upgraded.busy}},
                  text);
    if (upgraded.busy.empty()) return ExitCode::success;
    session.console().say("Run the same command again once those have ended.");
    return patience ? ExitCode::timed_out : ExitCode::failure;
  }
};

}  // namespace

Commands cluster_upkeep_commands() {
  return {
      {.name = "cluster stop",
       .summary = "Release all TPUs and GPUs, and keep the rest. They may not come back. Jobs "
                  "queue meanwhile.",
       .examples = "xpk cluster stop --cluster demo",
       .handler = argv::changes<ClusterStop>},
      {.name = "cluster start",
       .summary = "Ask for the chips of a stopped cluster again.",
       .examples = "xpk cluster start --cluster demo",
       .handler = argv::changes<ClusterStart>},
      {.name = "cluster upgrade",
       .summary = "Upgrade the control plane, and then the node pools one by one as they are idle.",
       .examples = "xpk cluster upgrade --cluster demo --wait-for 12h\nxpk cluster upgrade "
                   "--cluster demo --gke-version 1.35",
       .handler = argv::changes<ClusterUpgrade>},
  };
}

}  // namespace xpk::commands
