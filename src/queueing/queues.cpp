#include "xpk/queueing/queues.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::queueing {
namespace {

plan::Step get_all(const kube::Context& context, const std::string& kinds, const Strings& flags) {
  Strings arguments = {"get", fmt::format("{}.{}", lower(kinds), kube::kueue_group),
                       "--output=json"};
  append(arguments, flags);
  plan::Run run = kube::kubectl(context, arguments);
  run.tolerated = {plan::ErrorKind::unknown_kind, plan::ErrorKind::not_found};
  return {.title = "Read the " + kinds, .action = std::move(run)};
}

std::string reserved_of(const Json& queue, const Quota& quota) {
  for (const Json& flavor : at(queue, "/status/flavorsReservation")) {
    if (text_at(flavor, "/name") != quota.flavor) continue;
    for (const Json& resource : at(flavor, "/resources")) {
      if (text_at(resource, "/name") == quota.resource)
        return kube::quantity_text(at(resource, "/total"));
    }
  }
  return "0";
}

Queue queue_of(const Json& object, std::vector<Quota> quotas) {
  for (Quota& quota : quotas) quota.reserved = reserved_of(object, quota);
  Queue queue{
      .name = kube::name_of(object),
      .cluster_queue = text_at(object, "/spec/clusterQueue"),
      .admitted = number_at(object, "/status/admittedWorkloads"),
      .pending = number_at(object, "/status/pendingWorkloads"),
      .quotas = std::move(quotas),
      // v1beta2 has the first, and v1beta1 the second.
      .can_borrow =
          !(text_at(object, "/spec/cohortName") + text_at(object, "/spec/cohort")).empty(),
  };
  if (const Json& active = kube::find_condition(object, "Active");
      at(active, "/status") == "False") {
    queue.why_inactive =
        fmt::format("{}: {}", text_at(active, "/reason"), text_at(active, "/message"));
  }
  return queue;
}

}  // namespace

Json QueueRef::identity() const {
  // Every Kueue so far serves this version.
  return kube::object("kueue.x-k8s.io/v1beta1", "LocalQueue", name, space);
}

plan::Step get_flavors(const kube::Context& context) {
  return get_all(context, "ResourceFlavors", {});
}

plan::Step get_topologies(const kube::Context& context) {
  return get_all(context, "Topologies", {});
}

plan::Step get_cluster_queues(const kube::Context& context) {
  return get_all(context, "ClusterQueues", {});
}

plan::Step get_local_queues(const kube::Context& context, const std::string& space) {
  return get_all(context, "LocalQueues", {"--namespace=" + space});
}

std::vector<Quota> quotas_of(const Json& queue) {
  std::vector<Quota> quotas;
  for (const Json& group : at(queue, "/spec/resourceGroups")) {
    for (const Json& flavor : at(group, "/flavors")) {
      for (const Json& resource : at(flavor, "/resources")) {
        quotas.push_back({.flavor = text_at(flavor, "/name"),
                          .resource = text_at(resource, "/name"),
                          .nominal = kube::quantity_text(at(resource, "/nominalQuota"))});
      }
    }
  }
  return quotas;
}

Queue cluster_queue_of(const Json& object) { return queue_of(object, quotas_of(object)); }

std::vector<Queue> cluster_queues_in(const plan::Outcome& reply) {
  std::vector<Queue> queues;
  for (const Json& object : kube::items_of(reply)) queues.push_back(cluster_queue_of(object));
  return queues;
}

std::vector<Queue> local_queues_in(const plan::Outcome& reply,
                                   std::span<const Queue> cluster_queues) {
  std::vector<Queue> queues;
  for (const Json& object : kube::items_of(reply)) {
    const Queue* fed = find_queue(cluster_queues, text_at(object, "/spec/clusterQueue"));
    queues.push_back(queue_of(object, fed == nullptr ? std::vector<Quota>() : fed->quotas));
  }
  return queues;
}

const Queue* find_queue(std::span<const Queue> queues, std::string_view name) {
  const auto found = std::ranges::find(queues, name, &Queue::name);
  return found == queues.end() ? nullptr : &*found;
}

std::vector<Json> gate_account(const std::string& space) {
  std::vector<Json> objects = data::json("manifests/gate_account.yaml");
  for (Json& object : objects) object["metadata"]["namespace"] = space;
  objects.back()["subjects"][0]["namespace"] = space;
  return objects;
}

}  // namespace xpk::queueing
