#include "xpk/backend/kind/kind.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/flow/clusters.hpp"

namespace xpk::commands {
namespace {

struct KindCreate {
  std::string name = backend::default_kind_cluster;
  std::string version;
  std::string manifests_dir;

  void bind(Flags& flags) {
    flags.section("Cluster");
    flags.add("--cluster NAME", name, "Its name.");
    flags.add("--k8s-version VERSION", version,
              "Of Kubernetes, such as 1.34.0. Else kind's own choice.");
    flags.add("--manifests-dir DIR", manifests_dir,
              "Install JobSet and Kueue from files here, and download neither.");
  }

  ExitCode run(Session& session) {
    if (trim(name).empty()) name = backend::default_kind_cluster;
    check_name(session.problems(), "--cluster", name);
    backend::Kind kind(name, backend::check_kind_version(session.problems(), version));
    const cluster::Spec asked = kind.spec(manifests_dir);
    if (!manifests_dir.empty()) cluster::check_manifests_folder(session.problems(), asked);
    session.begin();
    const flow::Provisioned made = flow::create_cluster(session.run(), kind, asked);
    if (made.is_declined) return ExitCode::failure;
    const int cpus = made.spec.device.chips();
    session.print({{"name", made.spec.name},
                   {"context", made.link.context.name},
                   {"cpus", cpus},
                   {"memory", made.spec.memory_limit},
                   {"changed", made.has_changed}},
                  fmt::format("Kind cluster {0} {1}: {2}, {3} of memory. Reach it with "
                              "--kind-cluster --cluster {0}.\n",
                              made.spec.name, made.has_changed ? "is ready" : "needs no change",
                              count_of(cpus, "CPU"), made.spec.memory_limit));
    return ExitCode::success;
  }
};

struct KindDelete {
  std::string name;

  void bind(Flags& flags) {
    flags.section("Cluster");
    flags.add("--cluster KIND_CLUSTER", name, "The cluster.");
  }

  ExitCode run(Session& session) const {
    flow::Backend& kind = session.choose({.cluster = name, .is_kind = true, .flag_only = true});
    const std::string& cluster = kind.target().cluster;
    session.begin();
    const bool is_deleted = flow::delete_cluster(session.run(), kind);
    session.print(
        {{"name", cluster}, {"deleted", is_deleted}},
        is_deleted ? "Deleted kind cluster " + cluster + ".\n" : "Nothing was deleted.\n");
    return ExitCode::success;
  }
};

ExitCode list_kind(Session& session) {
  session.begin();
  Json items = Json::array();
  std::string text;
  for (const gcloud::Cluster& cluster : backend::Kind("").list(session.run())) {
    items.push_back(
        {{"name", cluster.ref.name}, {"context", backend::kind_prefix + cluster.ref.name}});
    text += one_line(cluster.ref.name) + "\n";
  }
  if (items.empty()) session.console().say("There is no kind cluster.");
  session.print(items, text);
  return ExitCode::success;
}

}  // namespace

Commands kind_commands() {
  return {
      {.name = "kind create",
       .summary = "Make a cluster that runs containers on this machine, with kind.",
       .examples = "xpk kind create\nxpk run job.sh --kind-cluster",
       .handler = argv::creates<KindCreate>},
      {.name = "kind list",
       .summary = "List the kind clusters.",
       .examples = "xpk kind list",
       .handler = {argv::Handler::Kind::reads, [](Flags&) { return argv::Action(list_kind); }}},
      {.name = "kind delete",
       .summary = "Delete a kind cluster. If it may hold workloads, xpk asks first.",
       .examples = "xpk kind delete --cluster kind",
       .handler = argv::changes<KindDelete>},
  };
}

}  // namespace xpk::commands
