#include "xpk/cluster/draft.hpp"

#include "xpk/kube/objects.hpp"

namespace xpk::cluster {

plan::StepIds Draft::ensure(std::string title, const std::vector<Json>& objects,
                            plan::StepIds after) {
  std::vector<Json> differing;
  plan::Effect effect = plan::Effect::add;
  for (const Json& wanted : objects) {
    Json live = inside.find(wanted);
    if (kube::is_satisfied_by(wanted, live)) continue;
    differing.push_back(wanted);
    if (!live.is_null()) effect = plan::Effect::change;
    std::erase(inside.objects, live);
    live.merge_patch(wanted);
    inside.objects.push_back(std::move(live));
  }
  if (differing.empty()) return after;
  return {plan.add({.title = std::move(title),
                    .action = kube::apply(context, std::move(differing)),
                    .effect = effect,
                    .after = std::move(after)})};
}

plan::StepIds Draft::supply(std::string title, std::vector<Json> objects, plan::StepIds after) {
  std::erase_if(objects, [&](const Json& object) { return !inside.find(object).is_null(); });
  return ensure(std::move(title), objects, std::move(after));
}

Json Draft::replacing(Json wanted, const std::string& path) const {
  for (const auto& [key, value] : at(inside.find(wanted), path).items()) {
    wanted[Json::json_pointer(path)].emplace(key, nullptr);
  }
  return wanted;
}

}  // namespace xpk::cluster
