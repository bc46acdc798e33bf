#include "parts.hpp"

#include <fmt/format.h>

#include "xpk/argv/spec_file.hpp"
#include "xpk/flow/clusters.hpp"

namespace xpk::commands {

void bind_hardware(Flags& flags, cluster::Options& options) {
  bind(flags, options.device);
  flags.add("--num-slices N", options.num_slices,
            "How many slices, each a node pool. Else those that it has, or 1.");
  flags.add("--sub-slicing", options.sub_slicing, "Let workloads take parts of a v6e slice.");
  flags.add("--super-slicing", options.super_slicing,
            "Let workloads join tpu7x cubes into larger slices.");
  flags.add("--num-cubes N", options.num_cubes,
            "With --super-slicing, another name for --num-slices.");
  flags.add("--num-nodes N", options.num_nodes,
            options.scope == cluster::Scope::adapt
                ? "For GPUs, how many VMs. Else xpk counts them."
                : "For GPUs, how many VMs. Else those that it has, or 2.");
}

void bind_capacity(Flags& flags, cluster::Options& options) {
  // An added pool is named after its capacity, on a local cluster too.
  options.adds_a_pool ? flags.section("Capacity") : flags.cloud_section("Capacity");
  bind(flags, options.capacity);
  flags.cloud_section("Capacity");
  flags.add("--skip-reservation-check", options.skip_reservation_check,
            "Do not read the reservations. Name one, or one for each new pool.");
  flags.add("--enable-autoprovisioning", options.autoprovisioning,
            "Let GKE add and remove slices of any shape as workloads need them.");
  flags.add("--autoprovisioning-min-chips N", options.least_chips,
            "The fewest chips that it keeps. [default: 0]");
  flags.add("--autoprovisioning-max-chips N", options.most_chips,
            "The most that it provisions. [default: those of --num-slices]");
  if (options.scope != cluster::Scope::adapt) {
    flags
        .add("--scale-to-zero", options.scale_to_zero,
             "Let GKE give idle slices back, and bring them for a job. They may then not come. "
             "Else as it is.")
        .is_negatable = true;
  }
  flags.add("--ignore-nodepool-creation-errors", options.ignore_pool_errors,
            "Exit with 0 even if some node pools fail.");
}

void bind_queue(Flags& flags, cluster::Options& options) {
  flags.section("Queue and controllers");
  flags.add("--cpu-limit N", options.cpu_limit,
            "The CPUs that all admitted workloads may ask for.");
  flags.add("--memory-limit SIZE", options.memory_limit,
            "The memory that they may ask for, such as 448Gi.");
  flags.cloud_section("Queue and controllers");
  flags.add("--manifests-dir DIR", options.manifests_dir,
            "Take the manifests of JobSet and Kueue from this folder, not from GitHub.");
}

void bind_node_pools(Flags& flags, cluster::Options& options) {
  flags.cloud_section("GKE");
  flags
      .add("--host-maintenance-interval WHEN", options.maintenance_interval,
           "What the reservation asks for.")
      .choices = {"AS_NEEDED", "PERIODIC"};
  flags.add("--custom-nodepool-arguments FLAGS", options.pool_arguments,
            "More for `gcloud container node-pools create`.");
  flags.add("--custom-tpu-nodepool-arguments FLAGS", options.tpu_pool_arguments,
            "The same, for TPU pools only.");
}

void bind_pool(Flags& flags, cluster::Options& options) {
  options.adds_a_pool = true;
  bind_hardware(flags, options);
  bind_capacity(flags, options);
  bind_node_pools(flags, options);
  bind_queue(flags, options);
}

void bind_terms(Flags& flags, cluster::TeamOptions& options) {
  flags.section("Team");
  flags.add("NAME", options.name, "The team's name, which is also that of its namespace.");
  flags.add("--quota NAME=CHIPS", options.quotas,
            "Its chips of a pool or device type, in whole slices. 0 takes them away. Repeat the "
            "flag for more.");
  flags
      .add("--borrow CHIPS", options.borrow,
           "How many idle chips of each pool it may take besides. For a new team, unlimited.")
      .suggestions = {"unlimited"};
  flags
      .add("--max-time DURATION", options.max_time,
           "How long each of its jobs may run, such as 24h. For a new team, none.")
      .suggestions = {"none"};
  flags
      .add("--member WHO", options.members,
           "Let in user:ADDRESS or group:ADDRESS. Repeat the flag for more.")
      .aliases = {"--members"};
}

cluster::Spec check_pool(Session& session, const flow::Backend& backend, cluster::Options options) {
  options.adds_a_pool = true;
  options.scope = flow::scope_of_pools(backend);
  return cluster::make_spec(session.problems(), backend.target().cluster, options,
                            session.environment());
}

Parts::Parts() {
  bind_pool(pool_keys_, pool_);
  pool_keys_.add("--zone ZONE", pool_.zone,
                 "The zone of its nodes. Else that of the cluster's own.");
  bind_terms(team_keys_, team_);
}

void Parts::bind(Flags& flags) {
  flags.section("Only in a spec file");
  Flag& pools = flags.add("--pools LIST", pools_,
                          "All added pools, each with the flags of `xpk pool add` as its keys.");
  std::tie(pools.items, pools.items_command) = std::pair(&pool_keys_, "pool add");
  Flag& teams =
      flags.add("--teams LIST", teams_,
                "All teams, each with a name and the flags of `xpk team set` as its keys.");
  std::tie(teams.items, teams.items_command) = std::pair(&team_keys_, "team set");
}

flow::WholeSpec Parts::check(Session& session, const flow::Backend& backend, cluster::Spec own) {
  Problems& problems = session.problems();
  flow::WholeSpec whole{.own = std::move(own)};
  if (pools_) whole.pools.emplace();
  for (const Json& item : Json::parse(pools_.value_or("[]"))) {
    pool_ = {.manifests_dir = whole.own.manifests_folder};
    argv::store_item(pool_keys_, item);
    const cluster::Spec pool = check_pool(session, backend, pool_);
    if (std::ranges::count(*whole.pools, pool.pool, &cluster::Spec::pool) > 0)
      problems.add(fmt::format("the spec has pool {} twice", pool.pool),
                   "Give one item all its slices.");
    whole.pools->push_back(pool);
  }
  if (whole.own.fallback && !whole.own.fallback->zones.empty() && whole.pools &&
      !std::ranges::all_of(*whole.pools,
                           [](const cluster::Spec& pool) { return pool.zone.empty(); })) {
    problems.add("the zone of a pool contradicts fallback-zones",
                 "Leave it out, and the pool goes where the cluster does.");
  }
  if (pools_ && !backend.target().is_on_gke() && backend.abilities().has_real_nodes) {
    problems.add("xpk cannot make the pools of a cluster that only a context names",
                 "Name it by project and zone, or leave `pools` out.");
  }
  if (teams_) whole.teams.emplace();
  for (const Json& item : Json::parse(teams_.value_or("[]"))) {
    team_ = {};
    argv::store_item(team_keys_, item);
    cluster::TeamSpec team = cluster::make_team_spec(problems, team_);
    team.has_all_quotas = item.contains("quota");
    team.has_all_members = item.contains("member");
    if (std::ranges::count(*whole.teams, team.name, &cluster::TeamSpec::name) > 0)
      problems.add(fmt::format("the spec has team {} twice", team.name));
    whole.teams->push_back(std::move(team));
  }
  return whole;
}

Json hardware_json(const flow::Provisioned& made) {
  const hardware::Device& device = made.spec.device;
  Json result = {{"name", made.spec.pool},
                 {"device_type", device.device_type},
                 {"slices", (made.vms + device.vms_per_slice - 1) / device.vms_per_slice},
                 {"vms", made.vms},
                 {"chips", made.vms * device.chips_per_vm},
                 {"changed", made.has_changed}};
  result.update(made.cost ? made.cost->json() : supply::json_of(std::nullopt));
  if (!made.zone.empty()) result["zone"] = made.zone;
  return result;
}

std::string hardware_line(const flow::Provisioned& made) {
  const cluster::Spec& spec = made.spec;
  return fmt::format(
      "{} {}: {}, {}.\n", spec.pool.empty() ? "Cluster " + spec.name : "Pool " + spec.pool,
      made.has_changed ? "is ready" : "needs no change", spec.device.amount(made.vms),
      count_of(made.vms * spec.device.chips_per_vm, spec.device.chip_noun()));
}

std::string cost_line(const std::optional<supply::CostChange>& cost) {
  return cost ? cost->text() + "\n" : "";
}

void note_next_steps(Session& session, const flow::Provisioned& made) {
  const cluster::Spec& spec = made.spec;
  if (!spec.features.ray_version.empty()) {
    session.console().note(
        "Ray's workers take all the TPUs. For its dashboard and jobs, run "
        "`kubectl port-forward --namespace=ray service/raycluster-head-svc 8265`.");
  }
  if (spec.is_super_slicing() && made.link.abilities.has_real_nodes) {
    session.console().note(
        "No workload is admitted until the slice controller runs, and xpk does not install it. "
        "Apply slice/manifests.yaml from the branch slice-main of "
        "github.com/AI-Hypercomputer/xpk.");
  }
}

}  // namespace xpk::commands
