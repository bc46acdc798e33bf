#pragma once

#include "xpk/access/records.hpp"
#include "xpk/batch/spec.hpp"
#include "xpk/pod/gpu.hpp"
#include "xpk/queueing/queues.hpp"
#include "xpk/queueing/teams.hpp"

namespace xpk::batch {

/// What a submission needs to know of a cluster.
struct State {
  std::vector<access::Pool> pools{};  ///< The one that the job goes to, if it has to say.
  access::Records records{};          ///< As they are for that pool.
  std::string owner = "<OWNER>";
  std::optional<queueing::Team> team{};

  /// The hardware that they name. Its GPUs, if it has several kinds.
  std::optional<hardware::Device> device{};
  pod::GpuSetting gpu_setting{};
  storage::Needs needs{};
  storage::Stock stock{};

  workload::GateState gate{};
  bool lacks_kueue = false;
  bool lacks_queue = false;
  std::optional<queueing::Queue> queue{};  ///< The ClusterQueue, if the user may read it.

  /// What a dry run assumes: a queue, and nothing of the hardware.
  static State assumed(const Spec& spec);
};

State observe(plan::Executor& executor, const access::Link& link, const Spec& spec);

}  // namespace xpk::batch
