#pragma once

#include <functional>
#include <map>

#include "xpk/agent/node/gang.hpp"

namespace xpk::agent {

using Variables = std::map<std::string, std::string>;

/// Reads the object at an API path. Null if there is none.
using Fetch = std::function<Json(const std::string& path)>;

/// Replaces "$(NAME)" where NAME is defined, and "$$" by "$", as the kubelet does.
std::string expand(std::string_view text, const Variables& variables);

/// What a `fieldRef` or a `resourceFieldRef` in `source` names. Throws Error for an unknown field.
std::string downward_value(const Json& source, const Json& pod, const Json& container);

/// The content of a ConfigMap or a Secret, by key. `reference` has its name, and says whether it is
/// optional. Throws Error if one that is not is missing.
Variables read_config_map(const Json& reference, const std::string& space, const Fetch& fetch);
Variables read_secret(const Json& reference, const std::string& space, const Fetch& fetch);

/// The container's `envFrom` and `env`. Throws Error if something that they need is missing.
Variables declared_variables(const Json& pod, const Json& container, const Fetch& fetch);

/// What makes JAX take this machine's CPU for the container's chips and find its peers, as GKE's
/// variables do on a TPU. Empty for a container without accelerators.
Variables accelerator_variables(const Json& pod, const Json& container, const Gang& gang);

/// What keeps Google's libraries from asking a metadata server.
Variables metadata_variables();

}  // namespace xpk::agent
