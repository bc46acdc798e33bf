#include "xpk/cluster/features/diagnostics.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/version.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

constexpr auto diagnostics_space = "gke-mldiagnostics";
constexpr auto diagnostics_label = "managed-mldiagnostics-gke";

kube::Deployment cert_webhook() { return {"cert-manager", "cert-manager-webhook"}; }

Json diagnostics_pin() { return data::json("pins.yaml").at("diagnostics"); }

/// One at a time, because each rewrites the project's whole policy.
plan::StepIds add_grants(plan::Plan& plan, const Cloud& cloud) {
  const std::string member =
      fmt::format("serviceAccount:{}-compute@developer.gserviceaccount.com", cloud.project_number);
  plan::Chain grants{plan};
  for (const std::string role : {"roles/hypercomputecluster.editor", "roles/storage.objectUser",
                                 "roles/logging.logWriter"}) {
    const auto gives_it = [&](const Json& binding) {
      return text_at(binding, "/role") == role && !binding.contains("condition") &&
             has(at(binding, "/members"), Json(member));
    };
    if (std::ranges::any_of(at(cloud.project_policy, "/bindings"), gives_it)) continue;
    grants.add(fmt::format("Give the default Compute service account {}", role),
               gcloud::query({"projects", "add-iam-policy-binding", cloud.place.project},
                             cloud.place.project,
                             {"--member=" + member, "--role=" + role, "--condition=None"}),
               plan::Effect::add);
  }
  return grants.last;
}

plan::StepIds add_packages(Draft& draft, const Spec& spec, const plan::StepIds& after) {
  const Json pin = diagnostics_pin();
  plan::Chain steps{draft.plan, after};
  if (draft.contents.find(cert_webhook().identity()).is_null()) {
    const std::string version = text_at(pin, "/cert_manager/version");
    steps.add(
        "Install cert-manager " + version,
        kube::apply_release(draft.context, manifest_location(spec, "cert-manager-" + version,
                                                             text_at(pin, "/cert_manager/url"))),
        plan::Effect::add);
  }
  steps.add("Wait for cert-manager",
            cert_webhook().await_rollout(draft.context, std::chrono::minutes(5)));
  steps.last = draft.supply(
      fmt::format("Create namespace {}", diagnostics_space),
      std::vector<Json>(1, kube::object("v1", "Namespace", diagnostics_space)), steps.last);
  const std::string version = pin.at("version");
  for (const std::string& package : pin.at("packages").get<Strings>()) {
    plan::Run download = gcloud::query(
        {"artifacts", "generic", "download"}, text_at(pin, "/repository/project"),
        {"--location=" + text_at(pin, "/repository/location"),
         "--repository=" + text_at(pin, "/repository/name"), "--package=" + package,
         "--version=" + version, "--destination=" + spec.features.downloads.string()});
    steps.add(fmt::format("Download {} {}", package, version), std::move(download));
    const Path file = spec.features.downloads / fmt::format("{}-{}.yaml", package, version);
    steps.add(
        "Install " + package,
        kube::kubectl(draft.context, {"apply", fmt::format("--namespace={}", diagnostics_space),
                                      "--filename=" + file.string()}),
        plan::Effect::add);
  }
  // Last, so that the label also says that all of the above was done.
  steps.add(
      "Switch the diagnostics on for namespace default",
      kube::kubectl(draft.context, {"label", "namespace", kube::default_namespace, "--overwrite",
                                    fmt::format("{}=true", diagnostics_label)}),
      plan::Effect::change);
  return steps.last;
}

Json workloads_namespace() { return kube::object("v1", "Namespace", kube::default_namespace); }

}  // namespace

bool gke_runs_diagnostics(const Spec& spec, std::string_view master_version) {
  return spec.features.diagnostics &&
         !is_older(master_version, text_at(diagnostics_pin(), "/managed_from"));
}

std::vector<Json> diagnostics_objects(const Spec& spec) {
  if (!spec.features.diagnostics) return {};
  return {cert_webhook().identity(), workloads_namespace(),
          kube::object("v1", "Namespace", diagnostics_space)};
}

plan::Step get_project_policy(const std::string& project) {
  return {.title = "Read the IAM policy of project " + project,
          .action = gcloud::query({"projects", "get-iam-policy", project}, project)};
}

plan::StepIds add_diagnostics(Draft& draft, const Spec& spec, const Cloud& cloud,
                              const plan::StepIds& after) {
  if (!spec.features.diagnostics || !cloud.cluster) return {};
  plan::StepIds steps = add_grants(draft.plan, cloud);
  const bool is_installed = entry_at(draft.contents.find(workloads_namespace()), "/metadata/labels",
                                     diagnostics_label) == "true";
  if (!is_installed && !gke_runs_diagnostics(spec, cloud.cluster->master_version)) {
    append(steps, add_packages(draft, spec, after));
  }
  return steps;
}

}  // namespace xpk::cluster
