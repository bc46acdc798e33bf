#include "xpk/access/old_upstream.hpp"

#include <fmt/format.h>

#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::old_upstream {

constexpr auto pathways_job_group = "pathways-job.pathways.domain";

bool has_a_pathways_job(const Json& jobset) {
  return text_at(jobset, "/metadata/ownerReferences/0/kind") == "PathwaysJob";
}

Strings read_pathways_jobs(plan::Executor& executor, const kube::Context& context,
                           const std::string& space) {
  const std::string path =
      fmt::format("/apis/{}/v1/namespaces/{}/pathwaysjobs", pathways_job_group, space);
  const plan::Outcome reply =
      executor.read(kube::if_permitted(kube::get_path(context, "the PathwaysJobs", path)));
  Strings names;
  for (const Json& job : kube::items_of(reply)) names.push_back(kube::name_of(job));
  return names;
}

plan::Step delete_pathways_jobs(const kube::Context& context, const std::string& space,
                                const Strings& names) {
  return {.title = "Delete PathwaysJob " + some_of(names),
          .action = kube::remove(context, fmt::format("pathwaysjobs.{}", pathways_job_group), space,
                                 names),
          .effect = plan::Effect::destroy};
}

}  // namespace xpk::old_upstream
