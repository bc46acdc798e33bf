#include "xpk/storage/mounting.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/buckets.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::storage {
namespace {

void add_if_permitted(Mounting& mounting, std::string title, plan::Run run, std::string warning) {
  // Another submission may be adding the same.
  run.tolerated = {plan::ErrorKind::denied, plan::ErrorKind::already_exists};
  const plan::StepId step = mounting.plan.add(
      {.title = std::move(title), .action = std::move(run), .effect = plan::Effect::add});
  if (!warning.empty()) mounting.if_denied[step] = std::move(warning);
}

void add_account(Mounting& mounting, const Needs& needs, const Stock& stock,
                 const access::Link& link) {
  const bool is_used = needs.uses_account || !mounting.mounts.empty();
  // As with upstream, pods of the default account may find their peers too.
  if (!is_used && !(link.gke && needs.space == kube::default_namespace && stock.account)) return;
  std::vector<Json> missing = account_objects(needs.space);
  if (stock.account) {
    std::erase_if(missing, [&](const Json& object) {
      return !kube::find_object(*stock.account, object).is_null();
    });
  } else {
    missing.resize(1);  // Who may not read roles may not write them, but may add an account.
  }
  if (missing.empty()) return;
  const bool lacks_account = is_used && missing.front().at("kind") == "ServiceAccount";
  add_if_permitted(
      mounting, fmt::format("Set up the service account {}", kube::service_account),
      kube::apply(link.context, std::move(missing)),
      lacks_account ? fmt::format("You may not set up the service account {}. The pods start only "
                                  "if namespace {} has it.",
                                  kube::service_account, needs.space)
                    : "");
}

void add_grants(Mounting& mounting, const Needs& needs, const Stock& stock,
                const std::string& project) {
  const bool has_number = !stock.project_number.empty();
  const std::string member =
      gcloud::PodIdentity{project, needs.space, kube::service_account}.principal(
          has_number ? stock.project_number : "<PROJECT_NUMBER>");
  for (const auto& [bucket, role] : missing_roles(mounting.mounts, stock)) {
    plan::Run grant = gcloud::grant_on_bucket(project, bucket, member, role);
    const auto warning = [&](std::string_view refused) {
      return fmt::format(
          "You may not {}. If the pods cannot mount gs://{}, ask its owner to run: {}", refused,
          bucket, shell_join(grant.argv));
    };
    if (!stock.roles.contains(bucket)) {
      mounting.plan.note(warning("read the bucket's policy"));
    } else if (!has_number) {
      mounting.plan.note(warning("read the project's number, which --project-number can give"));
    } else {
      mounting.has_grants = true;
      add_if_permitted(
          mounting, fmt::format("Grant {} on gs://{} to {}", role, bucket, kube::service_account),
          grant, warning("change the bucket's policy"));
    }
  }
}

}  // namespace

Mounting plan_mounting(const Needs& needs, const Stock& stock, const access::Link& link) {
  Problems problems;
  Mounting mounting{.mounts = choose_mounts(problems, needs, stock, link)};
  problems.raise(Fault::failure);
  for (const std::string& note : problems.notes()) mounting.plan.note(note);
  add_account(mounting, needs, stock, link);
  if (link.gke) add_grants(mounting, needs, stock, link.gke->project);
  for (const Mount& mount : mounting.mounts) {
    if (!link.abilities.has_real_nodes || mount.type != fuse.name ||
        (link.gke && !mount.bucket.empty()))
      continue;
    mounting.plan.note(fmt::format("xpk cannot check that {} may use the bucket of {}.",
                                   kube::service_account, mount.origin));
  }
  return mounting;
}

Strings prepare(plan::Executor& executor, const Mounting& mounting) {
  Strings notes = mounting.plan.notes();
  const std::vector<plan::Outcome> outcomes = executor.run(mounting.plan);
  for (const auto& [step, warning] : mounting.if_denied) {
    const plan::Outcome& outcome = outcomes[step];
    if (!outcome.answered() && outcome.failure.kind == plan::ErrorKind::denied)
      notes.push_back(warning);
  }
  return notes;
}

}  // namespace xpk::storage
