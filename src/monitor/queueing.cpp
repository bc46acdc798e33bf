#include "xpk/monitor/queueing.hpp"

#include <array>

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::monitor {
namespace {

constexpr Cause preempting = {
    .code = "preempting",
    .meaning = "It starts soon: workloads of lower priority are being stopped to make room.",
    .fit = Fit::yes};
constexpr Cause quota_in_use = {.code = "quota_in_use",
                                .meaning = "Other workloads hold the quota that it needs.",
                                .advice =
                                    "Wait, have a workload that holds the quota suspended, or "
                                    "submit it with a higher --priority.",
                                .fit = Fit::yes};
constexpr Cause topology_full = {
    .code = "topology_full",
    .meaning = "There is quota, but no part of the topology has enough free nodes.",
    .advice =
        "Wait for other workloads to end, and see that all nodes are Ready: `xpk inspector`."};
constexpr Cause topology_unknown = {
    .code = "topology_full",
    .meaning = "There is quota, but no Ready node has the labels by which the queue places pods.",
    .advice = "Compare the nodes' labels with the levels of Kueue's Topology: `xpk inspector`."};
constexpr Cause slices_in_one_block = {
    .code = "topology_mismatch",
    .meaning = "It can never fit: its annotation asks for all its slices within the block of one.",
    .advice = "Upstream and earlier releases of xpk write that. Submit it again with this one.",
    .fit = Fit::never};
constexpr Cause over_quota = {
    .code = "over_quota",
    .meaning = "It can never fit: it asks for more than the queue's whole quota.",
    .advice = "Submit it with fewer slices, or give the cluster more. `xpk info` shows the quota.",
    .fit = Fit::never};
constexpr Cause resource_not_covered = {
    .code = "resource_not_covered",
    .meaning = "It can never fit: the queue has no quota for a resource that it asks for.",
    .advice = "Submit it for hardware that `xpk info` lists, or add the resource to the queue.",
    .fit = Fit::never};
constexpr Cause topology_mismatch = {
    .code = "topology_mismatch",
    .meaning = "It can never fit: its topology annotation and the queue's flavor disagree.",
    .advice =
        "Compare the annotations of its pods with the flavor's topologyName: `xpk inspector`.",
    .fit = Fit::never};
constexpr Cause wrong_hardware = {
    .code = "wrong_hardware",
    .meaning = "It can never fit: no flavor of the queue has its device type and topology.",
    .advice = "Submit it for hardware that `xpk info` lists.",
    .fit = Fit::never};
constexpr Cause queue_missing = {
    .code = "queue_missing",
    .meaning = "Its queue does not exist.",
    .advice = "Create the queue, or submit it again with a --queue that `xpk info` lists."};
constexpr Cause queue_inactive = {
    .code = "queue_inactive",
    .meaning = "Its queue admits nothing: it is stopped, or lacks something that it names.",
    .advice = "An administrator has to mend the queue. `xpk inspector` describes it."};
constexpr Cause in_line = {.code = "in_line", .meaning = "It waits for its turn."};

struct PendingRule {
  std::string_view fragment;
  const Cause* cause;
};

/// Kueue gives a reason for each flavor that it tried. The most hopeful one counts, and is first.
constexpr auto pending_rules = std::to_array<PendingRule>({
    {"Pending the preemption of", &preempting},
    {"insufficient unused quota", &quota_in_use},
    {"doesn't allow to fit", &topology_full},
    {"allows to fit only", &topology_full},
    {"no topology domains at level", &topology_unknown},
    {"insufficient quota for", &over_quota},
    {"unavailable in ClusterQueue", &resource_not_covered},
    {"does not support TopologyAwareScheduling", &topology_mismatch},
    {"supports only TopologyAwareScheduling", &topology_mismatch},
    {"does not contain the requested level", &topology_mismatch},
    {"doesn't match node affinity", &wrong_hardware},
    {"untolerated taint", &wrong_hardware},
    {"doesn't exist", &queue_missing},
    {"is inactive", &queue_inactive},
    {"is stopped", &queue_inactive},
});

/// Fills in the needs and the quotas. Each pod set has to fit within one flavor.
bool exceeds_quota(const Json& record, const queueing::Queue* cluster_queue, Queueing& queueing) {
  bool exceeds = false;
  for (const Json& pod_set : at(record, "/spec/podSets")) {
    for (const auto& [resource, thousandths] : queueing::requests_of(pod_set)) {
      const double amount = thousandths / 1000;
      queueing.needs[resource] += amount;
      if (cluster_queue == nullptr || cluster_queue->can_borrow) continue;
      for (const queueing::Quota& quota : cluster_queue->quotas) {
        if (quota.resource != resource) continue;
        double& most = queueing.most[resource];
        most = std::max(most, parse_quantity(quota.nominal).value_or(0));
      }
      exceeds = exceeds || (queueing.most.contains(resource) && amount > queueing.most[resource]);
    }
  }
  return exceeds;
}

bool is_in_line(const Rival& rival) {
  using enum kube::WorkloadState;
  return rival.holds_in.empty() && !rival.workload.is_being_deleted &&
         (rival.workload.state == queued || rival.workload.state == evicted);
}

/// Kueue knows best. Without its word, the order is that of priority and then age.
void find_position(const Rival& self, const QueueEvidence& evidence,
                   const queueing::Queue* cluster_queue, Queueing& queueing) {
  for (const Json& item : at(evidence.pending, "/items")) {
    if (kube::name_of(item) != self.workload.object_name) continue;
    queueing.position = number_at(item, "/positionInClusterQueue") + 1;
    queueing.waiting =
        std::max<std::int64_t>({queueing.position, std::ssize(at(evidence.pending, "/items")),
                                cluster_queue == nullptr ? 0 : cluster_queue->pending});
    return;
  }
  const auto rank = [](const Rival& rival) {
    return std::tuple(-rival.priority, rival.workload.created, rival.workload.name);
  };
  queueing.is_position_estimated = true;
  for (const Rival& rival : evidence.rivals) {
    if (rival.workload.space != self.workload.space || rival.queue != self.queue) continue;
    if (!is_in_line(rival)) continue;
    ++queueing.waiting;
    if (rank(rival) <= rank(self)) ++queueing.position;
  }
}

std::vector<Rival> holders_among(const std::vector<Rival>& rivals, const Queueing& queueing) {
  std::vector<Rival> holders;
  for (const Rival& rival : rivals) {
    const bool is_same_queue =
        queueing.cluster_queue.empty() || rival.holds_in == queueing.cluster_queue;
    const bool competes = std::ranges::any_of(
        rival.holds, [&](const auto& one) { return queueing.needs.contains(one.first); });
    if (is_same_queue && competes) holders.push_back(rival);
  }
  return holders;
}

plan::Step count_workloads(const Subject& subject, const Status& status, const std::string& space) {
  const std::string path = kube::workload_collection(status.kueue_version, space).path;
  return kube::if_permitted(
      kube::get_path(subject.link.context, "the number of workloads", path + "?limit=1"));
}

bool wants_slices_in_one_block(const Status& status) {
  return !status.jobset.jobs.empty() && status.jobset.jobs.back().replicas > 1 &&
         std::ranges::any_of(at(status.record, "/spec/podSets"), [](const Json& pods) {
           return contains(text_at(pods, "/topologyRequest/required"), "gke-tpu-slice-");
         });
}

}  // namespace

std::optional<Cause> read_pending_message(std::string_view message) {
  // Every pod set has to fit, so among those the least hopeful one counts.
  const std::string by_pod_set = replace_all(one_line(message), "couldn't assign flavors", "\n");
  const Cause* worst = nullptr;
  for (const std::string_view part : lines(by_pod_set)) {
    const auto* const rule = std::ranges::find_if(
        pending_rules, [&](const PendingRule& entry) { return contains(part, entry.fragment); });
    if (rule == pending_rules.end()) continue;
    if (worst == nullptr || worst->fit != Fit::never) worst = rule->cause;
  }
  return worst == nullptr ? std::nullopt : std::optional(*worst);
}

Rival Rival::parse(const Json& record) {
  Rival rival{.workload = kube::Workload::parse(record),
              .queue = text_at(record, "/spec/queueName"),
              .priority = number_at(record, "/spec/priority")};
  if (kube::condition_holds(record, "Finished")) return rival;
  rival.holds_in = text_at(record, "/status/admission/clusterQueue");
  for (const queueing::Charge& charge : queueing::charges_of(record))
    rival.holds[charge.resource] += charge.amount / 1000;
  return rival;
}

std::vector<plan::Step> queue_reads(const Subject& subject, const Status& status) {
  const kube::Context& context = subject.link.context;
  plan::Step pending = kube::get_path(
      context, "the order of the queue",
      fmt::format(
          "/apis/visibility.kueue.x-k8s.io/{}/namespaces/{}/localqueues/{}/pendingworkloads",
          status.kueue_version, subject.space,
          url_encode(text_at(status.record, "/spec/queueName"))));
  auto& run = std::get<plan::Run>(pending.action);
  run.retry = plan::Retry::never;
  run.deadline = std::chrono::seconds(10);
  return {kube::if_permitted(queueing::get_local_queues(context, subject.space)),
          kube::if_permitted(queueing::get_cluster_queues(context)),
          count_workloads(subject, status, ""), std::move(pending)};
}

QueueEvidence read_queue_evidence(plan::Executor& executor, const Subject& subject,
                                  const Status& status, Rivals rivals) {
  constexpr std::int64_t few = 500;
  const plan::Plan plan(queue_reads(subject, status));
  const std::vector<plan::Outcome> replies = executor.attempt(plan, plan::Progress::Style::quiet);
  const auto& [local_queues, cluster_queues, all_workloads, order] =
      std::tie(replies[0], replies[1], replies[2], replies[3]);
  // Kueue's controller serves the order, and may be too busy or too old for it.
  plan::raise_failures(plan, std::span(replies).first(3));

  QueueEvidence evidence{.cluster_queues = queueing::cluster_queues_in(cluster_queues),
                         .pending = kube::reply_of(order)};
  if (local_queues.answered())
    evidence.local_queues = queueing::local_queues_in(local_queues, evidence.cluster_queues);

  const std::string space = all_workloads.answered() ? "" : subject.space;  // Who may not read all.
  const std::int64_t count = kube::length_of(
      space.empty() ? all_workloads : executor.read(count_workloads(subject, status, space)));
  if (count > few && rivals == Rivals::if_few) {
    evidence.unread_rivals = count;
  } else {
    evidence.rivals =
        kube::list_any(executor, subject.link.context,
                       kube::workload_collection(status.kueue_version, space), Rival::parse);
  }
  return evidence;
}

bool exceeds_quota(const Status& status, const QueueEvidence& evidence) {
  Queueing unused;
  return exceeds_quota(
      status.record,
      queueing::find_queue(evidence.cluster_queues, Rival::parse(status.record).holds_in), unused);
}

Queueing explain_queueing(const Status& status, const QueueEvidence& evidence) {
  const Rival self = Rival::parse(status.record);
  Queueing queueing{.cause = in_line, .queue = self.queue};
  const queueing::Queue* local =
      evidence.local_queues ? queueing::find_queue(*evidence.local_queues, self.queue) : nullptr;
  if (local != nullptr) queueing.cluster_queue = local->cluster_queue;
  const queueing::Queue* shared =
      queueing::find_queue(evidence.cluster_queues, queueing.cluster_queue);
  for (const queueing::Queue* queue : {local, shared}) {
    if (queue != nullptr && !queue->why_inactive.empty())
      queueing.why_inactive = queue->why_inactive;
  }
  const bool exceeds = exceeds_quota(status.record, shared, queueing);
  find_position(self, evidence, shared, queueing);
  queueing.holders = holders_among(evidence.rivals, queueing);
  queueing.unread_rivals = evidence.unread_rivals;

  const std::string message =
      text_at(kube::find_condition(status.record, "QuotaReserved"), "/message");
  // Kueue says nothing of a workload that it has not reached yet.
  if (wants_slices_in_one_block(status)) {
    queueing.cause = slices_in_one_block;
  } else if (const std::optional<Cause> cause = read_pending_message(message)) {
    queueing.cause = *cause;
  } else if (evidence.local_queues && local == nullptr) {
    queueing.cause = queue_missing;
  } else if (!queueing.why_inactive.empty()) {
    queueing.cause = queue_inactive;
  } else if (exceeds) {
    queueing.cause = over_quota;
  }
  return queueing;
}

}  // namespace xpk::monitor
