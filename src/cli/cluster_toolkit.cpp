#include "cluster_toolkit.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace xpk::cli {

void bind(Flags& flags, cluster::ProvisionerOptions& options) {
  flags.cloud_section("Cluster Toolkit, for A3 Mega, A3 Ultra and A4");
  flags
      .add("--provisioner NAME", options.name,
           "What makes the cluster. Else what made it, or gcloud.")
      .choices = {"gcloud", "gcluster"};
  flags.add("--cluster-state-gcs-bucket NAME", options.bucket,
            "Where Terraform's state is kept. Implies gcluster. Else the setting of that name.");
}

cluster::ProvisionerOptions with_settings(Session& session, cluster::ProvisionerOptions options) {
  options.configured_bucket = session.config().find("cluster-state-gcs-bucket").value_or("");
  return options;
}

bool needs_toolkit(const cluster::Spec& spec, const cluster::Cloud& cloud) {
  if (spec.scope != cluster::Scope::whole) return false;
  const cluster::Provisioner provisioner = spec.provisioning.provisioner;
  if (!cloud.cluster ||
      !cluster::is_from_toolkit(*cloud.cluster, cluster::Deployment::of(cloud.place, spec.name))) {
    return provisioner == cluster::Provisioner::gcluster;
  }
  if (provisioner == cluster::Provisioner::gcloud || spec.gpus.blueprint.empty()) {
    throw Error(
        Fault::failure,
        fmt::format("Cluster Toolkit made cluster {}, and only it can change the cluster's pools",
                    spec.name),
        "Name the hardware that the cluster has, with no --provisioner. Or delete it first.");
  }
  Problems problems;
  cluster::check_for_toolkit(problems, spec);
  problems.raise(Fault::failure);
  return true;
}

plan::Plan plan_toolkit_stage(Session& session, const cluster::Spec& spec,
                              const cluster::Cloud& cloud) {
  const std::string today = fmt::format("{:%F}", fmt::gmtime(std::time(nullptr)));
  const std::string& bucket = spec.provisioning.bucket;
  if (session.is_dry_run()) {
    const cluster::ToolkitState none = {
        .deployment = cluster::Deployment::of(cloud.place, spec.name), .bucket = bucket};
    return cluster::plan_deployment(spec, cloud, {}, none, today);
  }
  const auto state =
      cluster::ToolkitState::observe(session.executor(), cloud.place, spec.name, bucket);
  cluster::check_room_for_toolkit(spec, cloud);
  plan::Plan plan = cluster::plan_deployment(spec, cloud, {}, state, today);
  if (plan.losses().empty() || !cloud.cluster) return plan;
  cluster::Contents contents;
  session.connector().connect(*cloud.cluster, [&](const access::Link& trial) {
    contents.tenants =
        cluster::Occupancy::observe(session.executor(), trial.context).tenants_by_pool();
  });
  return cluster::plan_deployment(spec, cloud, contents, state, today);
}

}  // namespace xpk::cli
