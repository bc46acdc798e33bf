#pragma once

#include "xpk/base/files.hpp"

namespace xpk::agent {

/// `workload port-forward` on a local cluster. It prints what kubectl would, and throws Error once
/// the pod has ended. `kept_pod` is that file of the pod, and `local` is 0 for any free port.
[[noreturn]] void forward_port(const Path& kept_pod, int local, int remote);

}  // namespace xpk::agent
