#include "xpk/queueing/quota.hpp"

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/queueing/queues.hpp"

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

}  // namespace

std::optional<hardware::Device> device_of_flavor(const std::string& name) {
  const std::size_t times = name.find('x');
  if (times == std::string::npos || !parse_integer(name.substr(0, times))) return std::nullopt;
  return hardware::find_device(name.substr(times + 1));
}

std::string flavor_of(const access::Pool& pool, std::span<const Quota> quotas) {
  if (pool.is_added) return pool.name;
  const auto found = std::ranges::find_if(quotas, [&](const Quota& quota) {
    const std::optional<hardware::Device> device = device_of_flavor(quota.flavor);
    return device && device->resource() == pool.device.resource();
  });
  return found == quotas.end() ? "" : found->flavor;
}

Json with_quotas(Json groups, const std::string& flavor, const Quotas& quotas) {
  if (groups.is_null()) groups = Json::array();
  const std::string& hardware = quotas.front().first;
  auto own = std::ranges::find_if(groups,
                                  [&](const Json& group) { return group_covers(group, hardware); });
  if (own == groups.end())
    own = groups.insert(device_of_flavor(flavor) ? groups.begin() : groups.end(), Json::object());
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

Json with_own_quotas(Json groups, const std::string& flavor, const Quotas& quotas) {
  const std::vector<Quota> live = quotas_of({{"spec", {{"resourceGroups", groups}}}});
  const auto old = std::ranges::find_if(
      live, [](const Quota& quota) { return device_of_flavor(quota.flavor).has_value(); });
  if (old == live.end() || std::ranges::count(live, flavor, &Quota::flavor) > 0)
    return with_quotas(std::move(groups), flavor, quotas);
  if (device_of_flavor(old->flavor).value().resource() != quotas.front().first)
    return with_quotas(without_flavor(std::move(groups), old->flavor), flavor, quotas);
  for (Json& group : groups) {
    for (Json& each : group["flavors"]) {
      if (each["name"] == old->flavor) each["name"] = flavor;
    }
  }
  return with_quotas(std::move(groups), flavor, quotas);
}

Json without_flavor(Json groups, const std::string& flavor) {
  Json rest = Json::array();
  for (Json& group : groups) {
    std::erase_if(group["flavors"].get_ref<Json::array_t&>(),
                  [&](const Json& each) { return text_at(each, "/name") == flavor; });
    if (!group["flavors"].empty()) rest.push_back(std::move(group));
  }
  return rest;
}

Json* find_quota(Json& groups, const std::string& flavor, const std::string& resource) {
  for (Json& group : groups) {
    for (Json& each : group["flavors"]) {
      if (text_at(each, "/name") != flavor) continue;
      for (Json& entry : each["resources"]) {
        if (text_at(entry, "/name") == resource) return &entry;
      }
    }
  }
  return nullptr;
}

}  // namespace xpk::queueing
