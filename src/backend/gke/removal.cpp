#include "xpk/backend/gke/gke.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/cluster/toolkit/deployment.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/storage/record.hpp"

namespace xpk::backend {
namespace {

/// Reads what there is of a cluster on GKE, and plans its end.
class ClusterRemoval {
 public:
  ClusterRemoval(Run& run, const access::Target& target, cluster::Provisioning provisioning)
      : run_(run),
        target_(target),
        place_(target.place.value()),
        provisioning_(std::move(provisioning)),
        deployment_(cluster::Deployment::of(place_, target.cluster)) {}

  plan::Plan plan() && {
    return run_.observe(outline(), [&] { return observe_and_plan(); });
  }

 private:
  plan::Plan observe_and_plan() {
    plan::Step list_networks = cluster::Vpc::list(place_);
    std::get<plan::Run>(list_networks.action).tolerated = {plan::ErrorKind::denied};
    const std::vector<plan::Outcome> listings =
        run_.executor().read({gcloud::list_clusters(place_), list_networks});
    cluster_ = gcloud::find_cluster(place_, target_.cluster, listings[0]);
    if (cluster_) read_contents();
    plan::Plan plan = plan_removal(listings[0], listings[1]);
    for (const std::string& sentence : leftovers_) plan.note(sentence);
    return plan;
  }

  plan::Plan plan_removal(const plan::Outcome& clusters, const plan::Outcome& network_listing) {
    if (const auto state = find_toolkit_state()) {
      return cluster::plan_destruction(
          *state, place_.project,
          cluster_ ? cluster::loss_of_cluster(target_.cluster, holdings_) : "");
    }
    const plan::Plan networks = plan_networks(network_listing);
    if (!cluster_ && networks.empty())
      throw gcloud::no_such_cluster(place_, target_.cluster, clusters);
    plan::Plan plan = cluster_ ? cluster::plan_delete(*cluster_, holdings_) : plan::Plan();
    if (is_from_toolkit_ || (cluster_ && !cluster_->toolkit_deployment.empty())) {
      plan.note("Cluster Toolkit made the cluster. Its networks and Terraform's state stay.");
    }
    return plan.then(networks);
  }

  plan::Plan outline() const {
    if (provisioning_.provisioner == cluster::Provisioner::gcluster) {
      return cluster::plan_destruction({.deployment = deployment_, .has_terraform_folder = true},
                                       place_.project,
                                       cluster::loss_of_cluster(target_.cluster, std::nullopt));
    }
    plan::Plan plan({cluster::Vpc::list(place_)});
    plan.note(
        "Any networks that xpk made for GPUs are deleted after the cluster. --preview names them.");
    return plan.then(
        cluster::plan_delete({.ref = access::Link::assumed(target_).gke.value()}, std::nullopt));
  }

  /// A broken cluster is one that must still be deletable, so a failure is only a warning.
  void read_contents() {
    is_from_toolkit_ = cluster::is_from_toolkit(*cluster_, deployment_);
    const bool needs_holdings = !run_.skips_questions();
    const bool needs_records = cluster::may_be_from_toolkit(*cluster_);
    const bool has_file_systems =
        std::ranges::any_of(cluster_->addons, [](const std::string& addon) {
          return has(std::array{storage::filestore.addon, storage::parallelstore.addon,
                                storage::lustre.addon},
                     addon);
        });
    if (cluster_->status == gcloud::status::stopping ||
        (!needs_holdings && !needs_records && !has_file_systems))
      return;
    plan::Executor& executor = run_.executor();
    try {
      run_.connector().connect(*cluster_, [&](const access::Link& trial) {
        if (needs_records) is_from_toolkit_ = cluster::records_name_toolkit(executor, trial);
        if (needs_holdings) holdings_ = cluster::observe_holdings(executor, trial.context);
        leftovers_ = cluster::observe_leftovers(executor, trial.context, place_.project);
      });
    } catch (const Error& error) {
      run_.warn(error);
    }
  }

  /// Nothing unless the Toolkit is to destroy the cluster, or the networks that it left.
  std::optional<cluster::ToolkitState> find_toolkit_state() {
    if (provisioning_.provisioner == cluster::Provisioner::gcloud) return std::nullopt;
    if (cluster_ && !is_from_toolkit_) {
      if (provisioning_.provisioner == cluster::Provisioner::gcluster) {
        run_.note("xpk did not make this cluster with Cluster Toolkit, so gcloud deletes it.");
      }
      return std::nullopt;
    }
    auto state = cluster::ToolkitState::observe(run_.executor(), place_, target_.cluster,
                                                provisioning_.bucket);
    if (state.is_complete()) return state;
    if (!cluster_) return std::nullopt;
    throw state.lost("--provisioner=gcloud deletes the cluster alone, and leaves its networks.");
  }

  plan::Plan plan_networks(const plan::Outcome& listing) {
    if (listing.answered()) {
      return cluster::plan_network_removal(
          place_, target_.cluster,
          cluster::Vpc::observe(run_.executor(), place_, target_.cluster, listing));
    }
    plan::Plan plan;
    plan.note("You may not list the project's networks, so any that xpk made for GPUs stay.");
    return plan;
  }

  Run& run_;
  const access::Target& target_;
  gcloud::Place place_;
  cluster::Provisioning provisioning_;
  cluster::Deployment deployment_;
  std::optional<gcloud::Cluster> cluster_;
  std::optional<Strings> holdings_;  ///< Nothing if they are not known.
  Strings leftovers_;
  bool is_from_toolkit_ = false;
};

}  // namespace

plan::Plan Gke::plan_removal(Run& run) {
  return ClusterRemoval(run, target_, provisioning_).plan();
}

}  // namespace xpk::backend
