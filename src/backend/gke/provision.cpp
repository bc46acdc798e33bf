#include <fmt/format.h>

#include "xpk/backend/gke/survey.hpp"
#include "xpk/cluster/gke/arguments.hpp"
#include "xpk/cluster/gke/control_plane.hpp"
#include "xpk/cluster/kept.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::backend {
namespace {

/// Each stage plans from what the one before has made: the control plane or Cluster Toolkit's
/// deployment, then the pools and what runs in Kubernetes, then what depends on those.
struct Stages : Survey {
  supply::Cost cost_before{};

  flow::Provisioned run_all() {
    observe_cloud();
    const std::optional<bool> has_made = make_control_plane();
    if (!has_made) return decline("None of that was done.");
    plan::Plan credentials;
    if (cloud.cluster)
      credentials.add(gcloud::get_credentials(cloud.cluster->ref, cloud.cluster->has_dns_endpoint));
    assume_contents();
    run.observe([&] { observe_contents(); },
                run.planned_objects().empty() ? credentials : plan::Plan());

    cluster::Changes changes = plan_changes();
    if (buys_the_chips()) {
      for (const access::Pool& pool : contents.records(spec).pools()) {
        if (!pool.is_added) cost_before += cost_of(pool);
      }
      // A dry run does not know what a pool that leaves has cost.
      if (!spec.is_leaving || !cost_before.is_nothing()) run.outline(*cost_with(spec.vms()));
    }
    run.stop_unless_real([&] { return with_follow_up(changes); });
    if (!agree_on(changes)) return decline("None of that was done.");
    const bool has_changes = !changes.plan.empty();
    if (!reconfirm(changes)) return decline("No node pool was changed.");
    const std::vector<plan::Outcome> outcomes = run.executor().attempt(changes.plan);
    if (spec.is_searching()) require_all_slices(changes, outcomes);
    cancel_unfilled_pools(changes, outcomes);
    if (only_pools_failed(changes, outcomes)) return settle_for_less(changes.plan, outcomes);
    plan::raise_failures(changes.plan, outcomes);
    const bool has_followed_up = follow_up();
    return {.spec = spec,
            .link = link,
            .has_changed = *has_made || has_changes || has_followed_up,
            .zone = cloud.place.zone,
            .cost = cost_with(spec.vms())};
  }

 private:
  bool buys_the_chips() const {
    return cloud.cluster && (spec.scope == cluster::Scope::whole || uses_toolkit());
  }

  std::optional<supply::CostChange> cost_with(std::int64_t vms) const {
    if (!buys_the_chips()) return std::nullopt;
    return supply::CostChange{cost_before,
                              spec.is_leaving ? supply::Cost() : cost_of(spec.as_pool(vms))};
  }

  /// Custom arguments can add zones, ask for Spot VMs or name other machines.
  supply::Cost cost_of(access::Pool pool) const {
    const gcloud::NodePool wanted = cluster::wanted_pool(spec, cloud.place.zone);
    if (wanted.machine_type != spec.device.machine_type)
      return {.gaps = {"A custom argument changes the machine type."}};
    if (cluster::value_of(spec.pool_arguments, "--spot"))
      pool.capacity = {.kind = supply::Kind::spot};
    pool.vms *= std::ssize(wanted.zones);
    return supply::Cost::of(pool, cloud.place.region);
  }

  /// A failover does not settle for less, since it may have to give the slices up.
  static void require_all_slices(const cluster::Changes& changes,
                                 std::span<const plan::Outcome> outcomes) {
    std::vector<plan::ErrorKind> kinds;
    for (const auto& [id, pool] : changes.new_pools) {
      if (pool != kube::pathways_pool && outcomes[id].status == plan::Outcome::Status::failed)
        kinds.push_back(outcomes[id].failure.kind);
    }
    if (kinds.empty()) return;
    // A missing quota counts before a stock-out, since no other zone of the region would help.
    for (const plan::ErrorKind kind : {plan::ErrorKind::no_quota, plan::ErrorKind::stock_out}) {
      if (has(kinds, kind))
        throw plan::StepError(kind, plan::failure_of(changes.plan, outcomes).value().problems());
    }
    plan::raise_failures(changes.plan, outcomes);
  }

  flow::Provisioned decline(std::string_view consequence) {
    run.say(consequence);
    return {.spec = spec, .link = link, .is_declined = true};
  }

  /// Returns whether there was anything to do, or nothing after a no.
  std::optional<bool> make_control_plane() {
    const bool is_new = spec.makes_its_cluster() && cloud.needs_control_plane();
    const Survey before = *this;
    plan::Plan plan;
    Run::Replan replan;
    if (uses_toolkit()) {
      plan = plan_deployment();
      if (!is_new) replan = [&] { return before.plan_deployment(); };
    } else if (is_new) {
      plan = cluster::plan_control_plane(spec, cloud);
    }
    if (is_new) {
      cloud.cluster = cluster::expected_cluster(spec, cloud);
      cloud.cluster_is_new = true;
    }
    if (uses_toolkit()) spec.scope = cluster::Scope::toolkit;
    if (is_new) {
      run.assume_the_rest();
      // Planning the rest now refuses a request that cannot be met before anything is made.
      run.if_real([&] {
        assume_contents();
        run.check_gcloud(with_follow_up(plan_changes()));
      });
    }
    if (!plan.empty() && !run.confirm(plan, "Go on?", replan)) return std::nullopt;
    run.perform(plan, [&] {
      if (!plan.empty()) take_cluster(run.executor().run(plan).back());
    });
    return !plan.empty();
  }

  void take_cluster(const plan::Outcome& created) {
    const Json reply = Json::parse(created.out, nullptr, /*allow_exceptions=*/false);
    if (const Json& made = at(reply, "/0"); made.is_object()) {
      cloud.cluster = gcloud::Cluster::parse(cloud.place.project, made);
    } else {
      read_cluster_again();  // The Toolkit made it, or another run was making it.
    }
  }

  plan::Plan with_follow_up(cluster::Changes changes) const {
    return changes.plan.then(cluster::plan_follow_up(spec, cloud, changes.contents, link.context));
  }

  /// Returns whether there was anything to do.
  bool follow_up() {
    if (!cluster::has_follow_up(spec)) return false;
    if (const auto& board = spec.features.tensorboard; board && cloud.tensorboard_id.empty()) {
      cloud.tensorboard_id = gcloud::find_tensorboard(
          run.executor().read(gcloud::list_tensorboards(cloud.place.project, board->region)),
          board->name);
      if (cloud.tensorboard_id.empty()) {
        throw Error(Fault::failure,
                    fmt::format("Vertex AI does not list TensorBoard {} yet", board->name),
                    "Run the same command again once it does.");
      }
    }
    read_contents(link.context);
    const plan::Plan plan = cluster::plan_follow_up(spec, cloud, contents, link.context);
    run.executor().run(plan);
    return !plan.empty();
  }

  /// If renewing nodes is all that there is to ask, a "no" leaves just that out.
  bool agree_on(cluster::Changes& changes) {
    if (changes.plan.losses().empty()) return run.confirm(changes.plan, "Go on?");
    spec.renews_nodes = false;
    cluster::Changes gentler = plan_changes();
    const bool has_gentler_way = gentler.plan.losses().empty();
    spec.renews_nodes = run.confirm(
        changes.plan,
        has_gentler_way ? "Renew those nodes? If not, xpk does only the rest." : "Go on?");
    if (!spec.renews_nodes) changes = std::move(gentler);
    return spec.renews_nodes || has_gentler_way;
  }

  /// A job can start while the question stands, or during the steps that come before a pool's. So
  /// this looks again after each of the two, and asks again if the loss has grown.
  bool reconfirm(cluster::Changes& changes) {
    if (run.skips_questions() || changes.plan.losses().empty()) return true;
    if (!plan_again(changes)) return false;
    const std::span<const plan::Step> steps = changes.plan.steps();
    const auto first_loss = std::ranges::find_if(
        changes.pool_steps, [&](plan::StepId id) { return !steps[id].loss.empty(); });
    if (first_loss == changes.pool_steps.end() || *first_loss == 0) return true;
    plan::Plan preliminaries;
    for (const plan::Step& step : steps.first(*first_loss)) preliminaries.add(step);
    run.executor().run(preliminaries);
    if (cloud.cluster) read_cluster_again();
    bool goes_on = false;
    try {
      goes_on = plan_again(changes);
    } catch (const Error& error) {  // As when there is no answer.
      run.report(error);
    }
    if (!goes_on) restore_quota();
    return goes_on;
  }

  /// It has been lowered for pools that are now to stay.
  void restore_quota() {
    if (!cloud.cluster) return;
    cluster::Spec same_size = spec;
    same_size.keeps.size = true;
    cluster::keep_size(same_size, cloud.cluster->pools);
    if (cloud.compare(same_size).empty()) {
      run.executor().run(cluster::plan_settlement(same_size, cloud, contents, link.context));
    } else {
      run.note(
          "The quota is lowered already. To restore it, run `cluster create` with the cluster's "
          "old flags.");
    }
  }

  bool plan_again(cluster::Changes& changes) {
    const auto replan = [&] {
      renew();
      return (changes = plan_changes()).plan;
    };
    return run.reconfirm(changes.plan, replan, [&] { return agree_on(changes); });
  }

  /// GKE would fill a pool that it has no VMs for at some later hour, and bill for it. One that has
  /// some of its VMs is the user's to give up.
  void cancel_unfilled_pools(const cluster::Changes& changes,
                             std::span<const plan::Outcome> outcomes) {
    Strings unfilled;
    for (const auto& [id, pool] : changes.new_pools) {
      if (outcomes[id].status == plan::Outcome::Status::failed &&
          plan::lacks_capacity(outcomes[id].failure.kind))
        unfilled.push_back(pool);
    }
    if (unfilled.empty()) return;
    try {
      const std::vector<cluster::Node> nodes =
          cluster::Occupancy::observe(run.executor(), link.context).nodes;
      plan::Plan plan;
      for (const std::string& pool : unfilled) {
        plan::Operation removal = gcloud::delete_node_pool(cloud.cluster.value().ref, pool);
        if (const auto count = std::ranges::count(nodes, pool, &cluster::Node::pool); count > 0) {
          run.note(fmt::format("Node pool {} has {}, so it stays and is billed. To delete it: {}",
                               pool, count_of(count, "node"), shell_join(removal.start.argv)));
          continue;
        }
        plan.add(
            {.title = fmt::format("Cancel node pool {}, which GKE may fill and bill later", pool),
             .action = std::move(removal),
             .effect = plan::Effect::destroy});
      }
      run.executor().run(plan);
    } catch (const plan::StepError& error) {
      run.warn(error);  // It ends with the command.
    }
  }

  static bool only_pools_failed(const cluster::Changes& changes,
                                std::span<const plan::Outcome> outcomes) {
    const auto has_failed = [&](const plan::Outcome& outcome) {
      return outcome.status == plan::Outcome::Status::failed;
    };
    const auto pools = std::ranges::count_if(
        changes.pool_steps, [&](plan::StepId id) { return has_failed(outcomes[id]); });
    return pools > 0 && pools == std::ranges::count_if(outcomes, has_failed);
  }

  /// Makes the cluster usable with the pools that it has.
  flow::Provisioned settle_for_less(const plan::Plan& plan,
                                    std::span<const plan::Outcome> outcomes) {
    try {
      read_cluster_again();
      renew();
      run.executor().run(cluster::plan_settlement(spec, cloud, contents, link.context));
    } catch (const Error& error) {
      run.report(error);
      plan::raise_failures(plan, outcomes);
    }
    flow::Provisioned result{.spec = spec,
                             .link = link,
                             .vms = pools.usable_vms(spec),
                             .lacks_only_new_pools = true,
                             .zone = cloud.place.zone,
                             .cost = cost_with(pools.usable_vms(spec))};
    bool were_duplicates = true;  // Another run, or an earlier try, had made those pools.
    for (plan::StepId id = 0; id < outcomes.size(); ++id) {
      if (outcomes[id].status != plan::Outcome::Status::failed) continue;
      result.lacks_only_new_pools &= plan.steps()[id].effect == plan::Effect::add;
      were_duplicates &= outcomes[id].failure.kind == plan::ErrorKind::already_exists;
    }
    if (!were_duplicates || !pools.empty()) result.failure = plan::failure_of(plan, outcomes);
    return result;
  }
};

}  // namespace

flow::Provisioned bring_to_spec(Run& run, flow::Backend& backend, const cluster::Spec& spec) {
  Stages stages{{.run = run, .backend = backend, .spec = spec}};
  stages.spec.gcloud_version = run.gcloud_version().value_or(spec.gcloud_version);
  std::optional<TemporaryFolder> downloads;
  if (spec.features.diagnostics)
    run.observe([&] { stages.spec.features.downloads = downloads.emplace().path(); });
  return stages.run_all();
}

}  // namespace xpk::backend
