#pragma once

#include <cstdint>
#include <span>

#include "xpk/kube/kubectl.hpp"
#include "xpk/kube/names.hpp"

/// Kueue's ClusterQueues and LocalQueues, in either API version.
namespace xpk::queueing {

/// Where jobs go: a LocalQueue, and the ClusterQueue that it feeds. Every cluster has this one.
struct QueueRef {
  std::string space = kube::default_namespace;
  std::string name = "multislice-queue";
  std::string cluster_queue = "cluster-queue";

  /// The LocalQueue's kind and name.
  Json identity() const;
};

/// Quantities are as stored.
struct Quota {
  std::string flavor;
  std::string resource;
  std::string reserved = "0";
  std::string nominal = "0";
};

struct Queue {
  std::string name;
  std::string cluster_queue{};  ///< The one that a LocalQueue feeds.
  std::int64_t admitted = 0;
  std::int64_t pending = 0;
  std::vector<Quota> quotas{};
  bool can_borrow = false;  ///< Whether it is in a cohort, and so may exceed its quotas.
  std::string why_inactive{};
};

/// These do not answer if the cluster has no Kueue.
plan::Step get_flavors(const kube::Context& context);
plan::Step get_topologies(const kube::Context& context);
plan::Step get_cluster_queues(const kube::Context& context);
plan::Step get_local_queues(const kube::Context& context, const std::string& space);

/// Those of a ClusterQueue, with nothing reserved.
std::vector<Quota> quotas_of(const Json& queue);

/// A ClusterQueue, with what is reserved.
Queue cluster_queue_of(const Json& object);

std::vector<Queue> cluster_queues_in(const plan::Outcome& reply);
/// Each has the quotas of its ClusterQueue, and its own share of what is reserved.
std::vector<Queue> local_queues_in(const plan::Outcome& reply,
                                   std::span<const Queue> cluster_queues);

/// Null if there is none of that name.
const Queue* find_queue(std::span<const Queue> queues, std::string_view name);

/// The service account with which gates let jobs into the queues of a namespace, and its role.
std::vector<Json> gate_account(const std::string& space);

}  // namespace xpk::queueing
