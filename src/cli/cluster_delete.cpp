#include <fmt/format.h>

#include "commands.hpp"
#include "local_cluster.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/gcloud/container.hpp"

namespace xpk::cli {
namespace {

/// Nothing if the cluster cannot be read. A broken cluster is one that must still be deletable.
std::optional<Strings> read_holdings(Session& session, const gcloud::Cluster& cluster) {
  if (cluster.status == "STOPPING") return std::nullopt;
  try {
    std::optional<Strings> holdings;
    session.connector().connect(cluster, [&](const access::Link& trial) {
      holdings = cluster::observe_holdings(session.executor(), trial.context);
    });
    return holdings;
  } catch (const Error& error) {
    if (error.fault() == Fault::interrupted) throw;
    session.console().warn(error);
    return std::nullopt;
  }
}

struct ClusterDelete {
  TargetOptions target_options{.flag_only = true};

  void bind(Flags& flags) { bind_cluster(flags, target_options); }

  ExitCode run(Session& session) const {
    const access::Target target = session.begin(target_options);
    const Session::Verdict verdict =
        target.is_local ? delete_local_cluster(session, target.cluster)
                        : session.carry_out(plan_for_gke(session, target), "Delete it?");
    if (verdict == Session::Verdict::shown) return ExitCode::success;
    const bool is_deleted = verdict == Session::Verdict::done;
    session.print({{"name", target.cluster}, {"deleted", is_deleted}},
                  is_deleted ? fmt::format("Deleted cluster {}.\n", target.cluster)
                             : "Nothing was deleted.\n");
    return ExitCode::success;
  }

  static plan::Plan plan_for_gke(Session& session, const access::Target& target) {
    const gcloud::Place place = target.place.value();
    if (session.is_dry_run()) {
      return cluster::plan_delete({.ref = access::Link::assumed(target).gke.value()}, std::nullopt);
    }
    const gcloud::Cluster cluster =
        gcloud::require_cluster(session.executor(), place, target.cluster);
    const bool has_agreed = session.common().agrees() && !session.only_shows();
    return cluster::plan_delete(cluster,
                                has_agreed ? std::nullopt : read_holdings(session, cluster));
  }
};

}  // namespace

Command cluster_delete() {
  return {.name = "cluster delete",
          .summary = "Delete a cluster. If it may hold workloads, xpk asks first.",
          .examples = "xpk cluster delete --cluster demo",
          .kind = Command::Kind::changes,
          .declare = declare<ClusterDelete>};
}

}  // namespace xpk::cli
