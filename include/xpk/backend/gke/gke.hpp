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

 private:
  gcloud::Place ask_gcloud_for_the_place(Run& run);

  std::string project_;
  std::string location_;
  cluster::Provisioning provisioning_;
};

/// The stages of `cluster create` and `adapt`. Without a place, all that concerns GKE is left out.
flow::Provisioned bring_to_spec(Run& run, flow::Backend& backend, const cluster::Spec& spec);

}  // namespace xpk::backend
