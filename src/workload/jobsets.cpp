#include "xpk/workload/jobsets.hpp"

#include <fmt/format.h>

#include "xpk/access/old_upstream.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/owners.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/views.hpp"

namespace xpk::workload {

std::string jobsets_path(const std::string& space) {
  return fmt::format("/apis/{}/{}jobsets", kube::jobset_api, kube::scope_of(space));
}

plan::Step get_jobset(const kube::Context& context, const std::string& space,
                      const std::string& name) {
  // As a list, so that "not found" can only mean that JobSet is not installed.
  return kube::get_path(context, "workload " + name,
                        jobsets_path(space) + "?fieldSelector=metadata.name%3D" + name);
}

kube::Collection member_collection(const std::string& space, const std::string& sweep) {
  return {.what = "the members of sweep " + sweep,
          .path = jobsets_path(space),
          .query = fmt::format("labelSelector={}%3D{}", kube::label::sweep, sweep)};
}

Error no_jobset_api(const std::string& cluster) {
  return {Fault::failure, fmt::format("cluster {} does not have JobSet", cluster),
          "`xpk doctor` prints the command that installs it."};
}

Json jobset_of(const plan::Outcome& reply, const std::string& cluster) {
  if (!reply.answered()) throw no_jobset_api(cluster);
  return kube::first_item_of(reply);
}

Stored summarise(const Json& jobset, const std::string& me) {
  const kube::Workload summary = kube::JobSet::parse(jobset).summary;
  return {.name = summary.name,
          .uid = summary.owner_uid,
          .record = kube::workload_name_for("JobSet", summary.name, summary.owner_uid),
          .state = summary.state == kube::WorkloadState::queued
                       ? "not running"
                       : std::string(name_of(summary.state)),
          .owner = kube::is_anothers(summary.submitter, me) ? summary.submitter : "",
          .pathways_job = old_upstream::pathways_job_of(jobset),
          .summary = summary};
}

}  // namespace xpk::workload
