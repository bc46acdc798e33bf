#include "xpk/monitor/describe.hpp"

#include <ranges>
#include <set>

#include <fmt/format.h>

#include "xpk/access/records.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/monitor/scale_up.hpp"
#include "xpk/workload/pathways.hpp"

namespace xpk::monitor {
namespace {

using kube::WorkloadState;

constexpr Cause completed = {.code = "completed", .meaning = "Every pod exited with 0."};
constexpr Cause head_completed = {
    .code = "completed", .meaning = "Its head exited with 0, and the workers were then stopped."};
constexpr Cause failing = {.code = "failing",
                           .meaning =
                               "A pod has failed, and the others are being stopped. Then it "
                               "restarts if it may, or else ends.",
                           .advice = "The command under \"First failure\" prints that pod's log."};
constexpr Cause awaiting_victims = {
    .code = "preempting",
    .meaning = "It has its quota, and starts once the pods that it has preempted have stopped."};
constexpr Cause not_placed = {
    .code = "not_placed",
    .meaning =
        "It has its quota and its checks have passed, but Kueue finds no nodes for its pods.",
    .advice =
        "The warning says why. If it names the taint gke-queued, submit it again with this xpk."};
constexpr Cause quota_given_back = {
    .code = "quota_given_back",
    .meaning =
        "A slice had finished before the restart, and Kueue gave its quota to others. Now some "
        "pods fit on no node.",
    .advice =
        "`xpk workload suspend NAME` and then `xpk workload resume NAME` queue it again, whole."};
constexpr Cause stranded = {
    .code = "stranded",
    .meaning = "The cluster has shrunk since it was admitted, and is now too small for it.",
    .advice = "Grow the cluster again, or submit it with fewer slices."};
constexpr Cause pod_failed = {.code = "pod_failed",
                              .meaning = "A pod failed, in a way that calls for no restart.",
                              .advice = "`xpk workload logs NAME --failed` has its log."};
constexpr Cause out_of_restarts = {
    .code = "out_of_restarts",
    .meaning = "A pod failed, and the workload had no restarts left.",
    .advice = "`xpk workload logs NAME --failed` has its log. --max-restarts allows more."};
constexpr Cause deactivated = {
    .code = "deactivated",
    .meaning = "Kueue switched it off, for a time limit, a rejected check or too many evictions.",
    .advice = "`xpk workload resume NAME` queues it again."};
constexpr Cause out_of_time = {.code = "deactivated",
                               .meaning = "It has used up its time limit.",
                               .advice = "`xpk workload resume NAME` gives it that time again."};
constexpr Cause ended_for_time = {
    .code = out_of_time.code,
    .meaning = out_of_time.meaning,
    .advice = "`xpk workload rerun NAME` runs it again. --time-limit gives it longer."};
constexpr Cause dependency_failed = {
    .code = "dependency_failed",
    .meaning = "It never started, because a job that it waited for did not succeed.",
    .advice = "Run that job again, and then this one with `xpk workload rerun NAME`."};
constexpr Cause held = {.code = "held",
                        .meaning = "It holds no chips, and joins its queue once its gate lets it."};
constexpr Cause gate_stuck = {
    .code = "gate_stuck",
    .meaning = "It is held, and the pod that is to let it into its queue does not run.",
    .advice =
        "That pod takes a moment to start. If it never does, `xpk workload rerun NAME` makes a new "
        "one."};
constexpr Cause ended_by_kueue = {.code = "failed", .meaning = "Kueue has it down as failed."};
constexpr Cause suspended_by_hand = {.code = "suspended",
                                     .meaning = "Someone suspended it, so it gives up its quota.",
                                     .advice = "`xpk workload resume NAME` queues it again."};
constexpr Cause being_evicted = {
    .code = "evicted",
    .meaning = "It lost its quota. Once its pods have stopped, it queues again."};
constexpr Cause admission_checks = {
    .code = "admission_checks",
    .meaning = "It has its quota, and waits for a check, such as for nodes to be provided."};
constexpr Cause not_recorded = {
    .code = "not_recorded",
    .meaning = "Kueue has not taken it in yet.",
    .advice = "If that lasts, Kueue's controller is not running: see `xpk inspector`."};
constexpr Cause image_pull = {
    .code = "image_pull",
    .meaning = "It is stuck: the nodes cannot pull its image.",
    .advice =
        "Check the image's name, and that the nodes or --docker-image-pull-secret may read it."};
constexpr Cause container_error = {.code = "container_error",
                                   .meaning = "It is stuck: a container cannot start."};
constexpr Cause unschedulable = {
    .code = "unschedulable",
    .meaning = "It has its quota, but some pods fit on no node.",
    .advice =
        "Nodes may be starting, under repair, or held by pods that are still stopping. "
        "`xpk inspector` lists them."};
constexpr Cause creation_failed = {
    .code = "creation_failed",
    .meaning = "It is stuck: Kubernetes refuses to create its Jobs or pods.",
    .advice = "Mend what the warning names, and submit it again."};
constexpr Cause cluster_stopped = {
    .code = "cluster_stopped",
    .meaning = "The cluster is stopped, so the chips that it needs are released.",
    .advice = "`xpk cluster start` brings them back, and it then runs."};
constexpr Cause only_rehearsed = {
    .code = "rehearsed", .meaning = "It is on a local cluster that places pods and runs none."};
constexpr Cause starting = {.code = "starting", .meaning = "Its pods are starting."};
constexpr Cause pods_running = {.code = "running", .meaning = "Its pods are running."};

kube::Collection warning_collection(const Subject& subject) {
  return {.what = "the warnings",
          .path = fmt::format("/api/v1/namespaces/{}/events", subject.space),
          .query = "fieldSelector=type%3DWarning"};
}

bool waits_for_quota(const Status& status) {
  const kube::Workload workload = status.summary();
  return (workload.state == WorkloadState::queued || workload.state == WorkloadState::evicted) &&
         !workload.hold && !status.record.is_null() &&
         !kube::condition_holds(status.record, "QuotaReserved");
}

bool is_job_of(const kube::JobSet& jobset, std::string_view name) {
  return std::ranges::any_of(jobset.jobs, [&](const kube::JobSet::ReplicatedJob& job) {
    const std::string start = fmt::format("{}-{}-", jobset.name(), job.name);
    return name.starts_with(start) && parse_integer(name.substr(start.size()));
  });
}

std::vector<Warning> warnings_about(const Evidence& evidence) {
  const kube::JobSet& jobset = evidence.status.jobset;
  std::set<std::string> uids = {evidence.status.jobset.uid()};
  const Json& record = evidence.status.record;
  if (kube::condition_holds(record, "QuotaReserved") && !kube::condition_holds(record, "Admitted"))
    uids.insert(kube::uid_of(record));
  for (const Pod& pod : evidence.pods) {
    // The scheduler's word on a pod is in its status, and what held up one that runs is past.
    if (pod.phase == "Pending" && !pod.node.empty()) uids.insert(pod.uid);
  }
  std::map<std::string, Warning> by_reason;
  for (const Warning& warning : evidence.warnings) {
    const bool is_ours =
        uids.contains(warning.uid) || (warning.kind == "Job" && is_job_of(jobset, warning.name) &&
                                       warning.time >= jobset.summary.created);
    // JobSet turns a slice's other pods away until the first is placed.
    const bool is_routine = contains(warning.message, "expected, transient error") ||
                            contains(warning.message, "follower pod node selector");
    // "Pending" is from before it had its quota.
    if (!is_ours || is_routine || warning.reason == "Pending") continue;
    Warning& newest = by_reason[warning.reason];
    if (warning.time >= newest.time) newest = warning;
  }
  std::vector<Warning> warnings;
  warnings.reserve(by_reason.size());
  for (auto& [reason, warning] : by_reason) warnings.push_back(std::move(warning));
  std::ranges::stable_sort(warnings, {}, &Warning::time);
  return warnings;
}

std::vector<Blockage> blockages_of(std::span<const Pod> pods) {
  std::vector<Blockage> blockages;
  for (const Pod& pod : pods) {
    const std::optional<Obstacle> obstacle = obstacle_of(pod);
    if (!obstacle) continue;
    auto same = std::ranges::find(blockages, obstacle->reason,
                                  [](const Blockage& other) { return other.obstacle.reason; });
    if (same == blockages.end()) {
      same = blockages.insert(same, {.obstacle = *obstacle, .first_pod = pod.name});
    }
    ++same->pods;
  }
  std::ranges::stable_sort(blockages, {}, [](const Blockage& one) { return one.obstacle.kind; });
  return blockages;
}

/// A Pathways worker that fails is replaced, and pods that a suspension has stopped do not count.
bool is_failing(const Description& description) {
  if (!description.first_failure) return false;
  const Pod& pod = description.first_failure->pod;
  return pod.phase == "Failed" && !pod.is_being_deleted && pod.attempt == description.restarts &&
         pod.job != workload::worker_job;
}

Cause cause_of_no_room(const Description& description, const Evidence& evidence) {
  if (!description.victims.empty()) return awaiting_victims;
  if (exceeds_quota(evidence.status, evidence.queues)) return stranded;
  if (const std::optional<ScaleUp> scale_up = explain_scale_up(evidence)) return scale_up->cause;
  const auto finished = description.pods_by_phase.find("Succeeded");
  const std::int64_t done = finished == description.pods_by_phase.end() ? 0 : finished->second;
  return description.restarts > 0 && description.workload.vms_done > done ? quota_given_back
                                                                          : unschedulable;
}

Cause cause_while_admitted(const Description& description, const Evidence& evidence) {
  if (is_failing(description)) return failing;
  if (!description.blockages.empty()) {
    const Obstacle::Kind kind = description.blockages.front().obstacle.kind;
    if (kind == Obstacle::Kind::scheduling) return cause_of_no_room(description, evidence);
    return kind == Obstacle::Kind::image ? image_pull : container_error;
  }
  std::int64_t made = 0;
  for (const auto& [phase, count] : description.pods_by_phase) made += count;
  const bool lacks_pods = made < description.pods_wanted;
  if (lacks_pods && std::ranges::any_of(description.warnings, [](const Warning& warning) {
        return warning.reason == "JobCreationFailed" || warning.reason == "FailedCreate";
      })) {
    return creation_failed;
  }
  return lacks_pods || description.pods_by_phase.contains("Pending") ? starting : pods_running;
}

Cause cause_of_failure(const Description& description, const Status& status) {
  if (status.jobset.failure_reason == "DependencyFailed") return dependency_failed;
  if (contains(description.workload.message, "maximum execution time"))
    return has_ended(status.jobset.summary.state) ? ended_for_time : out_of_time;
  if (status.jobset.failure_reason == "Deactivated") return ended_by_kueue;
  if (status.jobset.summary.state == WorkloadState::failed)
    return status.jobset.failure_reason == "ReachedMaxRestarts" ? out_of_restarts : pod_failed;
  return kube::condition_holds(status.record, "Finished") ? ended_by_kueue : deactivated;
}

Cause cause_of(const Description& description, const Evidence& evidence) {
  const Status& status = evidence.status;
  if (description.queueing) return description.queueing->cause;
  switch (description.workload.state) {
    case WorkloadState::succeeded:
      return has(status.jobset.jobs | std::views::transform(&kube::JobSet::ReplicatedJob::name),
                 workload::head_job)
                 ? head_completed
                 : completed;
    case WorkloadState::failed:
      return cause_of_failure(description, status);
    case WorkloadState::suspended:
      return suspended_by_hand;
    case WorkloadState::evicted:
      return being_evicted;
    case WorkloadState::queued:
      if (status.record.is_null()) return not_recorded;
      if (description.workload.hold) {
        const auto runs = [](const Pod& pod) {
          return std::ranges::any_of(pod.containers, &Container::is_running);
        };
        return std::ranges::any_of(evidence.gates, runs) ? held : gate_stuck;
      }
      return std::ranges::count(description.warnings, "SecondPassFailed", &Warning::reason) > 0
                 ? not_placed
                 : admission_checks;
    case WorkloadState::rehearsed:
      return only_rehearsed;
    case WorkloadState::running:
      break;
  }
  return cause_while_admitted(description, evidence);
}

std::string advice_for(const Description& description, const access::Pool* pool) {
  constexpr std::string_view highest = "very-high";
  const kube::Workload& own = description.workload;
  std::string advice = replace_all(description.cause.advice, "NAME", own.name);
  if (pool != nullptr) advice = replace_all(advice, "TYPE", pool->device.name);
  if (description.cause.code != "quota_in_use") return advice;
  const std::vector<Rival>& holders = description.queueing->holders;
  const auto could_yield = [&](const Rival& holder) { return holder.workload.priority != highest; };
  if (own.priority == highest || (!holders.empty() && std::ranges::none_of(holders, could_yield)))
    return "Wait, or have a workload that holds the quota suspended. No higher priority would "
           "help.";
  return advice;
}

std::string log_command_for(const PodFailure& failure, const kube::Workload& own) {
  const Pod& pod = failure.pod;
  std::string command = "xpk workload logs " + own.name;
  // Without an index, `logs` takes the head of a Pathways workload.
  if (pod.job != workload::head_job)
    command += fmt::format(" --slice {} --worker {}", pod.slice, pod.worker);
  if (failure.container && failure.container->name != pod.containers.front().name)
    command += " --container " + failure.container->name;
  return command;
}

void count_evictions(const Status& status, Description& description) {
  const Json& record = status.record;
  for (const Json& entry : at(record, "/status/schedulingStats/evictions")) {
    description.evictions[text_at(entry, "/reason")] += number_at(entry, "/count");
  }
  const Json& last = kube::find_condition(record, "Evicted");
  description.last_eviction = kube::with_preemptor(text_at(last, "/message"), status.preemptor);
  description.preemptor = status.preemptor;
  constexpr std::string_view past = "Previously: ";
  if (description.last_eviction.starts_with(past)) description.last_eviction.erase(0, past.size());
}

/// The jobs that this one has preempted, and that still have pods.
Strings read_victims(plan::Executor& executor, const Subject& subject, const Evidence& evidence) {
  Strings names;
  for (const Rival& rival : evidence.queues.rivals) {
    const kube::Workload& victim = rival.workload;
    if (victim.preemptor_uid != evidence.status.jobset.uid() ||
        victim.state != WorkloadState::evicted)
      continue;
    const kube::Collection pods =
        pod_collection({subject.link, victim.space, victim.name, victim.owner_kind == "Job"}, {});
    if (kube::length_of(
            executor.read(kube::if_permitted(kube::get_page(subject.link.context, pods)))) > 0)
      names.push_back(victim.space == subject.space ? victim.name
                                                    : victim.space + "/" + victim.name);
  }
  return names;
}

}  // namespace

// Once one pod has failed, the others are stopped and exit with codes of their own.
std::optional<PodFailure> first_failure_of(std::span<const Pod> pods, std::string_view message) {
  std::vector<PodFailure> failures;
  for (const Pod& pod : pods) {
    const std::size_t before = failures.size();
    for (const Container& container : pod.containers) {
      if (container.exit_code.value_or(0) != 0) failures.push_back({pod, container});
    }
    if (failures.size() == before && pod.phase == "Failed") failures.push_back({.pod = pod});
  }
  if (failures.empty()) return std::nullopt;
  return std::ranges::min(failures, {}, [&](const PodFailure& failure) {
    const Pod& pod = failure.pod;
    const bool is_blamed = contains(message, fmt::format("-{}-{})", pod.job, pod.slice));
    // Times count whole seconds. In a tie, the JobSet's message names the Job, and within that the
    // others have been deleted, or have died of the signal that stopped them.
    const Container ended = failure.container.value_or(Container());
    const bool was_signalled =
        ended.exit_code > 128 && ended.reason != "OOMKilled" && pod.disruption.empty();
    return std::tuple(-pod.attempt, ended.finished, !is_blamed, pod.is_being_deleted || pod.is_gone,
                      was_signalled);
  });
}

Warning Warning::parse(const Json& event) {
  return {.kind = text_at(event, "/involvedObject/kind"),
          .name = text_at(event, "/involvedObject/name"),
          .uid = text_at(event, "/involvedObject/uid"),
          .reason = text_at(event, "/reason"),
          .message = text_at(event, "/message"),
          .time = std::max({kube::creation_time_of(event), text_at(event, "/lastTimestamp"),
                            text_at(event, "/series/lastObservedTime")})};
}

Evidence read_evidence(plan::Executor& executor, const Subject& subject, Status status,
                       Rivals rivals) {
  const access::Link& link = subject.link;
  const plan::Outcome records =
      executor.read(kube::if_permitted(access::Records::read(link.context, link.cluster)));
  Evidence evidence{
      .status = std::move(status),
      .pools = access::Records::among(kube::objects_of(records), link.cluster).pools(),
      .region = link.gke ? gcloud::region_of(link.gke->location) : "",
      .now = wall_time()};

  if (const std::optional<kube::Hold> hold = evidence.status.summary().hold) {
    kube::Collection gates = pod_collection(subject, {});
    gates.query =
        "labelSelector=" + url_encode(fmt::format("{}={}", kube::label::gate, hold->gate));
    evidence.gates = kube::list_any(executor, link.context, gates, Pod::parse);
    return evidence;
  }
  if (waits_for_quota(evidence.status)) {
    evidence.queues = read_queue_evidence(executor, subject, evidence.status, rivals);
    return evidence;
  }
  evidence.pods = read_pods(executor, subject, evidence.status.jobset, {});
  if (std::ranges::any_of(evidence.pods,
                          [](const Pod& pod) { return !pod.why_unscheduled.empty(); }) &&
      !evidence.status.record.is_null()) {
    evidence.queues = read_queue_evidence(executor, subject, evidence.status, rivals);
    evidence.victims = read_victims(executor, subject, evidence);
    evidence.scale_ups =
        kube::list_any(executor, link.context, scale_up_events(subject), Warning::parse);
  }
  evidence.warnings =
      kube::list_any(executor, subject.link.context, warning_collection(subject), Warning::parse);
  return evidence;
}

plan::Plan outline_evidence(const Subject& subject) {
  const kube::Context& context = subject.link.context;
  const Status assumed{.jobset = {},
                       .record = {{"spec", {{"queueName", queueing::QueueRef().name}}}},
                       .kueue_version = std::string(kube::kueue_versions.front())};
  plan::Plan plan(queue_reads(subject, assumed));
  plan.add(access::Records::read(context, subject.link.cluster));
  plan.add(kube::get_page(context, kube::workload_collection(assumed.kueue_version, "")));
  plan.add(kube::get_page(context, pod_collection(subject, {})));
  plan.add(kube::get_page(context, warning_collection(subject)));
  return plan;
}

Description describe(const Evidence& evidence) {
  const Status& status = evidence.status;
  Description description{
      .workload = status.summary(),
      .pods_wanted = PodChoice().within(status.jobset).count,
      .blockages = blockages_of(evidence.gates.empty() ? evidence.pods : evidence.gates),
      .warnings = warnings_about(evidence),
      .restarts = status.jobset.restarts,
      .max_restarts = status.jobset.max_restarts,

      .victims = evidence.victims,
      .spending = Spending::of(status, evidence.pools, evidence.region, evidence.now),
      .provenance = workload::Provenance::of(status.jobset.object),
  };
  if (const std::chrono::seconds limit(
          parse_integer(kube::label_of(status.jobset.object, kube::label::time_limit)).value_or(0));
      limit.count() > 0)
    description.time_limit = {limit, limit - std::min(limit, admitted_time(status, evidence.now))};
  for (const Pod& pod : evidence.pods) ++description.pods_by_phase[pod.phase];
  const WorkloadState state = description.workload.state;
  if (state == WorkloadState::running || status.jobset.summary.state == WorkloadState::failed) {
    description.first_failure = first_failure_of(evidence.pods, description.workload.message);
  }
  if (waits_for_quota(status)) {
    description.queueing = explain_queueing(status, evidence.queues);
    if (const access::Pool* const pool = pool_of(status, evidence.pools);
        pool != nullptr && pool->stop && pool->usable_chips() < description.workload.hardware.chips)
      description.queueing->cause = cluster_stopped;
    description.workload.message = kube::with_preemptor(
        text_at(kube::find_condition(status.record, "QuotaReserved"), "/message"),
        status.preemptor);
  }
  if (const std::optional<ScaleUp> scale_up = explain_scale_up(evidence);
      scale_up && scale_up->event)
    description.warnings.push_back(*scale_up->event);
  count_evictions(status, description);
  description.cause = cause_of(description, evidence);
  description.advice = advice_for(description, pool_of(status, evidence.pools));
  if (description.first_failure)
    description.log_command = log_command_for(*description.first_failure, description.workload);
  return description;
}

}  // namespace xpk::monitor
