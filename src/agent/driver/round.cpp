#include "xpk/agent/driver/round.hpp"

#include "xpk/kube/objects.hpp"

namespace xpk::agent {

Objects* Snapshot::of(Resource resource) {
  const std::map<Resource, Objects*> kinds = {{resource::jobsets, &jobsets},
                                              {resource::jobs, &jobs},
                                              {resource::workloads, &workloads},
                                              {resource::local_queues, &local_queues},
                                              {resource::cluster_queues, &cluster_queues},
                                              {resource::flavors, &flavors},
                                              {resource::priority_classes, &priority_classes}};
  return kinds.contains(resource) ? kinds.at(resource) : nullptr;
}

void Snapshot::note_failures(WallTime now) {
  std::map<std::string, WallTime> seen;
  for (const auto& [key, job] : jobs) {
    if (failure_of(job).is_null()) continue;
    const std::string uid = kube::uid_of(job);
    seen[uid] = failures_seen.try_emplace(uid, now).first->second;
  }
  failures_seen = std::move(seen);
}

void Round::write_status(Resource resource, const Json& stored, Json changed) {
  if (at(changed, "/status") != at(stored, "/status"))
    write(Write::Verb::update_status, resource, std::move(changed));
}

void Round::set_condition(Json& object, std::string_view type, bool holds, std::string_view reason,
                          std::string_view message) const {
  Json& conditions = object["status"]["conditions"];
  const auto old = std::ranges::find_if(
      conditions, [&](const Json& other) { return text_at(other, "/type") == type; });
  Json& condition = old == conditions.end() ? conditions[conditions.size()] : *old;
  const char* const status = holds ? "True" : "False";
  if (text_at(condition, "/status") != status) condition["lastTransitionTime"] = format_time(now);
  condition.update({{"type", type}, {"status", status}, {"reason", reason}, {"message", message}});
  if (text_at(object, "/apiVersion").starts_with(kube::kueue_group))
    condition["observedGeneration"] = at(object, "/metadata/generation");
}

const Json& failure_of(const Json& job) {
  static const Json none;
  for (const char* type : {"FailureTarget", "Failed"}) {
    if (kube::condition_holds(job, type)) return kube::find_condition(job, type);
  }
  return none;
}

WallTime time_of_condition(const Json& object, std::string_view type) {
  return parse_time(text_at(kube::find_condition(object, type), "/lastTransitionTime"))
      .value_or(WallTime());
}

}  // namespace xpk::agent
