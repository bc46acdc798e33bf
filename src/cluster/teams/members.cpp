#include "xpk/cluster/teams/members.hpp"

#include <fmt/format.h>

#include "xpk/access/records.hpp"
#include "xpk/base/data.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

constexpr auto rbac_group = "rbac.authorization.k8s.io";
constexpr auto rbac_api = "rbac.authorization.k8s.io/v1";

}  // namespace

std::vector<Json> team_roles(const std::string& cluster) {
  Json roles = data::json("manifests/team_roles.yaml");
  Strings records;
  for (const Json& record : access::Records::all_identities(cluster))
    records.push_back(kube::name_of(record));
  roles["reader"]["rules"].push_back({{"apiGroups", Json::array({""})},
                                      {"resources", Json::array({"configmaps"})},
                                      {"resourceNames", records},
                                      {"verbs", Json::array({"get"})}});
  return {roles["member"], roles["reader"]};
}

std::vector<Json> team_bindings(const std::string& team, const Strings& members) {
  Json subjects;
  for (const std::string& member : members) {
    subjects.push_back({{"apiGroup", rbac_group},
                        {"kind", member.starts_with("user:") ? "User" : "Group"},
                        {"name", member.substr(member.find(':') + 1)}});
  }
  const auto bind = [&](Json binding, const char* role) {
    binding["metadata"]["labels"][kube::label::team] = team;
    binding["roleRef"] = {{"apiGroup", rbac_group}, {"kind", "ClusterRole"}, {"name", role}};
    binding["subjects"] = subjects;
    return binding;
  };
  return {bind(kube::object(rbac_api, "RoleBinding", "xpk-members", team), "xpk-member"),
          bind(kube::object(rbac_api, "ClusterRoleBinding", "xpk-team-" + team), "xpk-reader")};
}

plan::Step get_team_bindings(const kube::Context& context) {
  plan::Run run =
      kube::kubectl(context, {"get", fmt::format("rolebindings.{}", rbac_group), "--all-namespaces",
                              fmt::format("--selector={}", kube::label::team), "--output=json"});
  return {.title = "Read the members of the teams", .action = std::move(run)};
}

Strings members_of(const std::string& team, std::span<const Json> objects) {
  Strings members;
  for (const Json& subject :
       at(kube::find_object(objects, team_bindings(team, {}).front()), "/subjects")) {
    const std::string kind = text_at(subject, "/kind");
    const std::string name = text_at(subject, "/name");
    members.push_back(kind == "ServiceAccount" ? fmt::format("user:system:serviceaccount:{}:{}",
                                                             text_at(subject, "/namespace"), name)
                                               : lower(kind) + ":" + name);
  }
  return members;
}

}  // namespace xpk::cluster
