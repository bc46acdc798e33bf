#include <fmt/format.h>

#include "batch_commands.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/suggestions.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/local/kind_cluster.hpp"

namespace xpk::cli {
namespace {

Strings read_kind_clusters(Session& session) {
  return local::kind_clusters_in(session.executor().read(local::list_kind_clusters()));
}

/// kind writes the kubeconfig.
void run_kind(Session& session, const plan::Step& step,
              plan::Progress::Style style = plan::Progress::Style::steps) {
  const Descriptor lock = session.connector().lock_kubeconfig();
  session.executor().run(plan::Plan({step}), style);
}

access::Target kind_target(const std::string& name) {
  return {.cluster = name, .context = local::kind_prefix + name};
}

struct KindCreate {
  std::string name = local::default_kind_cluster;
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
    if (trim(name).empty()) name = local::default_kind_cluster;
    check_name(session.problems(), "--cluster", name);
    const std::string image = local::check_kind_version(session.problems(), version);
    auto state = local::KindState::assumed(name, manifests_dir);
    if (!manifests_dir.empty()) cluster::check_manifests_folder(session.problems(), state.spec);
    session.begin();

    const access::Target target = kind_target(name);
    const kube::Context context = access::Link::assumed(target).context;
    const bool is_new = session.is_dry_run() || !has(read_kind_clusters(session), name);
    if (is_new && session.only_shows()) {
      session.console().note(
          "The queue's CPUs and memory are examples. A real run reads them from the node.");
      session.show(plan::Plan({local::create_kind_cluster(name, image)}).then(state.plan(context)));
      return ExitCode::success;
    }
    if (is_new) {
      run_kind(session, local::create_kind_cluster(name, image));
    } else {
      if (!image.empty())
        session.console().note("The cluster exists, and keeps its version of Kubernetes.");
      if (!session.only_shows())
        run_kind(session, local::export_kind_context(name), plan::Progress::Style::quiet);
    }
    session.connect(target, [&](const access::Link& trial) {
      state = local::KindState::observe(session.executor(), trial, manifests_dir);
    });
    const plan::Plan plan = state.plan(context);
    const Session::Verdict verdict = session.carry_out(plan);
    if (verdict == Session::Verdict::done)
      report(session, state.spec, context, is_new || !plan.empty());
    return verdict == Session::Verdict::declined ? ExitCode::failure : ExitCode::success;
  }

  static void report(Session& session, const cluster::Spec& spec, const kube::Context& context,
                     bool has_changed) {
    const int cpus = spec.device.chips();
    session.print({{"name", spec.name},
                   {"context", context.name},
                   {"cpus", cpus},
                   {"memory", spec.memory_limit},
                   {"changed", has_changed}},
                  fmt::format("Kind cluster {0} {1}: {2}, {3} of memory. Reach it with "
                              "--kind-cluster --cluster {0}.\n",
                              spec.name, has_changed ? "is ready" : "needs no change",
                              count_of(cpus, "CPU"), spec.memory_limit));
  }
};

struct KindDelete {
  std::string name;

  void bind(Flags& flags) {
    flags.section("Cluster");
    flags.add("--cluster KIND_CLUSTER", name, "The cluster.");
  }

  ExitCode run(Session& session) const {
    session.name({.cluster = name, .is_kind = true, .flag_only = true});
    session.begin();
    const std::string cluster(trim(name));
    const auto observe_and_plan = [&] {
      const std::optional<Strings> holdings =
          session.is_dry_run() ? std::nullopt : look_inside(session, cluster);
      return plan::Plan(
          {local::delete_kind_cluster(cluster, cluster::loss_of_cluster(cluster, holdings))});
    };
    const Session::Verdict verdict = session.carry_out(observe_and_plan, "Delete it?");
    if (verdict == Session::Verdict::shown) return ExitCode::success;
    const bool is_deleted = verdict == Session::Verdict::done;
    session.print(
        {{"name", cluster}, {"deleted", is_deleted}},
        is_deleted ? "Deleted kind cluster " + cluster + ".\n" : "Nothing was deleted.\n");
    return ExitCode::success;
  }

  /// Throws Error if there is no such cluster. Nothing if it cannot be read, as when it is broken.
  static std::optional<Strings> look_inside(Session& session, const std::string& cluster) {
    if (const Strings names = read_kind_clusters(session); !has(names, cluster)) {
      throw Error(Fault::failure, "there is no kind cluster " + cluster,
                  did_you_mean(nearest(cluster, names), "`xpk kind list` shows all."));
    }
    std::optional<Strings> holdings;
    if (session.common().agrees() && !session.only_shows()) return holdings;
    try {
      session.connect(kind_target(cluster), [&](const access::Link& trial) {
        holdings = cluster::observe_holdings(session.executor(), trial.context);
      });
    } catch (const Error& error) {
      if (error.fault() == Fault::interrupted) throw;
      session.console().warn(error);
    }
    return holdings;
  }
};

ExitCode list_kind(Session& session) {
  session.begin();
  if (session.is_dry_run()) {
    session.show(plan::Plan({local::list_kind_clusters()}));
    return ExitCode::success;
  }
  Json items = Json::array();
  std::string text;
  for (const std::string& name : read_kind_clusters(session)) {
    items.push_back({{"name", name}, {"context", kind_target(name).context}});
    text += one_line(name) + "\n";
  }
  if (items.empty()) session.console().say("There is no kind cluster.");
  session.print(items, text);
  return ExitCode::success;
}

}  // namespace

std::vector<Command> kind_commands() {
  return {
      {.name = "kind create",
       .summary = "Make a cluster that runs containers on this machine, with kind.",
       .examples = "xpk kind create\nxpk run job.sh --kind-cluster",
       .kind = Command::Kind::creates,
       .declare = declare<KindCreate>},
      {.name = "kind list",
       .summary = "List the kind clusters.",
       .examples = "xpk kind list",
       .kind = Command::Kind::reads,
       .declare = [](Flags&) { return Action(list_kind); }},
      {.name = "kind delete",
       .summary = "Delete a kind cluster. If it may hold workloads, xpk asks first.",
       .examples = "xpk kind delete --cluster kind",
       .kind = Command::Kind::changes,
       .declare = declare<KindDelete>},
  };
}

}  // namespace xpk::cli
