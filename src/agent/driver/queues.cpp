// Quotas and admission, in the built-in driver.

#include "xpk/queueing/queues.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/agent/driver/flavors.hpp"
#include "xpk/agent/driver/round.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/text.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::agent {
namespace {

using queueing::amount_of;
using queueing::Amounts;
using queueing::quantity_of;
using queueing::requests_of;

bool holds_quota(const Json& record) {
  return !at(record, "/status/admission").is_null() && !kube::condition_holds(record, "Finished");
}

bool wants_quota(const Json& record) {
  return at(record, "/status/admission").is_null() && at(record, "/spec/active") != false &&
         !kube::condition_holds(record, "Finished") && !kube::is_being_deleted(record) &&
         at(kube::find_condition(record, "Requeued"), "/status") != "False";
}

bool is_stopped(const Json& queue) {
  return text_at(queue, "/spec/stopPolicy").starts_with("Hold");
}

std::string local_queue_of(const Json& record) {
  return key_of(kube::space_of(record), text_at(record, "/spec/queueName"));
}

/// What the Workloads of one queue hold.
struct Usage {
  std::map<std::string, Amounts> by_flavor{};
  int admitted = 0;
  int pending = 0;

  void add(const Json& record) {
    ++admitted;
    for (const queueing::Charge& charge : queueing::charges_of(record))
      by_flavor[charge.flavor][charge.resource] += charge.amount;
  }
};

/// Why a Workload has to wait, in Kueue's words.
struct Refusal {
  const char* reason;
  std::string message;
};

/// Empty if `wanted` fits beside what is `used`. `before` is what earlier pod sets take.
std::string shortage_of(const queueing::Quota& quota, double used, double before, double wanted) {
  const double nominal = amount_of(quota.nominal);
  if (before + wanted > nominal) {
    return fmt::format(
        "insufficient quota for {} in flavor {}, previously considered podsets requests ({}) + "
        "current podset request ({}) > maximum capacity ({})",
        quota.resource, quota.flavor, quantity_of(before), quantity_of(wanted),
        quantity_of(nominal));
  }
  if (used + before + wanted <= nominal) return "";
  return fmt::format("insufficient unused quota for {} in flavor {}, {} more needed",
                     quota.resource, quota.flavor, quantity_of(used + before + wanted - nominal));
}

Json resource_requests_of(const Json& record) {
  Json requests = Json::array();
  for (const Json& pod_set : at(record, "/spec/podSets")) {
    Json& entry = requests.emplace_back(Json{{"name", at(pod_set, "/name")}});
    for (const auto& [resource, amount] : requests_of(pod_set))
      entry["resources"][resource] = quantity_of(amount);
  }
  return requests;
}

class Admission {
 public:
  explicit Admission(Round& round) : round_(round) {
    for (const auto& [key, record] : round.cluster.workloads) {
      if (holds_quota(record)) count(record);
    }
  }

  void consider(const Json& stored) {
    Json record = stored;
    Json admission;
    if (const std::optional<Refusal> refusal = assign(record, admission)) {
      round_.set_condition(record, "QuotaReserved", false, refusal->reason, refusal->message);
      record["status"]["resourceRequests"] = resource_requests_of(record);
    } else {
      admit(record, std::move(admission));
    }
    round_.write_status(resource::workloads, stored, std::move(record));
  }

 private:
  void count(const Json& record) {
    usage_[text_at(record, "/status/admission/clusterQueue")].add(record);
    containers_ += queueing::containers_of(at(record, "/spec/podSets"));
  }

  std::optional<Refusal> assign(const Json& record, Json& admission) {
    const auto inadmissible = [](const char* kind, const std::string& name, const char* state) {
      return Refusal{"Inadmissible", fmt::format("{} {} {}", kind, name, state)};
    };
    const std::string entrance = text_at(record, "/spec/queueName");
    const Json& local = find_in(round_.cluster.local_queues, local_queue_of(record));
    if (local.is_null()) return inadmissible("LocalQueue", entrance, "doesn't exist");
    if (is_stopped(local)) return inadmissible("LocalQueue", entrance, "is inactive");
    const std::string name = text_at(local, "/spec/clusterQueue");
    const Json& queue = find_in(round_.cluster.cluster_queues, key_of("", name));
    if (queue.is_null()) return inadmissible("ClusterQueue", name, "doesn't exist");
    if (is_stopped(queue)) return inadmissible("ClusterQueue", name, "is inactive");

    admission["clusterQueue"] = name;
    Usage earlier;  // What the pod sets so far take.
    for (const Json& pod_set : at(record, "/spec/podSets")) {
      Json assignment = {{"name", at(pod_set, "/name")}, {"count", at(pod_set, "/count")}};
      for (const auto& [resource, amount] : requests_of(pod_set)) {
        const auto [flavor, shortage] = pick_flavor(queue, pod_set, resource, earlier);
        if (flavor.empty()) {
          return Refusal{"Pending", fmt::format("couldn't assign flavors to pod set {}: {}",
                                                text_at(pod_set, "/name"), shortage)};
        }
        assignment["flavors"][resource] = flavor;
        assignment["resourceUsage"][resource] = quantity_of(amount);
      }
      for (const auto& [resource, amount] : requests_of(pod_set))
        earlier.by_flavor[assignment["flavors"][resource]][resource] += amount;
      admission["podSetAssignments"].push_back(std::move(assignment));
    }
    return lacks_room_on_this_machine(record);
  }

  /// The first flavor of the resource that suits the pods, and has room for all that they ask of
  /// it. Without one, the reasons.
  std::pair<std::string, std::string> pick_flavor(const Json& queue, const Json& pod_set,
                                                  const std::string& resource, Usage& earlier) {
    const std::vector<queueing::Quota> quotas = queueing::quotas_of(queue);
    std::vector<Json> group;
    for (const queueing::Quota& quota : quotas) {
      if (quota.resource != resource) continue;
      group.push_back(find_in(round_.cluster.flavors, key_of("", quota.flavor)));
      group.back()["metadata"]["name"] = quota.flavor;
    }
    Amounts wanted = requests_of(pod_set);
    Strings reasons;
    for (const Json& flavor : group) {
      const std::string name = kube::name_of(flavor);
      std::string reason = misfit_of(at(pod_set, "/template/spec"), flavor, group);
      for (const queueing::Quota& quota : quotas) {
        if (!reason.empty() || quota.flavor != name || !wanted.contains(quota.resource)) continue;
        reason = shortage_of(quota, usage_[kube::name_of(queue)].by_flavor[name][quota.resource],
                             earlier.by_flavor[name][quota.resource], wanted[quota.resource]);
      }
      if (reason.empty()) return {name, ""};
      reasons.push_back(std::move(reason));
    }
    return {"", group.empty() ? fmt::format("resource {} unavailable in ClusterQueue", resource)
                              : join(reasons)};
  }

  /// However large the virtual nodes are, all their containers share one machine.
  std::optional<Refusal> lacks_room_on_this_machine(const Json& record) const {
    const queueing::Quota quota = {.flavor = "this-machine",
                                   .resource = "containers",
                                   .nominal = std::to_string(limits::local_containers)};
    const std::string shortage =
        shortage_of(quota, amount_of(containers_), 0,
                    amount_of(queueing::containers_of(at(record, "/spec/podSets"))));
    if (shortage.empty()) return std::nullopt;
    return Refusal{"Pending", shortage};
  }

  void admit(Json& record, Json admission) {
    round_.set_condition(record, "QuotaReserved", true, "QuotaReserved",
                         "Quota reserved in ClusterQueue " + text_at(admission, "/clusterQueue"));
    round_.set_condition(record, "Admitted", true, "Admitted", "The workload is admitted");
    if (kube::condition_holds(record, "Evicted")) {
      round_.set_condition(
          record, "Evicted", false, "QuotaReserved",
          "Previously: " + text_at(kube::find_condition(record, "Evicted"), "/message"));
    }
    record["status"].erase("resourceRequests");
    record["status"]["admission"] = std::move(admission);
    count(record);
  }

  Round& round_;
  std::map<std::string, Usage> usage_;  ///< By ClusterQueue.
  std::int64_t containers_ = 0;
};

Json reservations_of(const Json& cluster_queue, Usage& usage, bool tells_borrowing) {
  Json flavors = Json::array();
  for (const queueing::Quota& quota : queueing::quotas_of(cluster_queue)) {
    if (flavors.empty() || flavors.back()["name"] != quota.flavor)
      flavors.push_back({{"name", quota.flavor}});
    Json total = {{"name", quota.resource},
                  {"total", quantity_of(usage.by_flavor[quota.flavor][quota.resource])}};
    if (tells_borrowing) total["borrowed"] = "0";
    flavors.back()["resources"].push_back(std::move(total));
  }
  return flavors;
}

void write_counts(Round& round, Resource kind, const Json& stored, const Json& cluster_queue,
                  Usage usage) {
  const bool is_local = kind == resource::local_queues;
  Json queue = stored;
  const Json reservations = reservations_of(cluster_queue, usage, !is_local);
  queue["status"].update({{"admittedWorkloads", usage.admitted},
                          {"reservingWorkloads", usage.admitted},
                          {"pendingWorkloads", usage.pending},
                          {"flavorsReservation", reservations},
                          {"flavorsUsage", reservations}});
  const char* const refusal = is_local ? "Can't submit new workloads to clusterQueue"
                                       : "Can't admit new workloads: is stopped.";
  if (is_stopped(stored)) {
    round.set_condition(queue, "Active", false, "Stopped", refusal);
  } else if (cluster_queue.is_null() || is_stopped(cluster_queue)) {
    round.set_condition(queue, "Active", false, "ClusterQueueIsInactive", refusal);
  } else {
    round.set_condition(
        queue, "Active", true, "Ready",
        is_local ? "Can submit new workloads to localQueue" : "Can admit new workloads");
  }
  round.write_status(kind, stored, std::move(queue));
}

}  // namespace

void admit_workloads(Round& round) {
  std::set<std::string> owners;
  for (const Objects* objects : {&round.cluster.jobsets, &round.cluster.jobs}) {
    for (const auto& [key, owner] : *objects) {
      if (!kube::is_being_deleted(owner)) owners.insert(kube::uid_of(owner));
    }
  }
  std::vector<const Json*> line;
  for (const auto& [key, record] : round.cluster.workloads) {
    if (wants_quota(record) && owners.contains(text_at(record, "/metadata/ownerReferences/0/uid")))
      line.push_back(&record);
  }
  std::ranges::sort(line, {}, [](const Json* record) {
    return std::pair(-number_at(*record, "/spec/priority"),
                     parse_integer(kube::annotation_of(*record, arrival_annotation)));
  });
  Admission admission(round);
  for (const Json* record : line) admission.consider(*record);
}

void count_queues(Round& round) {
  const Snapshot& cluster = round.cluster;
  std::map<std::string, Usage> usage;  // By the key of a queue of either kind.
  const auto fed_by = [&](const std::string& local_queue) {
    return key_of("", text_at(find_in(cluster.local_queues, local_queue), "/spec/clusterQueue"));
  };
  for (const auto& [key, record] : cluster.workloads) {
    const std::string entrance = local_queue_of(record);
    if (holds_quota(record)) {
      usage[entrance].add(record);
      usage[key_of("", text_at(record, "/status/admission/clusterQueue"))].add(record);
    } else if (wants_quota(record)) {
      ++usage[entrance].pending;
      ++usage[fed_by(entrance)].pending;
    }
  }
  for (const auto& [key, queue] : cluster.cluster_queues)
    write_counts(round, resource::cluster_queues, queue, queue, usage[key]);
  for (const auto& [key, queue] : cluster.local_queues) {
    write_counts(round, resource::local_queues, queue, find_in(cluster.cluster_queues, fed_by(key)),
                 usage[key]);
  }
}

}  // namespace xpk::agent
