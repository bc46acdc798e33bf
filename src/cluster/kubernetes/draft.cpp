#include "xpk/cluster/kubernetes/draft.hpp"

#include <fmt/format.h>

#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

constexpr auto last_applied = "kubectl.kubernetes.io/last-applied-configuration";

/// Whether `earlier` has a field that `wanted` does not speak of.
bool has_more_fields(const Json& earlier, const Json& wanted) {
  if (!earlier.is_object()) return false;
  return std::ranges::any_of(earlier.get_ref<const Json::object_t&>(), [&](const auto& field) {
    const auto& [key, value] = field;
    return wanted.contains(key) ? has_more_fields(value, wanted[key]) : !value.empty();
  });
}

/// `kubectl apply` removes what the last apply had and this one lacks, though that may have been
/// someone else's. Without its note of the last one, it only adds and changes.
plan::Step forget_last_apply(const kube::Context& context, const Json& live, plan::StepIds after) {
  const std::string version = text_at(live, "/apiVersion");
  const std::string group = has(version, '/') ? "." + version.substr(0, version.find('/')) : "";
  Strings arguments = {"annotate", lower(kube::kind_of(live)) + group, kube::name_of(live),
                       fmt::format("{}-", last_applied)};
  if (!kube::space_of(live).empty()) arguments.push_back("--namespace=" + kube::space_of(live));
  return {.title = fmt::format("Keep what others have applied to {} {}", kube::kind_of(live),
                               kube::name_of(live)),
          .action = kube::kubectl(context, arguments),
          .after = std::move(after)};
}

}  // namespace

plan::StepIds Draft::ensure(std::string title, const std::vector<Json>& objects,
                            plan::StepIds after, std::string loss) {
  std::vector<Json> differing;
  plan::Effect effect = plan::Effect::add;
  for (const Json& wanted : objects) {
    Json live = contents.find(wanted);
    if (kube::is_satisfied_by(wanted, live)) continue;
    differing.push_back(wanted);
    if (!live.is_null()) effect = plan::Effect::change;
    std::erase(contents.objects, live);
    if (const std::string applied = kube::annotation_of(live, last_applied); !applied.empty()) {
      if (has_more_fields(Json::parse(applied, nullptr, /*allow_exceptions=*/false), wanted))
        after = {plan.add(forget_last_apply(context, live, std::move(after)))};
      live["metadata"]["annotations"].erase(last_applied);
    }
    live.merge_patch(wanted);
    contents.objects.push_back(std::move(live));
  }
  if (differing.empty()) return after;
  return {plan.add({.title = std::move(title),
                    .action = kube::apply(context, std::move(differing)),
                    .effect = effect,
                    .after = std::move(after),
                    .loss = std::move(loss)})};
}

plan::StepIds Draft::supply(std::string title, std::vector<Json> objects, plan::StepIds after) {
  std::erase_if(objects, [&](const Json& object) { return !contents.find(object).is_null(); });
  return ensure(std::move(title), objects, std::move(after));
}

Json Draft::replacing(Json wanted, const std::string& path) const {
  for (const auto& [key, value] : at(contents.find(wanted), path).items()) {
    wanted[Json::json_pointer(path)].emplace(key, nullptr);
  }
  return wanted;
}

}  // namespace xpk::cluster
