#include "xpk/agent/payload.hpp"

#include "xpk/base/data.hpp"
#include "xpk/base/error.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::agent {
namespace {

void remove_gpu_sidecars(Json& job) {
  if (at(job, "/spec/template/spec/initContainers").empty()) return;
  Json& containers = job["spec"]["template"]["spec"]["initContainers"];
  for (const data::File& file : data::files()) {
    if (!file.name.starts_with("gpudirect/")) continue;
    const Json needs = Json::parse(file.content);
    for (const Json& sidecar : at(needs, "/pod/spec/initContainers")) {
      std::erase_if(containers.get_ref<Json::array_t&>(), [&](const Json& container) {
        return at(container, "/name") == at(sidecar, "/name");
      });
    }
  }
}

}  // namespace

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

void Payload::attach_to(Json& object) const {
  object["metadata"]["annotations"][kube::payload_annotation] = text();
  if (at(object, "/metadata/labels").contains(kube::label::queue)) object["spec"]["suspend"] = true;
  remove_gpu_sidecars(object);
  if (!at(object, "/spec/replicatedJobs").is_array()) return;
  for (Json& replicated : object["spec"]["replicatedJobs"]) {
    if (replicated.contains("template")) remove_gpu_sidecars(replicated["template"]);
  }
}

}  // namespace xpk::agent
