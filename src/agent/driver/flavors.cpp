#include "xpk/agent/driver/flavors.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "xpk/base/text.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::agent {
namespace {

bool tolerates(const Json& toleration, const Json& taint) {
  const auto agrees = [&](const char* path, bool may_be_empty) {
    const std::string own = text_at(toleration, path);
    return (may_be_empty && own.empty()) || own == text_at(taint, path);
  };
  return agrees("/key", true) && agrees("/effect", true) &&
         (text_at(toleration, "/operator") == "Exists" || agrees("/value", false));
}

bool meets(const Json& requirement, const Json& labels) {
  const std::string key = text_at(requirement, "/key");
  const std::string operation = text_at(requirement, "/operator");
  if (operation == "Exists" || operation == "DoesNotExist")
    return labels.contains(key) == (operation == "Exists");
  const bool is_listed = labels.contains(key) && has(at(requirement, "/values"), labels[key]);
  return is_listed != (operation == "NotIn");
}

}  // namespace

std::string misfit_of(const Json& pod, const Json& flavor, std::span<const Json> group) {
  for (const Json& taint : at(flavor, "/spec/nodeTaints")) {
    const auto covers_it = [&](const Json& toleration) { return tolerates(toleration, taint); };
    if (std::ranges::none_of(at(pod, "/tolerations"), covers_it) &&
        std::ranges::none_of(at(flavor, "/spec/tolerations"), covers_it))
      return fmt::format("untolerated taint {} in flavor {}", text_at(taint, "/key"),
                         kube::name_of(flavor));
  }
  const auto is_met = [&](const Json& requirement) {
    const auto names_it = [&](const Json& any) {
      return at(any, "/spec/nodeLabels").contains(text_at(requirement, "/key"));
    };
    return std::ranges::none_of(group, names_it) ||
           meets(requirement, at(flavor, "/spec/nodeLabels"));
  };
  const Json& terms =
      at(pod,
         "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms");
  bool matches = terms.empty() || std::ranges::any_of(terms, [&](const Json& term) {
                   return std::ranges::all_of(at(term, "/matchExpressions"), is_met);
                 });
  for (const auto& [key, value] : at(pod, "/nodeSelector").items())
    matches =
        matches && is_met({{"key", key}, {"operator", "In"}, {"values", Json::array({value})}});
  return matches ? "" : fmt::format("flavor {} doesn't match node affinity", kube::name_of(flavor));
}

void keep_to_flavor(Json& pod, const Json& flavor) {
  for (const auto& [label, value] : at(flavor, "/spec/nodeLabels").items())
    pod["nodeSelector"].emplace(label, value);
  for (const Json& toleration : at(flavor, "/spec/tolerations")) {
    if (!has(at(pod, "/tolerations"), toleration)) pod["tolerations"].push_back(toleration);
  }
}

}  // namespace xpk::agent
