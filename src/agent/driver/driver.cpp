// The loop of the built-in driver: it keeps the snapshot, and carries out what the parts decide.

#include <fmt/format.h>

#include "xpk/agent/daemons.hpp"
#include "xpk/agent/driver/round.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::agent {
namespace {

Request request_for(const Write& write) {
  const auto& [verb, resource, object] = write;
  const std::string path = resource.path_of(object);
  if (verb == Write::Verb::create)
    return {.method = "POST", .path = resource.path(kube::space_of(object)), .body = object};
  if (verb == Write::Verb::remove) {
    const Json options = {{"propagationPolicy", "Foreground"},
                          {"preconditions", {{"uid", kube::uid_of(object)}}}};
    return {.method = "DELETE", .path = path, .body = options};
  }
  return {.method = "PUT",
          .path = verb == Write::Verb::update ? path : path + "/status",
          .body = object};
}

/// The event by which `workload describe` learns that a JobSet's Job is refused.
Write warning_of_refusal(const Json& job, const std::string& complaint, WallTime now) {
  Json jobset = at(job, "/metadata/ownerReferences/0");
  jobset["namespace"] = kube::space_of(job);
  Json event = kube::object("v1", "Event", text_at(jobset, "/uid"), kube::space_of(job));
  event.update({{"type", "Warning"},
                {"reason", "JobCreationFailed"},
                {"message", complaint},
                {"lastTimestamp", format_time(now)},
                {"involvedObject", jobset}});
  return {.verb = Write::Verb::create, .resource = resource::events, .object = std::move(event)};
}

class Driver {
 public:
  explicit Driver(const Endpoint& endpoint) : client_(endpoint) {
    for (const Resource kind :
         {resource::priority_classes, resource::flavors, resource::cluster_queues,
          resource::local_queues, resource::workloads, resource::jobs, resource::jobsets}) {
      caches_.try_emplace(kind, kind, *cluster_.of(kind));
    }
  }

  std::vector<int> work(Alarm& alarm) {
    std::vector<int> descriptors;
    for (auto& [kind, cache] : caches_) {
      cache.catch_up(client_);
      descriptors.push_back(cache.descriptor());
    }
    cluster_.note_failures(wall_time());
    was_refused_ = false;
    // After a change the first part goes again, so that a JobSet that can be admitted is admitted
    // before its Jobs are made.
    while (std::ranges::any_of(driver_parts, [&](auto part) { return carry_out(part, alarm); })) {
    }
    refusals_ = was_refused_ ? refusals_ + 1 : 0;
    if (was_refused_) alarm.set(wall_time() + back_off(refusals_ - 1));
    if (!std::exchange(is_ready_, true)) log_line(ready_line);
    return descriptors;
  }

 private:
  /// Whether the snapshot has changed by it.
  bool carry_out(void (*part)(Round&), Alarm& alarm) {
    Round round{.cluster = cluster_, .now = wall_time(), .alarm = alarm};
    part(round);
    bool has_changed = false;
    for (const Write& write : round.writes) has_changed = send(write) || has_changed;
    return has_changed;
  }

  bool send(const Write& write) {
    const Request request = request_for(write);
    Reply reply = client_.call(request);
    if (reply.is_outdated()) return false;
    if (!reply.succeeded()) {
      was_refused_ = true;
      log_line(fmt::format("{} {}: {}", request.method, request.path, reply.complaint()));
      if (write.verb == Write::Verb::create && write.resource == resource::jobs)
        send(warning_of_refusal(write.object, reply.complaint(), wall_time()));
      return false;
    }
    const auto cache = caches_.find(write.resource);
    const auto version = [](const Json& object) { return at(object, "/metadata/resourceVersion"); };
    if (cache == caches_.end() || text_at(reply.body, "/kind") == "Status" ||
        version(reply.body) == version(write.object)) {
      return false;
    }
    cache->second.take(std::move(reply.body));
    cluster_.note_failures(wall_time());
    return true;
  }

  Client client_;
  Snapshot cluster_;
  std::map<Resource, Cache> caches_;
  bool was_refused_ = false;  ///< Whether a write of this pass was.
  int refusals_ = 0;          ///< Passes in a row that had one.
  bool is_ready_ = false;
};

}  // namespace

void run_driver(const Endpoint& endpoint) {
  Driver driver(endpoint);
  serve([&](Alarm& alarm) { return driver.work(alarm); });
}

}  // namespace xpk::agent
