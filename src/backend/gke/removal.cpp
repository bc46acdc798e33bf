#include "xpk/backend/gke/gke.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/cluster/toolkit/deployment.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/storage/record.hpp"

namespace xpk::backend {
namespace {

/// Reads what there is of a cluster on GKE, and plans its end.
struct ClusterRemoval {
  Run& run;
  flow::Backend& backend;
  const cluster::Provisioning& provisioning;
  const access::Target& target = backend.target();
  const gcloud::Place& place = target.place.value();
  cluster::Deployment deployment = cluster::Deployment::of(place, target.cluster);
  std::optional<gcloud::Cluster> found{};
  std::optional<Strings> holdings{};  ///< Nothing if they are not known.
  Strings leftovers{};
  bool is_from_toolkit = false;

  plan::Plan observe_and_plan() {
    plan::Step list_networks = cluster::Vpc::list(place);
    std::get<plan::Run>(list_networks.action).tolerated = {plan::ErrorKind::denied};
    const std::vector<plan::Outcome> listings =
        run.executor().read({gcloud::list_clusters(place), list_networks});
    found = gcloud::find_cluster(place, target.cluster, listings[0]);
    if (found && !has(place.locations(), found->ref.location))
      backend.follow(run, found->moved_from(place));
    if (found) read_contents();
    plan::Plan plan = plan_removal(listings[0], listings[1]);
    for (const std::string& sentence : leftovers) plan.note(sentence);
    return plan;
  }

  plan::Plan plan_removal(const plan::Outcome& clusters, const plan::Outcome& network_listing) {
    if (const auto state = find_toolkit_state()) {
      return cluster::plan_destruction(
          *state, place.project, found ? cluster::loss_of_cluster(target.cluster, holdings) : "");
    }
    const plan::Plan networks = plan_networks(network_listing);
    if (!found && networks.empty()) throw gcloud::no_such_cluster(place, target.cluster, clusters);
    plan::Plan plan = found ? cluster::plan_delete(*found, holdings) : plan::Plan();
    if (is_from_toolkit || (found && !found->toolkit_deployment.empty())) {
      plan.note("Cluster Toolkit made the cluster. Its networks and Terraform's state stay.");
    }
    return plan.then(networks);
  }

  plan::Plan outline() const {
    if (provisioning.provisioner == cluster::Provisioner::gcluster) {
      return cluster::plan_destruction({.deployment = deployment, .has_terraform_folder = true},
                                       place.project,
                                       cluster::loss_of_cluster(target.cluster, std::nullopt));
    }
    plan::Plan plan({cluster::Vpc::list(place)});
    plan.note(
        "Any networks that xpk made for GPUs are deleted after the cluster. --preview names them.");
    return plan.then(
        cluster::plan_delete({.ref = access::Link::assumed(target).gke.value()}, std::nullopt));
  }

  /// A broken cluster is one that must still be deletable, so a failure is only a warning.
  void read_contents() {
    is_from_toolkit = cluster::is_from_toolkit(*found, deployment);
    const bool needs_holdings = !run.skips_questions();
    const bool needs_records = cluster::may_be_from_toolkit(*found);
    const bool has_file_systems = std::ranges::any_of(found->addons, [](const std::string& addon) {
      return has(
          std::array{storage::filestore.addon, storage::parallelstore.addon, storage::lustre.addon},
          addon);
    });
    if (found->status == gcloud::status::stopping ||
        (!needs_holdings && !needs_records && !has_file_systems))
      return;
    plan::Executor& executor = run.executor();
    try {
      run.connector().connect(*found, [&](const access::Link& trial) {
        if (needs_records) is_from_toolkit = cluster::records_name_toolkit(executor, trial);
        if (needs_holdings) holdings = cluster::observe_holdings(executor, trial.context);
        leftovers = cluster::observe_leftovers(executor, trial.context, place.project);
      });
    } catch (const Error& error) {
      run.warn(error);
    }
  }

  /// Nothing unless the Toolkit is to destroy the cluster, or the networks that it left.
  std::optional<cluster::ToolkitState> find_toolkit_state() {
    if (provisioning.provisioner == cluster::Provisioner::gcloud) return std::nullopt;
    if (found && !is_from_toolkit) {
      if (provisioning.provisioner == cluster::Provisioner::gcluster) {
        run.note("xpk did not make this cluster with Cluster Toolkit, so gcloud deletes it.");
      }
      return std::nullopt;
    }
    auto state =
        cluster::ToolkitState::observe(run.executor(), place, target.cluster, provisioning.bucket);
    if (state.is_complete()) return state;
    if (!found) return std::nullopt;
    throw state.lost("--provisioner=gcloud deletes the cluster alone, and leaves its networks.");
  }

  plan::Plan plan_networks(const plan::Outcome& listing) {
    if (listing.answered()) {
      return cluster::plan_network_removal(
          place, target.cluster,
          cluster::Vpc::observe(run.executor(), place, target.cluster, listing));
    }
    plan::Plan plan;
    plan.note("You may not list the project's networks, so any that xpk made for GPUs stay.");
    return plan;
  }
};

}  // namespace

plan::Plan Gke::plan_removal(Run& run) {
  ClusterRemoval removal{run, *this, provisioning_};
  return run.observe(removal.outline(), [&] { return removal.observe_and_plan(); });
}

}  // namespace xpk::backend
