#include "xpk/queueing/quota.hpp"

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/hardware/catalog.hpp"

namespace xpk::queueing {
namespace {

Json& entry_named(Json& list, const std::string& name) {
  const auto found = std::ranges::find_if(
      list, [&](const Json& entry) { return text_at(entry, "/name") == name; });
  return found != list.end() ? *found : list.emplace_back(Json{{"name", name}});
}

bool group_covers(const Json& group, const std::string& resource) {
  return has(at(group, "/coveredResources"), resource);
}

/// Renames xpk's flavor if it is for that resource, and else takes it out.
void carry_over(Json& groups, const std::string& name, const std::string& resource) {
  for (Json& group : groups) {
    Json& flavors = group["flavors"];
    const auto device_of = [](const Json& flavor) {
      return device_of_flavor(text_at(flavor, "/name"));
    };
    const auto own = std::ranges::find_if(
        flavors, [&](const Json& flavor) { return device_of(flavor).has_value(); });
    if (own == flavors.end()) continue;
    if (device_of(*own).value().resource() == resource) {
      (*own)["name"] = name;
    } else {
      flavors.erase(own);
    }
    break;
  }
  std::erase_if(groups.get_ref<Json::array_t&>(),
                [](const Json& group) { return at(group, "/flavors").empty(); });
}

}  // namespace

std::optional<hardware::Device> device_of_flavor(const std::string& name) {
  const std::size_t times = name.find('x');
  if (times == std::string::npos || !parse_integer(name.substr(0, times))) return std::nullopt;
  return hardware::find_device(name.substr(times + 1));
}

Json resource_group(const std::string& flavor, const Quotas& quotas) {
  Json group;
  group["flavors"][0]["name"] = flavor;
  for (const auto& [resource, quota] : quotas) {
    group["coveredResources"].push_back(resource);
    group["flavors"][0]["resources"].push_back({{"name", resource}, {"nominalQuota", quota}});
  }
  return group;
}

Json with_quotas(Json groups, const std::string& flavor, const Quotas& quotas) {
  if (groups.is_null()) groups = Json::array();
  const std::string& hardware = quotas.front().first;
  if (!contains(groups.dump(), Json(flavor).dump())) carry_over(groups, flavor, hardware);
  auto own = std::ranges::find_if(groups,
                                  [&](const Json& group) { return group_covers(group, hardware); });
  if (own == groups.end()) own = groups.insert(groups.begin(), resource_group(flavor, quotas));
  for (const auto& [resource, quota] : quotas) {
    for (const Json& group : groups) {
      if (&group == &*own || !group_covers(group, resource)) continue;
      throw Error(Fault::failure,
                  fmt::format("the queue's {} belongs to the flavor {}", resource,
                              text_at(group, "/flavors/0/name")),
                  "Kueue lets a queue list a resource only once. Leave out --cpu-limit and "
                  "--memory-limit, or change the ClusterQueue with kubectl.");
    }
    if (!group_covers(*own, resource)) (*own)["coveredResources"].push_back(resource);
  }
  entry_named((*own)["flavors"], flavor);
  // Each flavor of a group must list all its resources, in their order.
  for (Json& each : (*own)["flavors"]) {
    for (const Json& resource : at(*own, "/coveredResources"))
      entry_named(each["resources"], resource).emplace("nominalQuota", 0);
  }
  for (const auto& [resource, quota] : quotas)
    entry_named(entry_named((*own)["flavors"], flavor)["resources"], resource)["nominalQuota"] =
        quota;
  return groups;
}

}  // namespace xpk::queueing
