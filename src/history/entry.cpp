#include "xpk/history/entry.hpp"

#include <fmt/format.h>

namespace xpk::history {
namespace {

Place parse_place(const Json& fields) {
  Place place{.cluster = text_at(fields, "/cluster"),
              .space = text_at(fields, "/namespace"),
              .context = {.name = text_at(fields, "/context"),
                          .kubeconfig = text_at(fields, "/kubeconfig")},
              .zone = text_at(fields, "/zone"),
              .team = text_at(fields, "/team")};
  if (const std::string project = text_at(fields, "/project"); !project.empty())
    place.gke = {
        .project = project, .location = text_at(fields, "/location"), .name = place.cluster};
  return place;
}

Json json_of(const Place& place) {
  Json fields = {
      {"cluster", place.cluster}, {"namespace", place.space}, {"context", place.context.name}};
  if (!place.team.empty()) fields["team"] = place.team;
  if (!place.context.kubeconfig.empty()) fields["kubeconfig"] = place.context.kubeconfig.string();
  if (place.gke)
    fields.update(
        {{"project", place.gke->project}, {"location", place.gke->location}, {"zone", place.zone}});
  return fields;
}

Job parse_job(const Json& fields) {
  return {.name = text_at(fields, "/name"),
          .uid = text_at(fields, "/uid"),
          .member = kube::Member::parse(at(fields, "/sweep")),
          .outcome = text_at(fields, "/outcome"),
          .message = text_at(fields, "/message"),
          .ended = text_at(fields, "/ended"),
          .is_settled = flag_at(fields, "/settled")};
}

Json json_of(const Job& job) {
  Json fields = {{"name", job.name},       {"uid", job.uid},     {"outcome", job.outcome},
                 {"message", job.message}, {"ended", job.ended}, {"settled", job.is_settled}};
  if (job.member) fields["sweep"] = job.member->json();
  return fields;
}

}  // namespace

Place Place::of(const access::Link& link, const std::string& space) {
  return {.cluster = link.cluster, .space = space, .context = link.context, .gke = link.gke};
}

void Job::learn(const kube::Workload& seen) {
  if (seen.is_being_deleted && !has_ended(seen.state)) {
    if (outcome == Job().outcome) outcome = "deleted";
    is_settled = true;
    return;
  }
  const bool is_over = has_ended(seen.state) || seen.state == kube::WorkloadState::rehearsed;
  outcome = is_over ? std::string(name_of(seen.state)) : Job().outcome;
  message = is_over ? seen.message : "";
  ended = is_over ? seen.since : "";
  is_settled = is_over && (seen.is_active || seen.is_being_deleted);  // Else it may be resumed.
}

std::optional<kube::Workload> Job::as_it_ended() const {
  for (const auto state : {kube::WorkloadState::succeeded, kube::WorkloadState::failed}) {
    if (outcome != name_of(state)) continue;
    return kube::Workload{.name = name,
                          .owner_kind = "JobSet",
                          .owner_uid = uid,
                          .member = member,
                          .state = state,
                          .message = message,
                          .since = ended};
  }
  return std::nullopt;
}

Entry Entry::parse(const std::string& text, const std::string& source) {
  const Json fields = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (number_at(fields, "/format") > format) {
    throw Error(Fault::failure,
                fmt::format("{} has format {}, and this xpk reads up to {}", source,
                            number_at(fields, "/format"), format),
                "Upgrade xpk.");
  }
  Entry entry{.name = text_at(fields, "/name"),
              .submitted = text_at(fields, "/submitted"),
              .place = parse_place(at(fields, "/place")),
              .hardware = text_at(fields, "/hardware"),
              .provenance = workload::Provenance::parse(at(fields, "/ran"))};
  std::ranges::transform(at(fields, "/workloads"), std::back_inserter(entry.jobs), parse_job);
  if (number_at(fields, "/format") != format || entry.jobs.empty() ||
      entry.place.context.name.empty())
    throw Error(Fault::failure, source + " is damaged", "Remove it, or mend its JSON.");
  return entry;
}

std::string Entry::text() const {
  Json fields = {{"format", format},        {"name", name},         {"submitted", submitted},
                 {"place", json_of(place)}, {"hardware", hardware}, {"ran", provenance.json()}};
  for (const Job& job : jobs) fields["workloads"].push_back(json_of(job));
  return fields.dump(1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

const Job* Entry::find(const std::string& wanted) const {
  const auto found = std::ranges::find(jobs, wanted, &Job::name);
  return found == jobs.end() ? nullptr : &*found;
}

}  // namespace xpk::history
