#pragma once

#include "xpk/base/json.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::workload {

/// The names of the containers that run the user's command.
Strings main_container_names(const Spec& spec);

/// A pod spec with only its `containers` and their `volumes`.
Json containers_and_volumes(const Spec& spec);

}  // namespace xpk::workload
