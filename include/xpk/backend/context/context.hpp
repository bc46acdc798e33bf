#pragma once

#include "xpk/backend/gke/gke.hpp"

namespace xpk::backend {

/// Any Kubernetes cluster that the user's kubeconfig has. Someone else made it.
class Context : public flow::Backend {
 public:
  Context(std::string cluster, const std::string& context)
      : Backend({.cluster = std::move(cluster),
                 .context = {.name = context},
                 .abilities = {.flag = "--context " + shell_quote(context)}}) {}

  /// Its context is in the user's own kubeconfig, which stays as it is.
  void open(Run& run, const Strings& /*cloud_flags*/) override {
    run.options().has_own_kubeconfig = false;
  }
  flow::Provisioned provision(Run& run, const cluster::Spec& spec) override {
    return bring_to_spec(run, *this, spec);
  }
  plan::Plan plan_removal(Run& /*run*/) override {
    throw Error(Fault::usage,
                "xpk cannot delete the cluster behind context " + target_.context.name);
  }
  std::vector<gcloud::Cluster> list(Run& /*run*/) override {
    return {{.ref = {.project = "", .location = "", .name = target_.cluster}}};
  }
};

}  // namespace xpk::backend
