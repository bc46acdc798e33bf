#include "xpk/access/old_upstream.hpp"

#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/resource.hpp"

namespace xpk::old_upstream {

constexpr kube::Resource pathways_jobs = {"pathways-job.pathways.domain/v1", "pathwaysjobs"};

std::string pathways_job_of(const Json& jobset) {
  const Json& owner = at(jobset, "/metadata/ownerReferences/0");
  return text_at(owner, "/kind") == "PathwaysJob" ? text_at(owner, "/uid") : "";
}

std::string find_pathways_job(plan::Executor& executor, const kube::Context& context,
                              const std::string& space, const std::string& name) {
  return kube::uid_of(kube::reply_of(executor.read(kube::if_permitted(
      kube::get_path(context, "PathwaysJob " + name, pathways_jobs.path(space, name))))));
}

plan::Step delete_pathways_job(const kube::Context& context, const std::string& space,
                               const std::string& name, const std::string& uid) {
  plan::Run run = kube::remove_exactly(context, pathways_jobs.path(space, name), uid,
                                       kube::Propagation::background);
  run.tolerated.push_back(plan::ErrorKind::conflict);
  return {.title = "Delete PathwaysJob " + name,
          .action = std::move(run),
          .effect = plan::Effect::destroy};
}

}  // namespace xpk::old_upstream
