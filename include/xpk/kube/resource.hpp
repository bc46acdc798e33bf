#pragma once

#include <string>

#include "xpk/base/json.hpp"

namespace xpk::kube {

/// A kind of object, as the API's paths name it.
struct Resource {
  std::string_view api_version;
  std::string_view plural;

  /// Of one object, of those of a namespace, or of all.
  std::string path(const std::string& space = "", const std::string& name = "") const;
  std::string path_of(const Json& object) const;

  friend auto operator<=>(const Resource&, const Resource&) = default;
};

}  // namespace xpk::kube
