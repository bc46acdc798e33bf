#include "xpk/workload/create.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/compute.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/workload/manifest.hpp"

namespace xpk::workload {
namespace {

using plan::Effect;

plan::Plan plan_checks(const kube::Context& context, const Json& jobset, bool is_replacing) {
  plan::Plan plan;
  for (Json& job : jobs_to_validate(jobset)) {
    const std::string title = "Validate Job " + kube::name_of(job);
    plan::Run run = kube::validate(context, std::move(job));
    // The server validates before it looks for the name. Submitting needs no right to create Jobs.
    run.tolerated = {plan::ErrorKind::already_exists, plan::ErrorKind::denied};
    plan.add({.title = title, .action = std::move(run)});
  }
  if (is_replacing) {  // The old one must not go for a JobSet that will be refused.
    plan::Run run = kube::validate(context, jobset);
    run.tolerated = {plan::ErrorKind::already_exists};
    plan.add({.title = "Validate JobSet " + kube::name_of(jobset), .action = std::move(run)});
  }
  return plan;
}

/// The new JobSet reuses the names of the old one's Jobs and Service, so all of those must be gone.
plan::StepId add_removal(plan::Plan& plan, const kube::Context& context, const Spec& spec,
                         const Stored& old, plan::StepIds after) {
  const plan::StepId deleted = plan.add({
      .title = "Delete the old workload " + old.name,
      .action = kube::remove_exactly(context, jobsets_path(spec.space) + "/" + old.name, old.uid),
      .effect = Effect::destroy,
      .after = std::move(after),
      .loss = fmt::format("Workload {} exists ({}). It is deleted, with its pods and their logs.",
                          old.name, old.state),
  });
  return plan.add({
      .title = "Wait for its pods to stop",
      .action = kube::await_removal(context, kube::jobsets, spec.space, old.name,
                                    std::chrono::minutes(30)),
      .after = {deleted},
  });
}

}  // namespace

Submission plan_create(const Spec& spec, const State& state, const access::Link& link) {
  const Placement placement = place(spec, state, link.cluster);
  Json jobset = make_jobset(spec, placement);
  plan::Plan plan;
  for (const std::string& note : placement.notes) plan.note(note);

  plan::StepIds before;
  if (state.lacks_policy && link.gke) {
    before.push_back(plan.add(
        gcloud::create_workload_policy(gcloud::Place::at(link.gke->project, link.gke->location),
                                       spec.device.policy_name(), spec.device.topology.text())));
  }
  if (state.existing) before = {add_removal(plan, link.context, spec, *state.existing, before)};
  plan.add({.title = "Submit workload " + spec.name,
            .action = kube::create(link.context, jobset),
            .effect = Effect::add,
            .after = std::move(before)});

  plan::Plan checks = plan_checks(link.context, jobset, state.existing.has_value());
  return {.jobset = std::move(jobset), .checks = std::move(checks), .changes = std::move(plan)};
}

std::string details_url(const gcloud::ClusterRef& cluster, const std::string& space,
                        const std::string& name) {
  return gcloud::console_url(cluster.project,
                             fmt::format("kubernetes/service/{}/{}/{}/{}/details", cluster.location,
                                         cluster.name, space, name));
}

std::string logs_url(const gcloud::ClusterRef& cluster, const std::string& space,
                     const std::string& name) {
  const std::string query =
      fmt::format(R"(resource.type="k8s_container"
resource.labels.project_id="{}"
resource.labels.location="{}"
resource.labels.cluster_name="{}"
resource.labels.namespace_name="{}"
resource.labels.pod_name:"{}-{}-0-0-"
severity>=DEFAULT)",
                  cluster.project, cluster.location, cluster.name, space, name, replicated_job);
  return gcloud::console_url(cluster.project,
                             fmt::format("logs/query;query={};storageScope=project;duration=P1D",
                                         gcloud::url_encode(query)));
}

}  // namespace xpk::workload
