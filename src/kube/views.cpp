#include "xpk/kube/views.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::kube {
namespace {

Container container_of(const Json& status) {
  const Json& ended = at(status, "/state/terminated");
  const Json& stopped = ended.is_null() ? at(status, "/state/waiting") : ended;
  Container container{.name = text_at(status, "/name"),
                      .is_running = !at(status, "/state/running").is_null(),
                      .finished = text_at(ended, "/finishedAt"),
                      .reason = text_at(stopped, "/reason"),
                      .message = text_at(stopped, "/message")};
  if (!ended.is_null()) container.exit_code = number_at(ended, "/exitCode");
  container.has_log = container.is_running || !at(status, "/lastState/terminated").is_null() ||
                      (!ended.is_null() && container.reason != "ContainerStatusUnknown");
  return container;
}

/// Adds those of a Job or its template to a summary.
void count_vms(Workload& summary, const Json& job, std::int64_t replicas) {
  // The head of a Pathways workload has no priority, and its VM does not count.
  const std::string priority = text_at(job, "/spec/template/spec/priorityClassName");
  if (priority.empty()) return;
  summary.priority = priority;
  summary.hardware.add(at(job, "/spec/template"), replicas * number_at(job, "/spec/parallelism"));
  summary.vms_needed += replicas * number_at(job, "/spec/parallelism");
}

}  // namespace

Pod Pod::parse(const Json& object) {
  const auto index = [&](const char* key) {
    return parse_integer(label_of(object, key)).value_or(0);
  };
  Pod pod{.name = name_of(object),
          .space = space_of(object),
          .uid = uid_of(object),
          .created = creation_time_of(object),
          .owner_kind = text_at(object, "/metadata/ownerReferences/0/kind"),
          .owner_name = text_at(object, "/metadata/ownerReferences/0/name"),
          .jobset = label_of(object, label::jobset),
          .jobset_uid = label_of(object, label::jobset_uid),
          .job = label_of(object, label::replicated_job),
          .job_number = index(label::job_number),
          .slice = index(label::job_index),
          .worker = index(label::pod_index),
          .attempt = index(label::attempt),
          .phase = text_at(object, "/status/phase"),
          .node = text_at(object, "/spec/nodeName"),
          .is_being_deleted = kube::is_being_deleted(object),
          .disruption = text_at(object, "/status/message")};
  if (pod.node.empty())
    pod.why_unscheduled = text_at(find_condition(object, "PodScheduled"), "/message");
  if (condition_holds(object, "DisruptionTarget"))
    pod.disruption = text_at(find_condition(object, "DisruptionTarget"), "/message");
  for (const Json& container : at(object, "/spec/containers")) {
    for (const auto& limit : at(container, "/resources/limits").items())
      pod.resources.push_back(limit.key());
  }
  for (const char* path : {"/status/containerStatuses", "/status/initContainerStatuses"})
    std::ranges::transform(at(object, path), std::back_inserter(pod.containers), container_of);
  return pod;
}

Node Node::parse(const Json& object) {
  return {.name = name_of(object),
          .pool = label_of(object, label::node_pool),
          .machine_type = label_of(object, label::machine_type),
          .is_ready = condition_holds(object, "Ready"),
          .is_cordoned = flag_at(object, "/spec/unschedulable"),
          .has_tpus = !label_of(object, label::tpu_accelerator).empty(),
          .accelerator =
              label_of(object, label::tpu_accelerator) + label_of(object, label::gpu_accelerator),
          .tpu_chips = number_at(object, "/status/capacity/google.com~1tpu"),
          .topology = label_of(object, label::tpu_topology),
          .policy = label_of(object, label::placement_policy),
          .added_pool = label_of(object, label::pool),
          .awaits_upgrade = std::ranges::any_of(at(object, "/spec/taints"), [](const Json& taint) {
            return text_at(taint, "/key") == upgrade_taint;
          })};
}

JobSet JobSet::parse(const Json& object) {
  using enum WorkloadState;
  JobSet jobset{.object = object,
                .summary = {.name = name_of(object),
                            .owner_kind = is_job(object) ? "Job" : "JobSet",
                            .owner_uid = uid_of(object),
                            .space = space_of(object),
                            .created = creation_time_of(object),
                            .submitter = annotation_of(object, owner_annotation),
                            .team = annotation_of(object, team_annotation),
                            .member = Member::of(object),
                            .is_being_deleted = is_being_deleted(object),
                            .state = is_suspended(object) ? queued : running},
                .queue = label_of(object, label::queue),
                .failure_reason = text_at(find_condition(object, "Failed"), "/reason"),
                .restarts = number_at(object, "/status/restarts"),
                .max_restarts = number_at(object, "/spec/failurePolicy/maxRestarts")};
  Workload& summary = jobset.summary;
  if (jobset.queue == held_queue) summary.hold = Hold::of(object);
  for (const auto& [type, state] :
       {std::pair("Complete", succeeded), {"Completed", succeeded}, {"Failed", failed}}) {
    if (!condition_holds(object, type)) continue;
    summary.state = state;
    summary.hold.reset();
    summary.message = text_at(find_condition(object, type), "/message");
    summary.since = text_at(find_condition(object, type), "/lastTransitionTime");
  }
  for (const Json& job : at(object, "/spec/replicatedJobs")) {
    Strings containers;
    for (const char* list : {"/containers", "/initContainers"}) {
      for (const Json& container : at(at(job, "/template/spec/template/spec"), list))
        containers.push_back(text_at(container, "/name"));
    }
    jobset.jobs.push_back({text_at(job, "/name"), number_at(job, "/replicas"),
                           std::max<std::int64_t>(number_at(job, "/template/spec/parallelism"), 1),
                           std::move(containers)});
  }
  if (!at(object, "/metadata/annotations").contains(rehearsal_annotation)) return jobset;

  // No Kueue writes a record of a rehearsal, so the rest of its summary comes from here too.
  summary.state = rehearsed;
  summary.message = annotation_of(object, rehearsal_annotation);
  summary.since = summary.created;
  count_vms(summary, object, 1);
  for (const Json& job : at(object, "/spec/replicatedJobs"))
    count_vms(summary, at(job, "/template"), number_at(job, "/replicas"));
  const std::vector<std::string_view> words = split(summary.message, ' ');
  jobset.is_placed = words.size() > 3 && words[0] == "placed" && words[1] == words[3];
  return jobset;
}

bool JobSet::owns(const Pod& pod) const {
  return pod.jobset_uid.empty() ? pod.created >= summary.created : pod.jobset_uid == uid();
}

std::string rehearsal_verdict(std::int64_t placed, std::int64_t pods) {
  return fmt::format("placed {} of {} pods", placed, pods);
}

}  // namespace xpk::kube
