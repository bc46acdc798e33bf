#include "xpk/kube/workloads.hpp"

#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::kube {
namespace {

struct Verdict {
  WorkloadState state;
  std::string_view condition;  ///< The one that explains it.
};

/// Whether Kueue switched the workload off for a cause, such as its time limit.
bool was_deactivated_for_a_cause(const Json& object) {
  const std::string reason = text_at(find_condition(object, "Evicted"), "/reason");
  return condition_holds(object, "Evicted") && contains(reason, "DueTo");
}

Verdict judge(const Json& object) {
  using enum WorkloadState;
  if (condition_holds(object, "Finished")) {
    const std::string reason = text_at(find_condition(object, "Finished"), "/reason");
    return {reason == "Succeeded" ? succeeded : failed, "Finished"};
  }
  if (at(object, "/spec/active") == false) {
    if (condition_holds(object, "DeactivationTarget")) return {failed, "DeactivationTarget"};
    return {was_deactivated_for_a_cause(object) ? failed : suspended, "Evicted"};
  }
  if (condition_holds(object, "Evicted")) return {evicted, "Evicted"};
  if (condition_holds(object, "Admitted")) return {running, "Admitted"};
  return {queued, "QuotaReserved"};
}

/// What a workload that has its quota still waits for.
std::string pending_checks(const Json& object) {
  Strings checks;
  for (const Json& check : at(object, "/status/admissionChecks")) {
    if (text_at(check, "/state") == "Ready") continue;
    const std::string message = text_at(check, "/message");
    checks.push_back(fmt::format("admission check {} is {}{}{}", text_at(check, "/name"),
                                 text_at(check, "/state"), message.empty() ? "" : ": ", message));
  }
  const bool are_all_ready = checks.empty() && !at(object, "/status/admissionChecks").empty();
  return are_all_ready ? "its checks have passed, and Kueue has not placed it yet"
                       : join(checks, "; ");
}

bool uses_accelerators(const Json& pod) {
  for (const char* key : {label::tpu_accelerator, label::gpu_accelerator}) {
    if (at(pod, "/nodeSelector").contains(key)) return true;
  }
  return std::ranges::any_of(at(pod, "/containers"), [](const Json& container) {
    return std::ranges::any_of(at(container, "/resources"), [](const Json& amounts) {
      return amounts.contains("google.com/tpu") || amounts.contains("nvidia.com/gpu");
    });
  });
}

/// The pod sets whose pods count as VMs: those on accelerators or, in a CPU job, all.
Strings counted_pod_sets(const Json& object) {
  Strings accelerated;
  Strings all;
  for (const Json& pod_set : at(object, "/spec/podSets")) {
    all.push_back(text_at(pod_set, "/name"));
    if (uses_accelerators(at(pod_set, "/template/spec"))) accelerated.push_back(all.back());
  }
  return accelerated.empty() ? all : accelerated;
}

std::optional<std::int64_t> count_pods(const Json& entries, const Strings& pod_sets) {
  if (entries.empty()) return std::nullopt;
  std::int64_t count = 0;
  for (const Json& entry : entries) {
    if (has(pod_sets, text_at(entry, "/name"))) count += number_at(entry, "/count");
  }
  return count;
}

constexpr std::string_view unnamed_preemptor = "Preempted to accommodate a workload";

std::string preemptor_of(const Json& object) {
  constexpr std::string_view key = "JobUID: ";
  const std::string message = text_at(find_condition(object, "Evicted"), "/message");
  const std::size_t start = message.find(key);
  return start == std::string::npos
             ? ""
             : std::string(split(message.substr(start + key.size()), ')').front());
}

}  // namespace

std::string with_preemptor(const std::string& message, const std::string& name) {
  const std::size_t start = message.find(unnamed_preemptor);
  if (start == std::string::npos) return message;
  std::string rest = message.substr(start + unnamed_preemptor.size());
  if (rest.starts_with(" (UID")) rest.erase(0, rest.find(')') + 1);
  return message.substr(0, start) +
         (name.empty() ? std::string(unnamed_preemptor)
                       : "Preempted to accommodate workload " + name) +
         rest.substr(0, rest.find("; preemptor path"));
}

std::string_view name_of(WorkloadState state) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"queued", "running", "succeeded", "failed", "evicted", "suspended", "rehearsed"});
  return names.at(static_cast<std::size_t>(state));
}

void Hardware::add(const Json& pod_template, std::int64_t count) {
  const Json& pod = at(pod_template, "/spec");
  const bool is_accelerated = uses_accelerators(pod);
  if (!is_accelerated && !resource.empty() && resource != "cpu") return;
  if (is_accelerated && resource == "cpu") chips = 0;
  for (const Json& container : at(pod, "/containers")) {
    for (const char* name : {"google.com/tpu", "nvidia.com/gpu", "cpu"}) {
      const Json& limits = at(container, "/resources/limits");
      const Json& amounts = limits.contains(name) ? limits : at(container, "/resources/requests");
      if (!amounts.contains(name) || (is_accelerated && name == std::string_view("cpu"))) continue;
      resource = name;
      chips += std::llround(parse_quantity(quantity_text(amounts[name])).value_or(0) *
                            static_cast<double>(count));
    }
  }
  accelerator = entry_at(pod, "/nodeSelector", label::tpu_accelerator) +
                entry_at(pod, "/nodeSelector", label::gpu_accelerator);
  topology = annotation_of(pod_template, slice_topology_annotation);
  if (topology.empty()) topology = entry_at(pod, "/nodeSelector", label::tpu_topology);
}

Workload Workload::parse(const Json& object) {
  const Verdict verdict = judge(object);
  const Json& condition = find_condition(object, verdict.condition);
  const Strings pod_sets = counted_pod_sets(object);
  Workload workload{
      .name = name_of(object),
      .object_name = name_of(object),
      .api_version = text_at(object, "/apiVersion"),
      .space = space_of(object),
      .created = creation_time_of(object),
      // v1beta2 has the first, and v1beta1 the second.
      .priority = text_at(object, "/spec/priorityClassRef/name") +
                  text_at(object, "/spec/priorityClassName"),
      .rank = number_at(object, "/spec/priority"),
      .submitter = annotation_of(at(object, "/spec/podSets/0/template"), owner_annotation),
      .team = annotation_of(at(object, "/spec/podSets/0/template"), team_annotation),
      .member = Member::of(at(object, "/spec/podSets/0/template")),
      .is_active = at(object, "/spec/active") != false || verdict.condition == "Finished",
      .is_being_deleted = kube::is_being_deleted(object),
      .state = verdict.state,
      .message = with_preemptor(text_at(condition, "/message"), ""),
      .since = text_at(condition, "/lastTransitionTime"),
      .preemptor_uid = preemptor_of(object),
      .vms_needed = count_pods(at(object, "/spec/podSets"), pod_sets).value_or(0),
      .vms_running = count_pods(at(object, "/status/admission/podSetAssignments"), pod_sets),
      .vms_done = count_pods(at(object, "/status/reclaimablePods"), pod_sets),
  };
  for (const Json& pod_set : at(object, "/spec/podSets"))
    workload.hardware.add(at(pod_set, "/template"), number_at(pod_set, "/count"));
  // Quota can be reserved long before there are nodes. And Kueue stops counting at the end.
  if (!condition_holds(object, "Admitted") && !has_ended(workload.state))
    workload.vms_running.reset();
  if (workload.state == WorkloadState::succeeded) workload.vms_done = workload.vms_needed;
  if (const std::string checks = pending_checks(object); workload.state == WorkloadState::queued &&
                                                         condition_holds(object, "QuotaReserved") &&
                                                         !checks.empty()) {
    workload.message = checks;
  }
  if (text_at(object, "/spec/queueName") == held_queue && !has_ended(workload.state))
    workload.hold = Hold::of(at(object, "/spec/podSets/0/template"));
  if (workload.hold && workload.is_active)
    std::tie(workload.state, workload.message) =
        std::pair(WorkloadState::queued, workload.hold->text());
  for (const Json& owner : at(object, "/metadata/ownerReferences")) {
    if (!flag_at(owner, "/controller")) continue;
    workload.name = text_at(owner, "/name");
    workload.owner_kind = text_at(owner, "/kind");
    workload.owner_uid = text_at(owner, "/uid");
  }
  return workload;
}

std::string workload_name_for(std::string_view kind, const std::string& name,
                              const std::string& uid) {
  const std::string_view group = kind == "Job" ? "batch" : split(jobset_api, '/').front();
  const std::string owner = fmt::format("{}\n{}\n{}\n{}", kind, group, name, uid);
  return fmt::format("{}-{}-{}", lower(kind), name, sha1_of(owner).substr(0, 5));
}

plan::Run remove_workloads(const Context& context, const std::string& space, const Strings& names) {
  plan::Run run = remove(context, kueue_workloads, space, names);
  run.tolerated = {plan::ErrorKind::denied, plan::ErrorKind::unknown_kind};
  return run;
}

bool is_job(const Json& object) { return at(object, "/spec").contains("template"); }

std::string jobs_path(const std::string& space) {
  return fmt::format("/apis/batch/v1/{}jobs", scope_of(space));
}

Collection batch_job_collection(const std::string& space) {
  return {.what = "the batch jobs",
          .path = jobs_path(space),
          .query = fmt::format("labelSelector={}", label::profile)};
}

Collection workload_collection(std::string_view version, const std::string& space) {
  return {.what = "the workloads",
          .path = fmt::format("/apis/{}/{}/{}workloads", kueue_group, version, scope_of(space))};
}

plan::Step first_page_of_workloads(const Context& context, const std::string& space) {
  return get_page(context, workload_collection(kueue_versions.front(), space));
}

std::vector<Workload> in_listing_order(std::vector<Workload> workloads) {
  std::map<std::string, std::string> names;
  for (const Workload& workload : workloads) names[workload.owner_uid] = workload.name;
  for (Workload& workload : workloads) {
    if (!workload.preemptor_uid.empty())
      workload.message = with_preemptor(workload.message, names[workload.preemptor_uid]);
  }
  std::erase_if(workloads, [](const Workload& workload) { return workload.is_being_deleted; });
  std::ranges::sort(workloads, {}, [](const Workload& item) {
    return std::tuple<std::string_view, std::string_view, std::int64_t>(
        item.created, item.member ? item.member->sweep : item.name,
        item.member ? item.member->index : 0);
  });
  return workloads;
}

std::optional<std::vector<Workload>> list_workloads(plan::Executor& executor,
                                                    const Context& context,
                                                    const std::string& space) {
  // Asking which version is served would cost every cluster the call that this costs old ones.
  for (const std::string_view version : kueue_versions) {
    auto workloads = list(executor, context, workload_collection(version, space), Workload::parse);
    if (!workloads) continue;
    return in_listing_order(std::move(*workloads));
  }
  return std::nullopt;
}

}  // namespace xpk::kube
