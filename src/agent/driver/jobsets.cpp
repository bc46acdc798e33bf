// JobSet's part of the built-in driver.

#include <fmt/format.h>

#include "xpk/agent/driver/jobs.hpp"
#include "xpk/agent/driver/round.hpp"
#include "xpk/base/text.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::agent {
namespace {

using Jobs = std::vector<const Json*>;

/// A failure takes its peers down with it, and theirs may be recorded a moment before its own. So a
/// failure that no rule names waits this long for one that a rule does.
constexpr std::chrono::milliseconds time_for_the_cause(400);

std::string replicated_job_of(const Json& job) {
  return kube::label_of(job, kube::label::replicated_job);
}

/// An empty list in a policy means all.
bool is_among(const Json& list, const std::string& word) { return list.empty() || has(list, word); }

/// One look at one JobSet.
class JobSetRound {
 public:
  JobSetRound(Round& round, const Json& jobset, const Jobs& jobs)
      : round_(round), stored_(jobset), jobset_(jobset) {
    const std::string attempt = std::to_string(number_at(jobset, "/status/restarts"));
    for (const Json* job : jobs) {
      const bool is_current = kube::label_of(*job, kube::label::attempt) == attempt;
      (is_current ? current_ : earlier_).push_back(job);
    }
  }

  void run() && {
    for (const Json* job : earlier_) remove(resource::jobs, *job);
    count_jobs();
    if (const std::string end = text_at(stored_, "/status/terminalState"); !end.empty()) {
      clean_up(time_of_condition(stored_, end));
    } else if (!apply_failure_policy() && !apply_success_policy()) {
      follow_suspension();
      if (earlier_.empty()) make_jobs();  // The new ones have the same names.
    }
    round_.write_status(resource::jobsets, stored_, std::move(jobset_));
  }

 private:
  void remove(Resource resource, const Json& object) {
    if (!kube::is_being_deleted(object)) round_.write(Write::Verb::remove, resource, object);
  }

  void count_jobs() {
    Json& status = jobset_["status"];
    status.emplace("restarts", 0);
    Json& all_counts = status["replicatedJobsStatus"] = Json::array();
    for (const Json& replicated : at(stored_, "/spec/replicatedJobs")) {
      std::map<std::string, int> counts = {
          {"active", 0}, {"failed", 0}, {"ready", 0}, {"succeeded", 0}, {"suspended", 0}};
      for (const Json* job : current_) {
        if (replicated_job_of(*job) != text_at(replicated, "/name")) continue;
        if (!failure_of(*job).is_null()) {
          ++counts["failed"];
        } else if (kube::condition_holds(*job, "Complete")) {
          ++counts["succeeded"];
        } else if (!kube::is_being_deleted(*job)) {
          const auto pods = [&](const char* path) { return number_at(*job, path); };
          if (pods("/status/active") > 0) ++counts["active"];
          if (pods("/status/ready") + pods("/status/succeeded") >= queueing::pods_at_once(*job))
            ++counts["ready"];
          if (kube::is_suspended(*job)) ++counts["suspended"];
        }
      }
      all_counts.push_back(counts);
      all_counts.back()["name"] = at(replicated, "/name");
    }
  }

  /// Jobs that have ended stay until the JobSet goes, so that their pods can tell what happened.
  void clean_up(WallTime ended) {
    for (const Json* job : current_) {
      if (failure_of(*job).is_null() && !kube::condition_holds(*job, "Complete"))
        remove(resource::jobs, *job);
    }
    const Json& ttl = at(stored_, "/spec/ttlSecondsAfterFinished");
    if (ttl.is_number_integer() &&
        round_.alarm.has_come(ended + std::chrono::seconds(ttl.get<int>()), round_.now)) {
      remove(resource::jobsets, stored_);
    }
  }

  void end(const char* state, std::string_view reason, std::string_view message) {
    round_.set_condition(jobset_, state, true, reason, message);
    jobset_["status"]["terminalState"] = state;
  }

  /// False if no Job has failed. It does not wait for a failed Job's other pods to stop, as the
  /// real controller does: JAX ignores SIGTERM, so that would take their whole grace period.
  bool apply_failure_policy() {
    Jobs failed = current_;
    std::erase_if(failed, [](const Json* job) { return failure_of(*job).is_null(); });
    if (failed.empty()) return false;
    const auto seen = [&](const Json* job) {
      return round_.cluster.failures_seen.at(kube::uid_of(*job));
    };
    std::ranges::stable_sort(failed, {}, seen);
    for (const Json& rule : at(stored_, "/spec/failurePolicy/rules")) {
      for (const Json* job : failed) {
        if (is_among(at(rule, "/onJobFailureReasons"), text_at(failure_of(*job), "/reason")) &&
            is_among(at(rule, "/targetReplicatedJobs"), replicated_job_of(*job))) {
          act_on_failure(text_at(rule, "/action"), *job);
          return true;
        }
      }
    }
    if (failed.size() == current_.size() ||
        round_.alarm.has_come(seen(failed.front()) + time_for_the_cause, round_.now))
      act_on_failure("RestartJobSet", *failed.front());
    return true;
  }

  void act_on_failure(const std::string& action, const Json& job) {
    const auto fail = [&](const char* reason, const char* cause) {
      end("Failed", reason, fmt::format("{} (first failed job: {})", cause, kube::name_of(job)));
    };
    const std::int64_t counted = number_at(stored_, "/status/restartsCountTowardsMax");
    const bool counts = action != "RestartJobSetAndIgnoreMaxRestarts";
    if (at(stored_, "/spec/failurePolicy").is_null()) {
      fail("FailedJobs", "jobset failed due to one or more job failures");
    } else if (action == "FailJobSet") {
      fail("FailJobSetFailurePolicyAction", "applying FailJobSet failure policy action");
    } else if (counts && counted >= number_at(stored_, "/spec/failurePolicy/maxRestarts")) {
      fail("ReachedMaxRestarts", "jobset failed due to reaching max number of restarts");
    } else {
      jobset_["status"]["restarts"] = number_at(stored_, "/status/restarts") + 1;
      if (counts) jobset_["status"]["restartsCountTowardsMax"] = counted + 1;
    }
  }

  /// The count of that name, and how many Jobs there are to be, over some replicated jobs.
  std::pair<std::int64_t, std::int64_t> tally(const Json& names, const char* count) const {
    std::pair<std::int64_t, std::int64_t> sums;
    std::size_t index = 0;
    for (const Json& replicated : at(stored_, "/spec/replicatedJobs")) {
      const Json& counts = at(jobset_, "/status/replicatedJobsStatus")[index++];
      if (!is_among(names, text_at(replicated, "/name"))) continue;
      sums.first += counts.value(count, 0);
      sums.second += replicated.value("replicas", 1);
    }
    return sums;
  }

  bool apply_success_policy() {
    const Json& policy = at(stored_, "/spec/successPolicy");
    const auto [succeeded, wanted] = tally(at(policy, "/targetReplicatedJobs"), "succeeded");
    if (succeeded == 0 || (succeeded < wanted && text_at(policy, "/operator") != "Any"))
      return false;
    end("Completed", "AllJobsCompleted", "jobset completed successfully");
    return true;
  }

  /// Kueue adds to it when it admits the JobSet, and by then the Job may have been made.
  void take_node_selector(Json& job) const {
    const Json::json_pointer path("/spec/template/spec/nodeSelector");
    for (const Json& replicated : at(stored_, "/spec/replicatedJobs")) {
      if (text_at(replicated, "/name") == replicated_job_of(job) &&
          at(replicated, "/template").contains(path))
        job[path] = replicated["template"][path];
    }
  }

  void follow_suspension() {
    if (kube::is_suspended(stored_)) {
      round_.set_condition(jobset_, "Suspended", true, "SuspendedJobs", "jobset is suspended");
    } else if (!at(stored_, "/spec/suspend").is_null()) {
      round_.set_condition(jobset_, "Suspended", false, "ResumeJobs", "jobset is resumed");
    }
    for (const Json* job : current_) {
      const bool is_held = must_wait(replicated_job_of(*job));
      if (kube::is_suspended(*job) == is_held || kube::condition_holds(*job, "Complete")) continue;
      if (is_held && !kube::is_suspended(stored_)) continue;  // Its turn has been.
      Json changed = *job;
      changed["spec"]["suspend"] = is_held;
      if (!is_held) take_node_selector(changed);
      round_.write(Write::Verb::update, resource::jobs, std::move(changed));
    }
  }

  /// Whether the Jobs of a replicated job are held back, by a suspension or by others that they
  /// follow.
  bool must_wait(const std::string& name) const {
    const auto has_reached = [&](const Json& other, const std::string& status) {
      const Json names = Json::array({at(other, "/name")});
      const auto [succeeded, wanted] = tally(names, "succeeded");
      return succeeded + (status == "Ready" ? tally(names, "ready").first : 0) >= wanted;
    };
    if (kube::is_suspended(stored_)) return true;
    const bool is_ordered = text_at(stored_, "/spec/startupPolicy/startupPolicyOrder") == "InOrder";
    for (const Json& replicated : at(stored_, "/spec/replicatedJobs")) {
      if (text_at(replicated, "/name") == name) {
        return !std::ranges::all_of(at(replicated, "/dependsOn"), [&](const Json& other) {
          return has_reached(other, text_at(other, "/status"));
        });
      }
      if (is_ordered && !has_reached(replicated, "Ready")) return true;
    }
    return false;
  }

  void make_jobs() {
    if (std::ssize(current_) >= tally(nullptr, "active").second) return;
    if (current_.empty() && number_at(stored_, "/status/restarts") == 0) make_service();
    for (Json& job : jobs_of(stored_)) {
      // One of that name may be left of an earlier JobSet. Its end will wake the driver.
      if (round_.cluster.jobs.contains(key_of(job))) continue;
      job["spec"]["suspend"] = must_wait(replicated_job_of(job));
      round_.write(Write::Verb::create, resource::jobs, std::move(job));
    }
  }

  void make_service() {
    Json service = kube::object("v1", "Service", subdomain_of(stored_), kube::space_of(stored_));
    service["metadata"]["ownerReferences"] = owned_by(stored_);
    service["spec"] = {{"clusterIP", "None"},
                       {"publishNotReadyAddresses", true},
                       {"selector", {{kube::label::jobset, kube::name_of(stored_)}}}};
    round_.write(Write::Verb::create, resource::services, std::move(service));
  }

  Round& round_;
  const Json& stored_;
  Json jobset_;  ///< With the status that it is to have.
  Jobs current_;
  Jobs earlier_;  ///< Of attempts that are over.
};

}  // namespace

void run_jobsets(Round& round) {
  std::map<std::string, Jobs> by_owner;
  for (const auto& [key, job] : round.cluster.jobs)
    by_owner[text_at(job, "/metadata/ownerReferences/0/uid")].push_back(&job);
  for (const auto& [key, jobset] : round.cluster.jobsets) {
    // No webhook has suspended one that is for a queue, so it waits for Kueue's part to do that.
    const bool is_unseen = at(jobset, "/metadata/labels").contains(kube::label::queue) &&
                           at(jobset, "/spec/suspend").is_null();
    if (is_unseen || kube::is_being_deleted(jobset)) continue;
    JobSetRound(round, jobset, by_owner[kube::uid_of(jobset)]).run();
  }
}

}  // namespace xpk::agent
