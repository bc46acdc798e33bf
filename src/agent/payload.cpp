#include "xpk/agent/payload.hpp"

#include "xpk/base/error.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::agent {

// NOLINTNEXTLINE(misc-use-internal-linkage): the library finds the two functions by their
// namespace.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Payload, root, archive, folder, variables, program_folders)

Payload Payload::of(const Json& object) {
  const std::string text = kube::annotation_of(object, kube::payload_annotation);
  if (text.empty()) return {};
  try {
    return Json::parse(text).get<Payload>();
  } catch (const Json::exception& error) {
    throw Error(Fault::failure, std::string(kube::payload_annotation) + ": " + error.what());
  }
}

std::string Payload::text() const {
  return Json(*this).dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace xpk::agent
