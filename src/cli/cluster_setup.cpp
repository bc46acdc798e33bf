#include "cluster_setup.hpp"

#include <fmt/format.h>

#include "cluster_toolkit.hpp"
#include "xpk/cluster/changes.hpp"
#include "xpk/cluster/gke/control_plane.hpp"
#include "xpk/cluster/kept.hpp"
#include "xpk/gcloud/container.hpp"

namespace xpk::cli {
namespace {

/// The stages of `cluster create` and `cluster adapt`: observe the cloud, make the control plane if
/// there is none or let Cluster Toolkit do its part, observe the inside, ask, and change the rest.
class ClusterSetup {
 public:
  ClusterSetup(Session& session, cluster::Spec spec, const access::Target& target)
      : session_(session),
        spec_(std::move(spec)),
        target_(target),
        link_(access::Link::assumed(target)) {}

  ExitCode run() && {
    observe_cloud();
    const bool uses_toolkit = spec_.provisioning.provisioner == cluster::Provisioner::gcluster;
    const bool is_new = spec_.makes_pools() && cloud_.needs_control_plane();
    plan::Plan first;
    if (uses_toolkit) {
      first = plan_toolkit_stage(session_, spec_, cloud_);
    } else if (is_new) {
      first = cluster::plan_control_plane(spec_, cloud_);
    }
    if (is_new) {
      cloud_.cluster = cluster::expected_cluster(spec_, cloud_);
      cloud_.cluster_is_new = true;
    }
    const cluster::Spec whole = spec_;
    if (uses_toolkit) spec_.scope = cluster::Scope::toolkit;
    if (is_new || session_.is_dry_run()) {
      // Planning the rest now refuses a request that cannot be met before anything is made.
      const plan::Plan rest = outline(assume_contents());
      if (session_.only_shows()) return show(first.then(credentials()).then(rest));
      session_.check_gcloud(rest);
    }
    if (!first.empty() && !session_.only_shows()) {
      const auto again = [&] {
        return uses_toolkit && !is_new ? plan_toolkit_stage(session_, whole, cloud_) : first;
      };
      if (!session_.confirm(first, again, "Go on?")) return decline();
      provision(first);
    }
    return furnish(std::move(first));
  }

 private:
  plan::Executor& executor() { return session_.executor(); }

  /// All that follows `first`, which made or changed the control plane.
  ExitCode furnish(plan::Plan first) {
    observe_contents();
    if (spec_.counts_nodes) count_nodes();
    cluster::Changes changes = plan_changes();
    if (session_.only_shows()) return show(first.then(outline(changes)));
    if (!agree_on(changes)) return decline();
    const bool has_changes = !changes.plan.empty();
    if (!keep_to_the_answer(changes)) {
      session_.console().say("No node pool was changed.");
      return ExitCode::failure;
    }

    const std::vector<plan::Outcome> outcomes = executor().attempt(changes.plan);
    cancel_unfilled_pools(changes, outcomes);
    if (only_pools_failed(changes, outcomes)) return settle_for_less(changes.plan, outcomes);
    plan::raise_failures(changes.plan, outcomes);
    const bool has_followed_up = follow_up();
    report_cluster(session_, spec_, link_, spec_.vms(),
                   !first.empty() || has_changes || has_followed_up);
    return ExitCode::success;
  }

  plan::Plan outline(cluster::Changes changes) const {
    return changes.plan.then(
        cluster::plan_follow_up(spec_, cloud_, changes.contents, link_.context));
  }

  /// Returns whether there was anything to do.
  bool follow_up() {
    if (!cluster::has_follow_up(spec_)) return false;
    if (const auto& board = spec_.features.tensorboard; board && cloud_.tensorboard_id.empty()) {
      cloud_.tensorboard_id = gcloud::find_tensorboard(
          executor().read(gcloud::list_tensorboards(cloud_.place.project, board->region)),
          board->name);
      if (cloud_.tensorboard_id.empty()) {
        throw Error(Fault::failure,
                    fmt::format("Vertex AI does not list TensorBoard {} yet", board->name),
                    "Run the same command again once it does.");
      }
    }
    read_contents(link_.context);
    const plan::Plan plan = cluster::plan_follow_up(spec_, cloud_, contents_, link_.context);
    executor().run(plan);
    return !plan.empty();
  }

  void count_nodes() {
    const std::string& type = spec_.device.machine_type;
    const auto nodes = std::ranges::count(contents_.node_list, type, &cluster::Node::machine_type);
    if (nodes > 0) {
      spec_.device.vms_per_slice = static_cast<int>(nodes);
    } else if (spec_.scope == cluster::Scope::adapt) {
      throw Error(Fault::failure,
                  fmt::format("cluster {} has no {} nodes to count", spec_.name, type),
                  "Check the type. If they come on demand, pass the most as --num-nodes.");
    }
  }

  void observe_cloud() {
    if (!target_.place) return;
    if (session_.is_dry_run()) {
      cloud_ = cluster::Cloud::assumed(spec_, *target_.place);
      return;
    }
    cloud_.place = *target_.place;
    const bool seems_new =
        spec_.makes_pools() && !session_.connector().has_context(target_.cluster, cloud_.place);
    cluster::observe_cluster(executor(), spec_, cloud_,
                             {.waits = !session_.only_shows(), .expects_none = seems_new});
    if (needs_toolkit(spec_, cloud_))
      spec_.provisioning.provisioner = cluster::Provisioner::gcluster;
    if (cloud_.cluster) cluster::keep_size(spec_, cloud_.cluster->pools);
    observe_rest_of_cloud();
  }

  void observe_rest_of_cloud() {
    cloud_ = cluster::observe_cloud(executor(), spec_, cloud_,
                                    session_.environment().get("XPK_PUBLIC_IP_URL"));
  }

  void observe_cluster_again() {
    cluster::observe_cluster(executor(), spec_, cloud_);
    if (cloud_.needs_control_plane()) {
      throw Error(Fault::failure, fmt::format("cluster {} has failed or is gone", spec_.name),
                  "Run the same command again.");
    }
  }

  void provision(const plan::Plan& plan) {
    const plan::Outcome created = executor().run(plan).back();
    const Json reply = Json::parse(created.out, nullptr, /*allow_exceptions=*/false);
    if (const Json& made = at(reply, "/0"); made.is_object()) {
      cloud_.cluster = gcloud::Cluster::parse(cloud_.place.project, made);
    } else {
      observe_cluster_again();  // The Toolkit made it, or another run was making it.
    }
  }

  plan::Plan credentials() const {
    if (!cloud_.cluster) return {};
    return plan::Plan(
        {gcloud::get_credentials(cloud_.cluster->ref, cloud_.cluster->has_dns_endpoint)});
  }

  cluster::Changes assume_contents() {
    pools_ = cloud_.compare(spec_);
    contents_ = cluster::Contents::assumed(spec_);
    return plan_changes();
  }

  void observe_contents() {
    if (const plan::Plan entry = cluster::plan_entry(cloud_);
        !entry.empty() && !session_.only_shows()) {
      executor().run(entry);
      observe_cluster_again();
    }
    const auto read = [&](const access::Link& trial) { read_contents(trial.context); };
    if (!cloud_.cluster) {
      link_ = session_.connect(target_, read);
    } else if (cloud_.cluster_is_new) {
      link_ = session_.connector().reconnect(*cloud_.cluster, read);
    } else {
      link_ = session_.connector().connect(*cloud_.cluster, read);
    }
    const bool was_autoprovisioned = spec_.autoprovisioning.has_value();
    cluster::keep_recorded(spec_, contents_, cloud_.cluster ? &*cloud_.cluster : nullptr);
    if (cloud_.cluster && spec_.autoprovisioning && !was_autoprovisioned)
      cluster::keep_size(spec_, cloud_.cluster->pools);  // Pools of any shape count now.
    if (cloud_.learn_from(contents_, spec_)) {
      observe_rest_of_cloud();
      read_contents(link_.context);
    }
    pools_ = cloud_.compare(spec_);
  }

  /// A job can start while the question stands, or during the steps that come before a pool's. So
  /// this looks again after each of the two, and asks again if the loss has grown.
  bool keep_to_the_answer(cluster::Changes& changes) {
    if (session_.common().agrees() || changes.plan.losses().empty()) return true;
    if (!plan_again(changes)) return false;
    const std::span<const plan::Step> steps = changes.plan.steps();
    const auto first_loss = std::ranges::find_if(
        changes.pool_steps, [&](plan::StepId id) { return !steps[id].loss.empty(); });
    if (first_loss == changes.pool_steps.end() || *first_loss == 0) return true;
    plan::Plan preliminaries;
    for (const plan::Step& step : steps.first(*first_loss)) preliminaries.add(step);
    executor().run(preliminaries);
    if (cloud_.cluster) observe_cluster_again();
    bool goes_on = false;
    try {
      goes_on = plan_again(changes);
    } catch (const Error& error) {  // As when there is no answer.
      if (error.fault() == Fault::interrupted) throw;
      session_.console().report(error);
    }
    if (!goes_on) restore_quota();
    return goes_on;
  }

  /// It has been lowered for pools that are now to stay.
  void restore_quota() {
    if (!cloud_.cluster) return;
    cluster::Spec same_size = spec_;
    same_size.keeps.size = true;
    cluster::keep_size(same_size, cloud_.cluster->pools);
    if (cloud_.compare(same_size).empty()) {
      executor().run(cluster::plan_settlement(same_size, cloud_, contents_, link_.context));
    } else {
      session_.console().note(
          "The quota is lowered already. To restore it, run `cluster create` with the cluster's "
          "old flags.");
    }
  }

  bool plan_again(cluster::Changes& changes) {
    while (true) {
      const Strings agreed = changes.plan.losses();
      read_contents(link_.context);
      cloud_.learn_from(contents_, spec_);
      pools_ = cloud_.compare(spec_);
      changes = plan_changes();
      if (!changes.plan.loses_more_than(agreed)) return true;
      session_.console().say("That has changed since you were asked.");
      if (!agree_on(changes)) return false;
    }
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
          cluster::Occupancy::observe(executor(), link_.context).nodes;
      plan::Plan plan;
      for (const std::string& pool : unfilled) {
        plan::Operation removal = gcloud::delete_node_pool(cloud_.cluster.value().ref, pool);
        if (const auto count = std::ranges::count(nodes, pool, &cluster::Node::pool); count > 0) {
          session_.console().note(
              fmt::format("Node pool {} has {}, so it stays and is billed. To delete it: {}", pool,
                          count_of(count, "node"), shell_join(removal.start.argv)));
          continue;
        }
        plan.add(
            {.title = fmt::format("Cancel node pool {}, which GKE may fill and bill later", pool),
             .action = std::move(removal),
             .effect = plan::Effect::destroy});
      }
      executor().run(plan);
    } catch (const plan::StepError& error) {
      session_.console().warn(error);  // It ends with the command.
    }
  }

  void read_contents(const kube::Context& context) {
    pools_ = cloud_.compare(spec_);
    contents_ = cluster::observe_contents(executor(), context, spec_, pools_);
  }

  cluster::Changes plan_changes() const {
    return cluster::plan_changes(spec_, cloud_, contents_, pools_, link_.context);
  }

  /// If renewing nodes is all that there is to ask, a "no" leaves just that out.
  bool agree_on(cluster::Changes& changes) {
    if (changes.plan.losses().empty()) return session_.confirm(changes.plan, "Go on?");
    spec_.renews_nodes = false;
    cluster::Changes gentler = plan_changes();
    const bool has_gentler_way = gentler.plan.losses().empty();
    spec_.renews_nodes = session_.confirm(
        changes.plan,
        has_gentler_way ? "Renew those nodes? If not, xpk does only the rest." : "Go on?");
    if (!spec_.renews_nodes) changes = std::move(gentler);
    return spec_.renews_nodes || has_gentler_way;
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

  /// Makes the cluster usable with the pools that it has, then reports those that failed.
  ExitCode settle_for_less(const plan::Plan& plan, std::span<const plan::Outcome> outcomes) {
    try {
      observe_cluster_again();
      read_contents(link_.context);
      cloud_.learn_from(contents_, spec_);
      executor().run(cluster::plan_settlement(spec_, cloud_, contents_, link_.context));
    } catch (const Error& error) {
      if (error.fault() == Fault::interrupted) throw;
      session_.console().report(error);
      plan::raise_failures(plan, outcomes);
    }
    const cluster::PoolChanges rest = cloud_.compare(spec_);
    const std::int64_t vms = rest.usable_vms(spec_);
    bool were_creations = true;
    bool were_duplicates = true;  // Another run, or an earlier try, had made those pools.
    for (plan::StepId id = 0; id < outcomes.size(); ++id) {
      if (outcomes[id].status != plan::Outcome::Status::failed) continue;
      were_creations &= plan.steps()[id].effect == plan::Effect::add;
      were_duplicates &= outcomes[id].failure.kind == plan::ErrorKind::already_exists;
    }
    try {
      if (!were_duplicates || !rest.empty()) plan::raise_failures(plan, outcomes);
    } catch (const Error& error) {
      session_.console().note(
          fmt::format("Cluster {} can be used with {}. For the rest, mend the cause and run this "
                      "again with {}.",
                      spec_.name, spec_.device.amount(vms), spec_.device.size_flag(spec_.vms())));
      if (!spec_.ignores_pool_errors || !were_creations) throw;
      session_.console().warn(error);
    }
    report_cluster(session_, spec_, link_, vms, /*has_changed=*/true);
    return ExitCode::success;
  }

  ExitCode show(const plan::Plan& plan) {
    session_.show(plan);
    return ExitCode::success;
  }

  ExitCode decline() {
    session_.console().say("None of that was done.");
    return ExitCode::failure;
  }

  Session& session_;
  cluster::Spec spec_;
  const access::Target& target_;
  access::Link link_;
  cluster::Cloud cloud_{};
  cluster::PoolChanges pools_;
  cluster::Contents contents_;
};

}  // namespace

ExitCode set_up_cluster(Session& session, cluster::Spec spec, const access::Target& target) {
  return ClusterSetup(session, std::move(spec), target).run();
}

void report_cluster(Session& session, const cluster::Spec& spec, const access::Link& link,
                    std::int64_t vms, bool has_changed) {
  const std::int64_t chips = vms * spec.device.chips_per_vm;
  Json result = {{"name", spec.name},
                 {"context", link.context.name},
                 {"device_type", spec.device.device_type},
                 {"slices", (vms + spec.device.vms_per_slice - 1) / spec.device.vms_per_slice},
                 {"vms", vms},
                 {"chips", chips},
                 {"changed", has_changed}};
  if (link.gke) result.update({{"project", link.gke->project}, {"location", link.gke->location}});
  if (link.is_local) result["runs_pods"] = !link.rehearses();
  session.print(result,
                fmt::format("Cluster {} {}: {}, {}.\n", spec.name,
                            has_changed ? "is ready" : "needs no change", spec.device.amount(vms),
                            count_of(chips, spec.device.chip_noun())));
  if (!spec.features.ray_version.empty()) {
    session.console().note(
        "Ray's workers take all the TPUs. For its dashboard and jobs, run "
        "`kubectl port-forward --namespace=ray service/raycluster-head-svc 8265`.");
  }
  if (spec.is_super_slicing() && spec.scope != cluster::Scope::local) {
    session.console().note(
        "No workload is admitted until the slice controller runs, and xpk does not install it. "
        "Apply slice/manifests.yaml from the branch slice-main of "
        "github.com/AI-Hypercomputer/xpk.");
  }
}

}  // namespace xpk::cli
