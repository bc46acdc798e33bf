#include "xpk/kube/resource.hpp"

#include <fmt/format.h>

#include "xpk/base/text.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::kube {

std::string Resource::path(const std::string& space, const std::string& name) const {
  return fmt::format("/{}/{}{}/{}{}", has(api_version, '/') ? "apis" : "api", api_version,
                     space.empty() ? "" : "/namespaces/" + url_encode(space), plural,
                     name.empty() ? "" : "/" + url_encode(name));
}

std::string Resource::path_of(const Json& object) const {
  return path(space_of(object), name_of(object));
}

}  // namespace xpk::kube
