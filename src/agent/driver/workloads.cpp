// Kueue's records of JobSets and Jobs, in the built-in driver.

#include "xpk/kube/workloads.hpp"

#include "xpk/agent/driver/flavors.hpp"
#include "xpk/agent/driver/jobs.hpp"
#include "xpk/agent/driver/round.hpp"
#include "xpk/base/text.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::agent {
namespace {

std::string record_name_of(const Json& owner) {
  return kube::workload_name_for(kube::is_job(owner) ? "Job" : "JobSet", kube::name_of(owner),
                                 kube::uid_of(owner));
}

Json new_record(const Json& owner, const Snapshot& cluster) {
  Json record = kube::object(std::string(resource::workloads.api_version), "Workload",
                             record_name_of(owner), kube::space_of(owner));
  record["metadata"]["labels"][kube::label::job_uid] = kube::uid_of(owner);
  record["metadata"]["annotations"][arrival_annotation] = at(owner, "/metadata/resourceVersion");
  record["metadata"]["ownerReferences"] = owned_by(owner);
  Json& spec = record["spec"] = {{"active", true},
                                 {"priority", 0},
                                 {"podSets", queueing::pod_sets_of(owner)},
                                 {"queueName", kube::label_of(owner, kube::label::queue)}};
  for (const Json& pod_set : at(spec, "/podSets")) {
    const std::string name = text_at(pod_set, "/template/spec/priorityClassName");
    const Json& priority = find_in(cluster.priority_classes, key_of("", name));
    if (priority.is_null()) continue;
    spec["priority"] = at(priority, "/value");
    spec["priorityClassRef"] = {
        {"group", "scheduling.k8s.io"}, {"kind", "PriorityClass"}, {"name", name}};
    break;
  }
  if (const auto limit = parse_integer(kube::label_of(owner, kube::label::time_limit)))
    spec["maximumExecutionTimeSeconds"] = std::min<std::int64_t>(*limit, INT32_MAX);
  return record;
}

/// One look at a JobSet or Job and its Workload. It takes one step, as the first that applies.
class RecordRound {
 public:
  RecordRound(Round& round, const Json& owner, const Json& record)
      : round_(round), owner_(owner), stored_(record), record_(record) {}

  void run() && {
    const bool is_active = at(stored_, "/spec/active") != false;
    const bool has_quota = !at(stored_, "/status/admission").is_null();
    const bool is_evicted = kube::condition_holds(stored_, "Evicted");
    const bool is_set_aside = at(kube::find_condition(stored_, "Requeued"), "/status") == "False";
    if (finish()) {
      // That frees its quota.
    } else if (const std::string queue = kube::label_of(owner_, kube::label::queue);
               !has_quota && queue != text_at(stored_, "/spec/queueName")) {
      record_["spec"]["queueName"] = queue;
      round_.write(Write::Verb::update, resource::workloads, record_);
    } else if (const bool must_stop = !has_quota || is_evicted;
               at(owner_, "/spec/suspend") != must_stop) {
      set_suspension(must_stop);
    } else if (has_quota && is_evicted) {
      if (!has_pods()) release();
    } else if (!is_active) {
      if (!is_set_aside) evict(has_quota);
    } else if (is_set_aside) {
      reactivate();
    } else if (has_quota) {
      enforce_time_limit();
    }
    round_.write_status(resource::workloads, stored_, std::move(record_));
  }

 private:
  void keep_to_flavors(Json& pod, const Json& names) const {
    for (const Json& name : names)
      keep_to_flavor(pod, find_in(round_.cluster.flavors, key_of("", name)));
  }

  void set_suspension(bool is_suspended) {
    Json owner = owner_;
    owner["spec"]["suspend"] = is_suspended;
    for (int index = 0; const Json& pods : at(stored_, "/status/admission/podSetAssignments")) {
      Json& job =
          kube::is_job(owner) ? owner : owner["spec"]["replicatedJobs"][index++]["template"];
      if (!is_suspended) keep_to_flavors(job["spec"]["template"]["spec"], at(pods, "/flavors"));
    }
    round_.write(Write::Verb::update, kube::is_job(owner_) ? resource::jobs : resource::jobsets,
                 std::move(owner));
  }

  bool finish() {
    constexpr std::array ends = {"Completed", "Complete", "Failed"};
    const auto* const end = std::ranges::find_if(
        ends, [&](const char* type) { return kube::condition_holds(owner_, type); });
    if (end == ends.end()) return false;
    round_.set_condition(record_, "Finished", true, *end == ends.back() ? "Failed" : "Succeeded",
                         text_at(kube::find_condition(owner_, *end), "/message"));
    return true;
  }

  bool has_pods() const {
    return number_at(owner_, "/status/active") > 0 ||
           std::ranges::any_of(at(owner_, "/status/replicatedJobsStatus"),
                               [](const Json& counts) { return number_at(counts, "/active") > 0; });
  }

  std::chrono::seconds time_used() const {
    const auto running = round_.now - time_of_condition(stored_, "Admitted");
    return std::chrono::floor<std::chrono::seconds>(running) +
           std::chrono::seconds(number_at(stored_, "/status/accumulatedPastExecutionTimeSeconds"));
  }

  void enforce_time_limit() {
    const std::chrono::seconds limit(number_at(stored_, "/spec/maximumExecutionTimeSeconds"));
    if (limit.count() == 0) return;
    if (kube::condition_holds(stored_, "DeactivationTarget")) {
      record_["spec"]["active"] = false;
      round_.write(Write::Verb::update, resource::workloads, record_);
      return;
    }
    const WallTime end = std::chrono::floor<std::chrono::seconds>(round_.now) + limit - time_used();
    if (!round_.alarm.has_come(end, round_.now)) return;
    round_.set_condition(record_, "DeactivationTarget", true, "MaximumExecutionTimeExceeded",
                         "exceeding the maximum execution time");
  }

  void evict(bool has_quota) {
    const Json& target = kube::find_condition(stored_, "DeactivationTarget");
    const std::string cause = text_at(target, "/reason");
    std::string reason = "Deactivated";
    std::string message = "The workload is deactivated";
    if (!cause.empty()) {
      reason += "DueTo" + cause;
      message += " due to " + text_at(target, "/message");
    }
    round_.set_condition(record_, "Evicted", true, reason, message);
    round_.set_condition(record_, "Requeued", false, reason, message);
    if (!has_quota) return;
    Json& evictions = record_["status"]["schedulingStats"]["evictions"];
    for (Json& entry : evictions) {
      if (text_at(entry, "/underlyingCause") != cause) continue;
      entry["count"] = number_at(entry, "/count") + 1;
      return;
    }
    evictions.push_back({{"count", 1}, {"reason", "Deactivated"}, {"underlyingCause", cause}});
  }

  void release() {
    record_["status"].erase("admission");
    record_["status"]["accumulatedPastExecutionTimeSeconds"] = time_used().count();
    round_.set_condition(record_, "QuotaReserved", false, "Pending",
                         text_at(kube::find_condition(stored_, "Evicted"), "/message"));
    round_.set_condition(record_, "Admitted", false, "NoReservation",
                         "The workload has no reservation");
  }

  /// One that had used up its time gets all of it again.
  void reactivate() {
    Json& status = record_["status"];
    const auto is_target = [](const Json& condition) {
      return text_at(condition, "/type") == "DeactivationTarget";
    };
    if (std::erase_if(status["conditions"].get_ref<Json::array_t&>(), is_target) > 0)
      status.erase("accumulatedPastExecutionTimeSeconds");
    round_.set_condition(record_, "Requeued", true, "Reactivated", "The workload was reactivated");
  }

  Round& round_;
  const Json& owner_;
  const Json& stored_;
  Json record_;  ///< With the status that it is to have.
};

}  // namespace

void track_workloads(Round& round) {
  const Snapshot& cluster = round.cluster;
  for (const Objects* owners : {&cluster.jobsets, &cluster.jobs}) {
    for (const auto& [key, owner] : *owners) {
      const Json& labels = at(owner, "/metadata/labels");
      if (!labels.contains(kube::label::queue) || labels.contains(kube::label::jobset) ||
          kube::is_being_deleted(owner)) {
        continue;
      }
      const Json& record =
          find_in(cluster.workloads, key_of(kube::space_of(owner), record_name_of(owner)));
      if (record.is_null()) {
        round.write(Write::Verb::create, resource::workloads, new_record(owner, cluster));
      } else if (!kube::condition_holds(record, "Finished")) {
        RecordRound(round, owner, record).run();
      }
    }
  }
}

}  // namespace xpk::agent
