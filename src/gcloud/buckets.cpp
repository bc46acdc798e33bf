#include "xpk/gcloud/buckets.hpp"

#include <fmt/format.h>

namespace xpk::gcloud {

bool is_bucket_name(std::string_view name) {
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
  return name.size() >= 3 && name.size() <= 222 && is_plain(name.front()) &&
         is_plain(name.back()) && std::ranges::all_of(name, [&](char c) {
           return is_plain(c) || has(std::string_view("-_."), c);
         });
}

plan::Step get_project_number(const std::string& project) {
  return {.title = "Read the number of project " + project,
          .action = query({"projects", "describe", project}, project)};
}

std::string project_number_of(const plan::Outcome& reply) {
  const std::int64_t number = number_at(reply_of(reply), "/projectNumber");
  if (number == 0) throw Error(Fault::failure, "gcloud did not give the project's number");
  return std::to_string(number);
}

std::string workload_pool(const std::string& project) { return project + ".svc.id.goog"; }

std::string PodIdentity::principal(const std::string& project_number) const {
  return fmt::format(
      "principal://iam.googleapis.com/projects/{}/locations/global/workloadIdentityPools/{}/"
      "subject/ns/{}/sa/{}",
      project_number, workload_pool(project), space, account);
}

Strings PodIdentity::roles_in(const Json& policy) const {
  // The pool names the project, so a member can be told without looking up the number.
  const std::string pattern = principal("#");
  const std::vector<std::string_view> ends = split(pattern, '#');
  const std::string older_form =
      fmt::format("serviceAccount:{}[{}/{}]", workload_pool(project), space, account);
  const auto is_this = [&](const Json& item) {
    const std::string member = text_at(item, "");
    return member == older_form || (member.starts_with(ends[0]) && member.ends_with(ends[1]));
  };
  Strings roles;
  for (const Json& binding : at(policy, "/bindings")) {
    const Json& members = at(binding, "/members");
    if (!binding.contains("condition") && std::ranges::any_of(members, is_this))
      roles.push_back(text_at(binding, "/role"));
  }
  return roles;
}

plan::Step get_bucket_policy(const std::string& project, const std::string& bucket) {
  plan::Run run = query({"storage", "buckets", "get-iam-policy", "gs://" + bucket}, project);
  run.tolerated = {plan::ErrorKind::denied, plan::ErrorKind::not_found};
  return {.title = "Read who may use gs://" + bucket, .action = std::move(run)};
}

plan::Step get_bucket_access(const std::string& project, const std::string& bucket) {
  plan::Run run = query({"storage", "buckets", "describe", "gs://" + bucket}, project,
                        {"--format=json(name,uniform_bucket_level_access)"});
  run.tolerated = {plan::ErrorKind::denied, plan::ErrorKind::not_found};
  return {.title = "Read how gs://" + bucket + " controls access", .action = std::move(run)};
}

bool lacks_uniform_access(const plan::Outcome& reply) {
  return reply.answered() && at(reply_of(reply), "/uniform_bucket_level_access") == false;
}

std::string uniform_access_hint(const std::string& bucket) {
  return fmt::format(
      "Without it, Cloud Storage refuses a pod's identity. Its owner can run: gcloud storage "
      "buckets "
      "update gs://{} --uniform-bucket-level-access",
      bucket);
}

plan::Run grant_on_bucket(const std::string& project, const std::string& bucket,
                          const std::string& member, const std::string& role) {
  // Without --condition, gcloud asks for one if the policy has any.
  return query({"storage", "buckets", "add-iam-policy-binding", "gs://" + bucket}, project,
               {"--member=" + member, "--role=" + role, "--condition=None"});
}

}  // namespace xpk::gcloud
