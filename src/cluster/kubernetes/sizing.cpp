#include "xpk/cluster/kubernetes/sizing.hpp"

#include <cmath>

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"

namespace xpk::cluster {
namespace {

constexpr double gibibyte_in_mib = 1024;
constexpr auto both_amounts = std::to_array({&Amounts::cpus, &Amounts::memory_mib});

Json json_of(const Amounts& amounts) {
  Json resources = Json::object();
  if (amounts.cpus > 0) resources["cpu"] = fmt::format("{}m", std::llround(amounts.cpus * 1000));
  if (amounts.memory_mib > 0)
    resources["memory"] = fmt::format("{}Mi", std::ceil(amounts.memory_mib));
  return resources;
}

}  // namespace

Amounts Amounts::parse(const Json& resources) {
  return {.cpus = parse_quantity(text_at(resources, "/cpu")).value_or(0),
          .memory_mib = parse_quantity(text_at(resources, "/memory")).value_or(0) / mebibyte};
}

Size Size::of(const Json& deployment) {
  Size size{.requests = {}, .limits = {}, .replicas = number_at(deployment, "/spec/replicas")};
  for (const Json& container : at(deployment, "/spec/template/spec/containers")) {
    if (text_at(container, "/name") != "manager") continue;
    size.requests = Amounts::parse(at(container, "/resources/requests"));
    size.limits = Amounts::parse(at(container, "/resources/limits"));
  }
  return size;
}

Json Size::patch() const {
  Json spec = {{"replicas", replicas}};
  spec["template"]["spec"]["containers"][0] = {
      {"name", "manager"},
      {"resources", {{"requests", json_of(requests)}, {"limits", json_of(limits)}}}};
  return {{"spec", std::move(spec)}};
}

Size jobset_size(const Spec& spec, std::int64_t nodes) {
  if (spec.is_super_slicing()) {
    const Amounts large = {.cpus = 4, .memory_mib = 16 * gibibyte_in_mib};
    return {.requests = large, .limits = large};
  }
  const std::int64_t memory = std::max<std::int64_t>(4096, (nodes * 6 + 4) / 5);
  return {
      .requests = {.cpus = 1, .memory_mib = spec.features.checkpointing ? gibibyte_in_mib : 128},
      .limits = {.memory_mib = static_cast<double>(memory)}};
}

Size kueue_size(const Spec& spec, std::int64_t nodes) {
  if (spec.is_super_slicing()) {
    const Amounts large = {.cpus = 16, .memory_mib = 64 * gibibyte_in_mib};
    return {.requests = large, .limits = large, .replicas = 3};
  }
  const std::int64_t cpus = std::max<std::int64_t>(2, (nodes + 249) / 250);
  const std::int64_t memory = std::max<std::int64_t>(4096, nodes * 32);
  const Amounts amounts = {.cpus = static_cast<double>(cpus),
                           .memory_mib = static_cast<double>(memory)};
  return {.requests = amounts, .limits = amounts};
}

bool fit_into(Size& size, const Amounts& room) {
  constexpr double share = 0.75;  // The rest is for what runs on every node.
  bool was_too_large = false;
  for (const auto amount : both_amounts) {
    const double most = std::floor(room.*amount * share * 10) / 10;
    if (most <= 0 || size.requests.*amount <= most) continue;
    size.requests.*amount = most;
    was_too_large = true;
  }
  return was_too_large;
}

Size at_least(const Size& wanted, const Size& live, bool keeps_unlimited) {
  Size size{.requests = {}, .limits = {}, .replicas = std::max(wanted.replicas, live.replicas)};
  for (const auto amount : both_amounts) {
    size.requests.*amount = std::max(wanted.requests.*amount, live.requests.*amount);
    if (live.limits.*amount > 0 || (wanted.limits.*amount > 0 && !keeps_unlimited)) {
      size.limits.*amount =
          std::max({wanted.limits.*amount, live.limits.*amount, size.requests.*amount});
    }
  }
  return size;
}

}  // namespace xpk::cluster
