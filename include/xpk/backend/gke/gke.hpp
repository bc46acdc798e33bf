#pragma once

#include "xpk/flow/backend.hpp"

namespace xpk::backend {

using flow::Run;

class Gke final : public flow::Backend {
 public:
  /// An empty project or location is left to gcloud's configuration. `provisioning` is for removal.
  Gke(std::string cluster, std::string project, std::string location,
      cluster::Provisioning provisioning = {})
      : Backend({.cluster = std::move(cluster)}),
        project_(std::move(project)),
        location_(std::move(location)),
        provisioning_(std::move(provisioning)) {}

  void open(Run& run, const Strings& cloud_flags) override;
  flow::Provisioned provision(Run& run, const cluster::Spec& spec) override;
  plan::Plan plan_removal(Run& run) override;
  std::vector<gcloud::Cluster> list(Run& run) override;

  /// The place that the user has named, wherever the cluster has turned out to be.
  const gcloud::Place& named_place() const { return named_; }
  void move_to(const std::string& zone) { target_.place = gcloud::Place::at(named_.project, zone); }

  bool needs_a_zone = true;

 private:
  gcloud::Place ask_gcloud_for_the_place(Run& run);

  std::string project_;
  std::string location_;
  gcloud::Place named_;
  cluster::Provisioning provisioning_;
};

/// The stages of `cluster create` and `adapt`. Without a place, all that concerns GKE is left out.
flow::Provisioned bring_to_spec(Run& run, flow::Backend& backend, const cluster::Spec& spec);

/// The same for a spec with a fallback: tries each zone and kind of capacity until all slices
/// stand. Throws Error, with what was tried, if none has them.
flow::Provisioned fail_over(Run& run, Gke& gke, const cluster::Spec& spec);

}  // namespace xpk::backend
