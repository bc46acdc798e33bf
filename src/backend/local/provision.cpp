#include <fmt/format.h>

#include "xpk/backend/local/control_plane.hpp"
#include "xpk/backend/local/crds.hpp"
#include "xpk/backend/local/inventory.hpp"
#include "xpk/backend/local/local.hpp"
#include "xpk/backend/local/managers.hpp"
#include "xpk/backend/local/running.hpp"
#include "xpk/flow/rehearsal.hpp"

namespace xpk::backend::local {
namespace {

constexpr auto quietly = plan::Progress::Style::quiet;

struct Startup {
  Run& run;
  cluster::Spec spec;  ///< The user's, with the size that its flags leave to the cluster.
  const Site& site;
  StartOptions options;
  kube::Context context = site.context();

  flow::Provisioned provision() && {
    const std::optional<int> port = options.port;
    const Descriptor lock = run.observe(Descriptor(), [&] { return site.lock(); });
    options.runs = options.runs || site.runs_pods();
    const auto has_control_plane = [&] {
      return std::ranges::all_of(
                 programs, [&](const char* name) { return site.daemon(name).is_running(); }) &&
             (site.port() == port || !port);
    };
    if (run.observe(false, has_control_plane)) return update(/*has_started=*/false);

    const Launch launch = run.observe(Launch{.port = port ? std::to_string(*port) : "<PORT>"}, [&] {
      return Launch::prepare(run.programs_environment(), site, port);
    });
    const bool is_new = run.observe(true, [&] { return !site.exists(); });
    run.assume_the_rest();
    run.stop_unless_real([&] { return outline_start(site, spec, options, launch, is_new); });
    try {
      make_private_folder(site.folder);
      run.say("Starting a control plane at " + server_url(launch.port));
      start(launch);
      return update(/*has_started=*/true);
    } catch (...) {
      // After an interrupt the executor runs nothing more.
      halt(site);
      if (is_new) remove_folder(site.folder);
      throw;
    }
  }

  /// For an added pool, which starts nothing.
  flow::Provisioned change_pool() && {
    const Descriptor lock = run.observe(Descriptor(), [&] { return site.lock(); });
    run.observe([&] { site.require_running(); });
    options.runs = site.runs_pods();
    const plan::Plan plan = plan_contents();
    const bool is_agreed = run.apply(plan, "Go on?", [&] { return plan_contents(); });
    return {
        .spec = spec, .link = site.link(), .has_changed = !plan.empty(), .is_declined = !is_agreed};
  }

  void make_quietly() && {
    start(Launch::prepare(run.programs_environment(), site, std::nullopt));
    run.executor().run(plan_agents().then(plan_contents()), quietly);
    await_everything(/*has_started=*/true);
  }

 private:
  void start(const Launch& launch) {
    plan::Executor& executor = run.executor();
    run.execute(plan_store(site, launch), quietly);
    await_store(executor, site);
    executor.run(plan_kinds(), quietly);
    executor.run(plan_controllers(site, launch), quietly);
  }

  plan::Plan plan_kinds() {
    return local::plan_kinds(context, options.crds, run.executor().read(list_crds(context)).out);
  }

  plan::Plan plan_contents() {
    Inventory inventory = run.observe(Inventory::assumed(spec), [&] {
      return Inventory::observe(run.executor(), context, spec);
    });
    inventory.contents.overlay(run.planned_objects());
    inventory.runs_pods = options.runs;
    return local::plan_contents(spec, inventory, context);
  }

  plan::Plan plan_agents() {
    const Environment environment = run.programs_environment();
    IsolationTrial trial;
    if (!site.daemon(agent_daemon).is_running()) trial = try_isolation(run.executor(), environment);
    if (!trial.note.empty()) run.note(trial.note);
    return local::plan_agents(
        site,
        {.search_path = environment.get("PATH"), .port = std::to_string(site.port().value_or(0))},
        trial.isolation, options.managers_folder);
  }

  /// Nobody who rehearsed a command has agreed to have it run on this machine.
  void refuse_to_run_rehearsals() {
    const Strings held = flow::read_rehearsals(run.executor(), context);
    if (held.empty()) return;
    throw Error(
        Fault::failure,
        fmt::format("local cluster {} holds rehearsals, which --run would start: {}", spec.name,
                    some_of(held)),
        "Delete or cancel them first, or make another cluster. `xpk workload list` shows them.");
  }

  void await_everything(bool has_started) {
    if (has_started) await_controllers(run.executor(), site);
    if (options.runs) await_agents(run.executor(), site);
  }

  /// Makes a cluster whose control plane runs match the request.
  flow::Provisioned update(bool has_started) {
    if (options.runs && !site.runs_pods()) refuse_to_run_rehearsals();
    plan::Plan plan = (has_started ? plan::Plan() : plan_kinds()).then(plan_contents());
    const bool is_agreed =
        run.confirm(plan, "Go on?", [&] { return plan_kinds().then(plan_contents()); });
    if (!is_agreed) options.runs = site.runs_pods();
    const plan::Plan agents = options.runs ? plan_agents() : plan::Plan();
    const plan::Plan controllers =
        options.runs ? outline_managers(site, options.managers_folder) : plan::Plan();
    if (!controllers.empty()) {
      run.perform(controllers, [&] {
        run.say("Starting JobSet and Kueue from " + options.managers_folder.string());
        start_managers(run.executor(), site, options.managers_folder);
      });
    }
    run.execute(agents, quietly);
    if (is_agreed) run.execute(plan);
    run.stop_unless_real();
    await_everything(has_started);
    publish_context(run, site);
    if (!is_agreed) run.say("The nodes and the queue stay as they were.");
    return {.spec = spec,
            .link = site.link(),
            .has_changed = has_started || !agents.empty() || !controllers.empty() || !plan.empty(),
            .is_declined = !is_agreed};
  }
};

}  // namespace

plan::Plan outline_start(const Site& site, const cluster::Spec& spec, const StartOptions& options,
                         const Launch& launch, bool is_new) {
  plan::Plan plan = plan_store(site, launch);
  if (is_new) plan.then(plan_kinds(site.context(), options.crds, ""));
  plan.then(plan_controllers(site, launch));
  if (options.runs) {
    plan.then(outline_managers(site, options.managers_folder));
    plan.then(plan_agents(site, launch, {.bubblewrap = "<BWRAP>"}, options.managers_folder));
  }
  if (is_new) return plan.then(plan_contents(spec, Inventory::assumed(spec), site.context()));
  plan.note("What the cluster holds can be compared only once it runs.");
  return plan;
}

flow::Provisioned Local::provision(Run& run, const cluster::Spec& spec) {
  StartOptions options = options_;
  if (!spec.pool.empty()) {
    options.managers_folder = site_.managers_folder();
  } else if (options.runs || site_.runs_pods()) {
    options.managers_folder = choose_managers(run.environment(), site_, options.controllers);
  } else if (options.controllers) {
    throw Error(Fault::usage, "--controllers needs --run",
                "Without it, the cluster only places pods.");
  }
  if (!options.managers_folder.empty() && spec.is_super_slicing()) {
    throw Error(
        Fault::usage,
        "the real Kueue admits nothing to a super-sliced cluster without GKE's slice controller",
        "Pass --controllers built-in.");
  }
  if (!spec.pool.empty()) return Startup{run, spec, site_, options}.change_pool();
  if (!options.managers_folder.empty() && !std::exchange(options.crds, {}).empty())
    run.note("The real managers bring their own CRDs, so --crds has no effect.");
  return Startup{run, spec, site_, options}.provision();
}

void start_quietly(Run& run, const Site& site, const cluster::Spec& spec) {
  Startup{run, spec, site, {.runs = true}}.make_quietly();
}

}  // namespace xpk::backend::local
