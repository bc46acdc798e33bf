#include "commands.hpp"
#include "local_cluster.hpp"
#include "xpk/base/table.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/gcloud/container.hpp"

namespace xpk::cli {
namespace {

struct ClusterList {
  bool is_local = false;

  void bind(Flags& flags) { bind_local(flags, is_local); }

  ExitCode run(Session& session) const {
    if (is_local) {
      session.begin_locally();
      session.is_dry_run() ? session.show({}) : print(session, list_local_clusters(session));
      return ExitCode::success;
    }
    const gcloud::Place place = session.begin_in_place();
    const plan::Step listing = gcloud::list_clusters(place);
    if (session.is_dry_run()) {
      session.show(plan::Plan({listing}));
    } else {
      print(session, gcloud::clusters_in(place, session.executor().read(listing)));
    }
    return ExitCode::success;
  }

  static void print(Session& session, std::span<const gcloud::Cluster> clusters) {
    Json items = Json::array();
    std::vector<Strings> rows = {
        {"NAME", "LOCATION", "MASTER_VERSION", "NODE_POOLS", "NUM_NODES", "STATUS"}};
    for (const gcloud::Cluster& cluster : clusters) {
      items.push_back({{"name", cluster.ref.name},
                       {"location", cluster.ref.location},
                       {"master_version", cluster.master_version},
                       {"node_pools", cluster.pools.size()},
                       {"nodes", cluster.node_count},
                       {"status", cluster.status}});
      rows.push_back({cluster.ref.name, cluster.ref.location, cluster.master_version,
                      std::to_string(cluster.pools.size()), std::to_string(cluster.node_count),
                      cluster.status});
    }
    session.print(items, format_table(rows));
  }
};

}  // namespace

Command cluster_list() {
  return {.name = "cluster list",
          .summary = "List the clusters in the region of a zone.",
          .examples = "xpk cluster list --zone us-east5-a",
          .kind = Command::Kind::reads,
          .declare = declare<ClusterList>};
}

}  // namespace xpk::cli
