#include "xpk/queueing/demand.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::queueing {
namespace {

/// The containers that run side by side: all but the init containers that end.
std::vector<const Json*> lasting_containers(const Json& pod_set) {
  std::vector<const Json*> containers;
  for (const Json& container : at(pod_set, "/template/spec/initContainers")) {
    if (text_at(container, "/restartPolicy") == "Always") containers.push_back(&container);
  }
  for (const Json& container : at(pod_set, "/template/spec/containers"))
    containers.push_back(&container);
  return containers;
}

Amounts requests_of_container(const Json& container) {
  Amounts amounts;
  // A limit stands in for a missing request.
  for (const char* path : {"/resources/limits", "/resources/requests"}) {
    for (const auto& [resource, quantity] : at(container, path).items())
      amounts[resource] = amount_of(quantity);
  }
  return amounts;
}

}  // namespace

double amount_of(const Json& quantity) {
  return std::round(parse_quantity(kube::quantity_text(quantity)).value_or(0) * 1000);
}

std::string quantity_of(double amount) {
  constexpr auto units = std::to_array<std::pair<double, const char*>>(
      {{1000 * mebibyte * 1024, "Gi"}, {1000 * mebibyte, "Mi"}, {1000, ""}});
  if (amount == 0) return "0";
  for (const auto& [size, suffix] : units) {
    if (std::fmod(amount, size) == 0) return fmt::format("{:.0f}{}", amount / size, suffix);
  }
  return fmt::format("{:.0f}m", amount);
}

std::int64_t pods_at_once(const Json& job) {
  const std::int64_t parallelism =
      at(job, "/spec/parallelism").is_null() ? 1 : number_at(job, "/spec/parallelism");
  if (at(job, "/spec/completions").is_null()) return parallelism;
  return std::min(parallelism, number_at(job, "/spec/completions"));
}

Json pod_sets_of(const Json& owner) {
  const auto pod_set = [](const Json& name, std::int64_t jobs, const Json& job) {
    return Json{{"name", name},
                {"count", jobs * pods_at_once(job)},
                {"template", at(job, "/spec/template")}};
  };
  Json sets = Json::array();
  if (kube::is_job(owner)) sets.push_back(pod_set("main", 1, owner));
  for (const Json& replicated : at(owner, "/spec/replicatedJobs")) {
    sets.push_back(pod_set(at(replicated, "/name"), replicated.value("replicas", 1),
                           at(replicated, "/template")));
  }
  return sets;
}

Amounts requests_of(const Json& pod_set) {
  Amounts amounts;
  for (const Json* container : lasting_containers(pod_set)) {
    for (const auto& [resource, amount] : requests_of_container(*container))
      amounts[resource] += amount;
  }
  for (const Json& container : at(pod_set, "/template/spec/initContainers")) {
    for (const auto& [resource, amount] : requests_of_container(container))
      amounts[resource] = std::max(amounts[resource], amount);
  }
  std::erase_if(amounts, [](const auto& entry) { return entry.second == 0; });
  for (auto& [resource, amount] : amounts)
    amount *= static_cast<double>(number_at(pod_set, "/count"));
  return amounts;
}

std::int64_t containers_of(const Json& pod_sets) {
  std::int64_t count = 0;
  for (const Json& pod_set : pod_sets)
    count += number_at(pod_set, "/count") * std::ssize(lasting_containers(pod_set));
  return count;
}

std::vector<Charge> charges_of(const Json& record) {
  std::vector<Charge> charges;
  if (kube::condition_holds(record, "Finished")) return charges;
  for (const Json& pods : at(record, "/status/admission/podSetAssignments")) {
    for (const auto& [resource, quantity] : at(pods, "/resourceUsage").items())
      charges.push_back({entry_at(pods, "/flavors", resource), resource, amount_of(quantity)});
  }
  return charges;
}

}  // namespace xpk::queueing
