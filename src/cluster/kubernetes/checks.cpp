#include "xpk/cluster/kubernetes/checks.hpp"

#include "xpk/kube/objects.hpp"
#include "xpk/queueing/queues.hpp"
#include "xpk/queueing/quota.hpp"

namespace xpk::cluster {

Json checks_of(const Json& spec) {
  Json checks = Json::array();
  for (const Json& name : at(spec, "/admissionChecks")) checks.push_back({{"name", name}});
  for (const Json& rule : at(spec, "/admissionChecksStrategy/admissionChecks"))
    checks.push_back(rule);
  return checks;
}

void add_check(Json& checks, const PoolObjects& objects) {
  const std::string name = kube::name_of(objects.admission_check());
  if (name.empty() ||
      std::ranges::any_of(checks, [&](const Json& rule) { return at(rule, "/name") == name; }))
    return;
  checks.push_back({{"name", name}});
  if (objects.pool.is_added) checks.back()["onFlavors"] = Json::array({objects.pool.name});
}

void drop_check(Json& checks, const std::string& name) {
  std::erase_if(checks.get_ref<Json::array_t&>(),
                [&](const Json& rule) { return at(rule, "/name") == name; });
}

void set_checks(Json& spec, Json checks, const Json& live, const access::KueueApi& api,
                std::span<const access::Pool> added) {
  const std::vector<queueing::Quota> quotas = queueing::quotas_of({{"spec", spec}});
  const auto own = std::ranges::find_if(quotas, [](const queueing::Quota& quota) {
    return queueing::device_of_flavor(quota.flavor).has_value();
  });
  bool names_flavors = false;
  Json names;
  for (Json& rule : checks) {
    const bool is_own = rule["name"] == provisioning_check || rule["name"] == slice_check;
    if (is_own && own != quotas.end() && (!added.empty() || rule.contains("onFlavors")))
      rule["onFlavors"] = Json::array({own->flavor});
    names_flavors = names_flavors || rule.contains("onFlavors");
    names.push_back(rule["name"]);
  }
  for (const char* key : {"admissionChecks", "admissionChecksStrategy"}) {
    if (live.contains(key)) spec[key] = nullptr;
  }
  if (checks.empty()) return;
  if (api.version.ends_with("v1beta1") && !names_flavors) {
    spec["admissionChecks"] = std::move(names);
  } else {
    spec["admissionChecksStrategy"]["admissionChecks"] = std::move(checks);
  }
}

}  // namespace xpk::cluster
