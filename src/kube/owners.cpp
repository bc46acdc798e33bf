#include "xpk/kube/owners.hpp"

#include "xpk/kube/marks.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::kube {

plan::Step Account::ask(const Context& context) {
  plan::Run run = kubectl(
      context,
      {"create", "--raw=/apis/authentication.k8s.io/v1/selfsubjectreviews", "--filename=-"});
  run.input = R"({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"})";
  run.tolerated = {plan::ErrorKind::not_found, plan::ErrorKind::denied};
  return {.title = "Ask the cluster who you are", .action = std::move(run)};
}

Account Account::parse(const plan::Outcome& reply) {
  const Json user = at(reply_of(reply), "/status/userInfo");
  const std::string name = text_at(user, "/username");
  const Json& groups = at(user, "/groups");
  return {.name = name,
          .is_shared = name.empty() || has(groups, "system:masters") ||
                       has(groups, "kubeadm:cluster-admins")};
}

std::string Account::person(const std::string& local_user) const {
  if (!is_shared) return name;
  return parse_integer(local_user) ? "uid:" + local_user : local_user;
}

void mark_owner(Json& job, const std::string& owner, const std::string& team) {
  annotate_with_pods(job, owner_annotation, owner);
  if (!team.empty()) annotate_with_pods(job, team_annotation, team);
}

}  // namespace xpk::kube
