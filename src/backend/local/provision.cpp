#include <fmt/format.h>

#include "xpk/backend/local/control_plane.hpp"
#include "xpk/backend/local/inventory.hpp"
#include "xpk/backend/local/kinds.hpp"
#include "xpk/backend/local/local.hpp"
#include "xpk/backend/local/running.hpp"
#include "xpk/flow/rehearsal.hpp"

namespace xpk::backend::local {
namespace {

constexpr auto quietly = plan::Progress::Style::quiet;

class Startup {
 public:
  Startup(Run& run, cluster::Spec spec, const Site& site, StartOptions options)
      : run_(run),
        spec_(std::move(spec)),
        site_(site),
        context_(site.context()),
        options_(std::move(options)) {}

  flow::Provisioned provision() && {
    const std::optional<int> port = options_.port;
    const Descriptor lock = run_.observe(Descriptor(), [&] { return site_.lock(); });
    options_.runs = options_.runs || site_.runs_pods();
    const auto has_control_plane = [&] {
      return std::ranges::all_of(
                 programs, [&](const char* name) { return site_.daemon(name).is_running(); }) &&
             (site_.port() == port || !port);
    };
    if (run_.observe(false, has_control_plane)) return update(/*has_started=*/false);

    const Launch launch =
        run_.observe(Launch{.port = port ? std::to_string(*port) : "<PORT>"},
                     [&] { return Launch::prepare(run_.programs_environment(), site_, port); });
    const bool is_new = run_.observe(true, [&] { return !site_.exists(); });
    run_.conclude([&] { return outline_start(site_, spec_, options_, launch, is_new); });
    try {
      make_private_folder(site_.folder);
      run_.say("Starting a control plane at " + server_url(launch.port));
      start(launch);
      return update(/*has_started=*/true);
    } catch (...) {
      // After an interrupt the executor runs nothing more.
      halt(site_);
      if (is_new) remove_folder(site_.folder);
      throw;
    }
  }

  void make_quietly() && {
    start(Launch::prepare(run_.programs_environment(), site_, std::nullopt));
    run_.executor().run(plan_agents().then(plan_contents()), quietly);
    await_everything(/*has_started=*/true);
  }

 private:
  void start(const Launch& launch) {
    plan::Executor& executor = run_.executor();
    run_.execute(plan_store(site_, launch), quietly);
    await_store(executor, site_);
    executor.run(plan_kinds(), quietly);
    executor.run(plan_controllers(site_, launch), quietly);
  }

  plan::Plan plan_kinds() {
    return local::plan_kinds(context_, options_.crds,
                             run_.executor().read(list_crds(context_)).out);
  }

  plan::Plan plan_contents() {
    Inventory inventory = Inventory::observe(run_.executor(), context_, spec_);
    inventory.runs_pods = options_.runs;
    return local::plan_contents(spec_, inventory, context_);
  }

  plan::Plan plan_agents() {
    const Environment environment = run_.programs_environment();
    IsolationTrial trial;
    if (!site_.daemon(agent_daemon).is_running())
      trial = try_isolation(run_.executor(), environment);
    if (!trial.note.empty()) run_.note(trial.note);
    return local::plan_agents(
        site_,
        {.search_path = environment.get("PATH"), .port = std::to_string(site_.port().value_or(0))},
        trial.isolation);
  }

  /// Nobody who rehearsed a command has agreed to have it run on this machine.
  void refuse_to_run_rehearsals() {
    const Strings held = flow::read_rehearsals(run_.executor(), context_);
    if (held.empty()) return;
    throw Error(
        Fault::failure,
        fmt::format("local cluster {} holds rehearsals, which --run would start: {}", spec_.name,
                    some_of(held)),
        "Delete them with `xpk workload delete` and `xpk job cancel`, or make another cluster.");
  }

  void await_everything(bool has_started) {
    if (has_started) await_controllers(run_.executor(), site_);
    if (options_.runs) await_agents(run_.executor(), site_);
  }

  /// Makes a cluster whose control plane runs match the request.
  flow::Provisioned update(bool has_started) {
    if (options_.runs && !site_.runs_pods()) refuse_to_run_rehearsals();
    const plan::Plan agents = options_.runs ? plan_agents() : plan::Plan();
    const plan::Plan plan = (has_started ? plan::Plan() : plan_kinds()).then(plan_contents());
    run_.execute(agents, quietly);
    const bool is_agreed =
        run_.apply(plan, "Go on?", [&] { return plan_kinds().then(plan_contents()); });
    run_.conclude();
    await_everything(has_started);
    publish_context(run_, site_);
    if (!is_agreed) run_.say("The nodes and the queue stay as they were.");
    return {.spec = spec_,
            .link = site_.link(),
            .has_changed = has_started || !agents.empty() || !plan.empty(),
            .is_declined = !is_agreed};
  }

  Run& run_;
  cluster::Spec spec_;  ///< The user's, with the size that its flags leave to the cluster.
  const Site& site_;
  kube::Context context_;
  StartOptions options_;
};

}  // namespace

plan::Plan outline_start(const Site& site, const cluster::Spec& spec, const StartOptions& options,
                         const Launch& launch, bool is_new) {
  plan::Plan plan = plan_store(site, launch);
  if (is_new) plan.then(plan_kinds(site.context(), options.crds, ""));
  plan.then(plan_controllers(site, launch));
  if (options.runs) plan.then(plan_agents(site, launch, {.bubblewrap = "<BWRAP>"}));
  if (is_new) return plan.then(plan_contents(spec, Inventory::assumed(spec), site.context()));
  plan.note("What the cluster holds can be compared only once it runs.");
  return plan;
}

flow::Provisioned Local::provision(Run& run, const cluster::Spec& spec) {
  return Startup(run, spec, site_, options_).provision();
}

void start_quietly(Run& run, const Site& site, const cluster::Spec& spec) {
  Startup(run, spec, site, {.runs = true}).make_quietly();
}

}  // namespace xpk::backend::local
