#pragma once

#include "xpk/batch/spec.hpp"
#include "xpk/hardware/device.hpp"
#include "xpk/kube/queues.hpp"
#include "xpk/workload/gpu.hpp"

namespace xpk::batch {

/// What a submission needs to know of a cluster.
struct State {
  /// The hardware that the cluster records. Its GPUs, if it has several kinds.
  std::optional<hardware::Device> device{};
  workload::GpuSetting gpu_setting{};
  storage::Needs needs{};
  storage::Stock stock{};

  bool lacks_kueue = false;
  bool lacks_queue = false;
  std::optional<kube::Queue> queue{};  ///< The ClusterQueue, if the user may read it.

  /// What a dry run assumes: a queue, and nothing of the hardware.
  static State assumed(const Spec& spec);
};

State observe(plan::Executor& executor, const access::Link& link, const Spec& spec);

}  // namespace xpk::batch
