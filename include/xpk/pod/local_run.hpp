#pragma once

#include "xpk/base/json.hpp"

namespace xpk::pod {

/// Makes a JobSet, a Job or a pod fit for a local cluster whose pods run. It gets the `payload` for
/// the node agent, and loses the sidecars that serve real GPUs' networks. One that is for a queue
/// is suspended, as Kueue's webhook would do.
void fit_for_local_run(Json& object, const std::string& payload);

}  // namespace xpk::pod
