#include "xpk/pod/local_run.hpp"

#include "xpk/base/data.hpp"
#include "xpk/base/text.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::pod {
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

void fit_for_local_run(Json& object, const std::string& payload) {
  object["metadata"]["annotations"][kube::payload_annotation] = payload;
  if (at(object, "/metadata/labels").contains(kube::label::queue)) object["spec"]["suspend"] = true;
  remove_gpu_sidecars(object);
  if (!at(object, "/spec/replicatedJobs").is_array()) return;
  for (Json& replicated : object["spec"]["replicatedJobs"]) {
    if (replicated.contains("template")) remove_gpu_sidecars(replicated["template"]);
  }
}

}  // namespace xpk::pod
