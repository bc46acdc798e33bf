#pragma once

#include <span>
#include <string>

#include "xpk/base/json.hpp"

namespace xpk::agent {

/// Kueue's match of pods and flavors, in the built-in driver.

/// Why pods of that spec cannot have the flavor, in Kueue's words. Empty if they can. Only labels
/// that a flavor of the same resource `group` names take part.
std::string misfit_of(const Json& pod, const Json& flavor, std::span<const Json> group);

/// Gives a pod spec the flavor's labels and tolerations.
void keep_to_flavor(Json& pod, const Json& flavor);

}  // namespace xpk::agent
