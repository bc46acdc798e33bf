#include "xpk/backend/gke/gke.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/container.hpp"

namespace xpk::backend {

void Gke::open(Run& run, const Strings& /*cloud_flags*/) {
  const std::string project = project_.empty() ? "<PROJECT>" : project_;
  const gcloud::Place place = location_.empty() && needs_a_zone
                                  ? gcloud::Place{project, "<ZONE>", "<REGION>"}
                                  : gcloud::Place::at(project, location_);
  target_.place = named_ = project_.empty() || (location_.empty() && needs_a_zone)
                               ? run.observe(place, [&] { return ask_gcloud_for_the_place(run); })
                               : place;
  if (target_.place->zone.empty() && !target_.cluster.empty())
    run.note(target_.place->region + " is a region, so xpk looks only for a regional cluster.");
}

gcloud::Place Gke::ask_gcloud_for_the_place(Run& run) {
  const gcloud::Defaults defaults = gcloud::read_defaults(run.executor());
  const std::string project = project_.empty() ? defaults.project : project_;
  const std::string location = location_.empty() ? defaults.zone : location_;
  Problems problems;
  if (project.empty()) {
    problems.add("no project is named", "Pass --project, or: xpk config set project-id ID");
  } else {
    gcloud::check_project(problems, "gcloud's core/project", project);
  }
  if (!location.empty()) {
    gcloud::check_location(problems, "gcloud's compute/zone", location);
  } else if (needs_a_zone) {
    problems.add("no zone is named", "Pass --zone, or: xpk config set zone ZONE");
  }
  problems.raise(Fault::usage);
  return gcloud::Place::at(project, location);
}

flow::Provisioned Gke::provision(Run& run, const cluster::Spec& spec) {
  const gcloud::Place& place = target_.place.value();
  if (place.zone.empty() && spec.zone.empty() &&
      (spec.makes_pools() || spec.autoprovisioning || spec.slicing != access::Slicing::none)) {
    throw Error(Fault::usage,
                fmt::format("{} is a region, and the nodes need a zone", place.region),
                fmt::format("Pass one that has the hardware, such as --zone={}-a.", place.region));
  }
  return spec.fallback && spec.slices > 0 ? fail_over(run, *this, spec)
                                          : bring_to_spec(run, *this, spec);
}

std::vector<gcloud::Cluster> Gke::list(Run& run) {
  const plan::Step listing = gcloud::list_clusters(target_.place.value());
  run.stop_unless_real(plan::Plan({listing}));
  return gcloud::clusters_in(*target_.place, run.executor().read(listing));
}

}  // namespace xpk::backend
