#include "local_cluster.hpp"

#include <fmt/format.h>

#include "cluster_setup.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/local/control_plane.hpp"
#include "xpk/local/inventory.hpp"
#include "xpk/local/kinds.hpp"
#include "xpk/local/nodes.hpp"
#include "xpk/local/rehearsal.hpp"
#include "xpk/local/running.hpp"

namespace xpk::cli {
namespace {

constexpr auto quietly = plan::Progress::Style::quiet;

/// Writes the context to the user's kubeconfig unless it is there as it should be.
void publish_context(Session& session, const local::Site& site) {
  const kube::Context context = {.name = site.context().name};
  const std::string port = std::to_string(site.port().value_or(0));
  {
    const Descriptor lock = session.connector().lock_kubeconfig();
    kube::Kubeconfig config = session.connector().read_kubeconfig();
    if (!config.namespaces.contains(context.name) ||
        config.servers[context.name] != local::server_url(port)) {
      session.executor().run(local::plan_publication(site, port), quietly);
    }
  }
  session.connector().make_current(context);
}

void withdraw_context(Session& session, const local::Site& site) {
  const Descriptor lock = session.connector().lock_kubeconfig();
  const kube::Kubeconfig config = session.connector().read_kubeconfig();
  const std::string name = site.context().name;
  if (!config.namespaces.contains(name) && !config.servers.contains(name)) return;
  session.executor().run(local::plan_withdrawal(site, config.current == name), quietly);
}

/// What `cluster create --local` is asked for, besides the spec.
struct LocalRequest {
  bool runs = false;
  std::vector<Json> crds{};
  std::optional<int> port{};
};

/// The start of a cluster that does not run. `is_new` if what it holds can be assumed.
plan::Plan outline_start(const local::Site& site, const cluster::Spec& spec,
                         const LocalRequest& request, const local::Launch& launch, bool is_new) {
  plan::Plan plan = local::plan_store(site, launch);
  if (is_new) plan.then(local::plan_kinds(site.context(), request.crds, ""));
  plan.then(local::plan_controllers(site, launch));
  if (request.runs) plan.then(local::plan_agents(site, launch, {.bubblewrap = "<BWRAP>"}));
  if (is_new)
    return plan.then(local::plan_contents(spec, local::Inventory::assumed(spec), site.context()));
  plan.note("What the cluster holds can be compared only once it runs.");
  return plan;
}

class LocalSetup {
 public:
  LocalSetup(Session& session, cluster::Spec spec, local::Site site, LocalRequest request)
      : session_(session),
        spec_(std::move(spec)),
        site_(std::move(site)),
        context_(site_.context()),
        request_(std::move(request)) {}

  /// All of `cluster create --local`.
  ExitCode run() && {
    const std::optional<int> port = request_.port;
    const Descriptor lock = session_.is_dry_run() ? Descriptor() : site_.lock();
    request_.runs = request_.runs || site_.runs_pods();
    if (session_.is_dry_run()) return show_start({.port = port ? std::to_string(*port) : "<PORT>"});
    const bool has_control_plane = std::ranges::all_of(
        local::programs, [&](const char* name) { return site_.daemon(name).is_running(); });
    if (has_control_plane && (site_.port() == port || !port)) return update(/*has_started=*/false);

    const local::Launch launch =
        local::Launch::prepare(session_.programs_environment(), site_, port);
    if (session_.only_shows()) return show_start(launch);
    const bool is_new = !site_.exists();
    try {
      make_private_folder(site_.folder);
      session_.console().say("Starting a control plane at " + local::server_url(launch.port));
      start(launch);
      return update(/*has_started=*/true);
    } catch (...) {
      // After an interrupt the executor runs nothing more.
      local::halt(site_);
      if (is_new) remove_folder(site_.folder);
      throw;
    }
  }

  /// A new cluster, without a word and without a context.
  void make_quietly() && {
    plan::Executor& executor = session_.executor();
    start(local::Launch::prepare(session_.programs_environment(), site_, std::nullopt));
    executor.run(plan_agents().then(plan_contents()), quietly);
    await_everything(/*has_started=*/true);
  }

 private:
  ExitCode show_start(const local::Launch& launch) {
    session_.show(
        outline_start(site_, spec_, request_, launch, session_.is_dry_run() || !site_.exists()));
    return ExitCode::success;
  }

  void start(const local::Launch& launch) {
    plan::Executor& executor = session_.executor();
    const plan::Plan store = local::plan_store(site_, launch);
    for (const std::string& note : store.notes()) session_.console().note(note);
    executor.run(store, quietly);
    local::await_store(executor, site_);
    executor.run(plan_kinds(), quietly);
    executor.run(local::plan_controllers(site_, launch), quietly);
  }

  plan::Plan plan_kinds() {
    return local::plan_kinds(context_, request_.crds,
                             session_.executor().read(local::list_crds(context_)).out);
  }

  plan::Plan plan_contents() {
    local::Inventory inventory = local::Inventory::observe(session_.executor(), context_, spec_);
    inventory.runs_pods = request_.runs;
    return local::plan_contents(spec_, inventory, context_);
  }

  plan::Plan plan_agents() {
    const Environment environment = session_.programs_environment();
    local::IsolationTrial trial;
    if (!site_.daemon(local::agent_daemon).is_running())
      trial = local::try_isolation(session_.executor(), environment);
    if (!trial.note.empty()) session_.console().note(trial.note);
    return local::plan_agents(
        site_,
        {.search_path = environment.get("PATH"), .port = std::to_string(site_.port().value_or(0))},
        trial.isolation);
  }

  /// Nobody who rehearsed a command has agreed to have it run on this machine.
  void refuse_to_run_rehearsals() {
    const Strings held = local::read_rehearsals(session_.executor(), context_);
    if (held.empty()) return;
    throw Error(
        Fault::failure,
        fmt::format("local cluster {} holds rehearsals, which --run would start: {}", spec_.name,
                    some_of(held)),
        "Delete them with `xpk workload delete` and `xpk job cancel`, or make another cluster.");
  }

  void await_everything(bool has_started) {
    if (has_started) local::await_controllers(session_.executor(), site_);
    if (request_.runs) local::await_agents(session_.executor(), site_);
  }

  /// Makes a cluster whose control plane runs match the request.
  ExitCode update(bool has_started) {
    if (request_.runs && !site_.runs_pods()) refuse_to_run_rehearsals();
    const plan::Plan agents = request_.runs ? plan_agents() : plan::Plan();
    plan::Plan plan = has_started ? plan::Plan() : plan_kinds();
    plan.then(plan_contents());
    if (session_.only_shows()) {
      session_.show(plan::Plan(agents).then(plan));
      return ExitCode::success;
    }
    session_.executor().run(agents, quietly);
    bool is_first = true;
    const Session::Verdict verdict = session_.carry_out(
        [&] { return std::exchange(is_first, false) ? plan : plan_kinds().then(plan_contents()); },
        "Go on?");
    await_everything(has_started);
    publish_context(session_, site_);
    if (verdict == Session::Verdict::declined) {
      session_.console().say("The nodes and the queue stay as they were.");
      return ExitCode::failure;
    }
    report_cluster(session_, spec_, site_.link(), spec_.vms(),
                   has_started || !agents.empty() || !plan.empty());
    return ExitCode::success;
  }

  Session& session_;
  cluster::Spec spec_;
  local::Site site_;
  kube::Context context_;
  LocalRequest request_;
};

}  // namespace

void bind(Flags& flags, LocalOptions& options) {
  flags.section("With --local");
  flags.add("--run", options.runs,
            "Run the pods on this machine, and not only place them. The cluster remembers it.");
  flags.add("--crds DIR", options.crds,
            "Check JobSets and queues against the real CRDs in this folder.");
  flags.add("--port N", options.port, "The API server's port on 127.0.0.1. Else a free one.");
}

ExitCode create_local_cluster(Session& session, const cluster::Spec& spec,
                              const access::Target& target, const LocalOptions& options) {
  Problems& problems = session.problems();
  LocalRequest request{.runs = options.runs};
  if (options.crds) request.crds = local::check_crds(problems, *options.crds);
  if (options.port) request.port = check_number(problems, "--port", *options.port, {1, UINT16_MAX});
  session.begin(target);
  return LocalSetup(session, spec, local::Site::named(session.environment(), spec.name),
                    std::move(request))
      .run();
}

void start_running_cluster(Session& session, const local::Site& site, const cluster::Spec& spec) {
  LocalSetup(session, spec, site, {.runs = true}).make_quietly();
}

plan::Plan outline_running_cluster(const local::Site& site, const cluster::Spec& spec) {
  return outline_start(site, spec, {.runs = true}, {}, /*is_new=*/true);
}

Session::Verdict delete_local_cluster(Session& session, const std::string& name) {
  const local::Site site = local::Site::named(session.environment(), name);
  Descriptor lock;
  if (!session.is_dry_run()) {
    lock = site.lock();
    if (!site.exists() && !session.only_shows()) withdraw_context(session, site);
    site.require_existence();
  }
  const auto observe_and_plan = [&] {
    std::optional<Strings> holdings;
    if (!session.is_dry_run() && site.stopped().empty() &&
        (!session.common().agrees() || session.only_shows()))
      holdings = cluster::observe_holdings(session.executor(), site.context());
    const std::string losses =
        cluster::loss_of_cluster(name, holdings) + "\n" + local::loss_of_volumes(site);
    return local::plan_teardown(site, std::string(trim(losses)));
  };
  const Session::Verdict verdict = session.carry_out(observe_and_plan, "Delete it?");
  if (verdict == Session::Verdict::done) withdraw_context(session, site);
  return verdict;
}

std::vector<gcloud::Cluster> list_local_clusters(Session& session) {
  std::vector<gcloud::Cluster> clusters;
  for (const local::Site& site : local::Site::all(session.environment())) {
    gcloud::Cluster& cluster = clusters.emplace_back(gcloud::Cluster{
        .ref = {.project = "", .location = local::zone, .name = site.name}, .status = "STOPPED"});
    if (!site.stopped().empty()) continue;
    const kube::Context context = site.context();
    cluster.status = gcloud::status::running;
    cluster.master_version = text_at(
        kube::reply_of(session.executor().read(kube::get_path(context, "its version", "/version"))),
        "/gitVersion");
    cluster.pools = local::observe_nodes(session.executor(), context).pools;
    for (const gcloud::NodePool& pool : cluster.pools) cluster.node_count += pool.nodes();
  }
  return clusters;
}

access::Link connect_locally(Session& session, const std::string& name) {
  const local::Site site = local::Site::named(session.environment(), name);
  site.require_running();
  publish_context(session, site);
  return site.link();
}

}  // namespace xpk::cli
