#pragma once

#include "xpk/process/runner.hpp"

namespace xpk::kube {

/// Sends every `Errand` of a cluster through one `kubectl proxy`. That spares the start of a
/// kubectl for each, its login, and its limit of five requests a second.
///
/// The proxy starts with the first errand, and again if the kubeconfig has changed. Where it cannot
/// be had, each command runs as it is written.
process::Shortcut through_proxies(Environment environment);

}  // namespace xpk::kube
