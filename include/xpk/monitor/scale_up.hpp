#pragma once

#include <optional>
#include <span>

#include "xpk/monitor/describe.hpp"

/// Why the nodes that GKE's autoscaler is to bring for a workload are not there.
namespace xpk::monitor {

/// The autoscaler's events in the subject's namespace. Most are not warnings.
kube::Collection scale_up_events(const Subject& subject);

struct ScaleUp {
  Cause cause;
  std::optional<Warning> event{};  ///< The one that tells of it.
};

/// For a workload with pods that fit on no node. Nothing unless GKE is to bring nodes for them.
std::optional<ScaleUp> explain_scale_up(const Evidence& evidence);

inline constexpr Cause awaiting_nodes = {
    .code = "awaiting_nodes",
    .meaning = "It has its quota, and waits for GKE to bring its nodes. That takes some minutes."};

}  // namespace xpk::monitor
