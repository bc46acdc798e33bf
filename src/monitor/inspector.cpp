#include "xpk/monitor/inspector.hpp"

#include <fmt/format.h>

#include "xpk/base/yaml.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/monitor/describe.hpp"
#include "xpk/plan/secrets.hpp"
#include "xpk/workload/create.hpp"
#include "xpk/workload/filter.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::monitor {
namespace {

std::string safe(std::string_view text) { return plan::mask_secrets(printable(text)); }

/// Which variables hold secrets is not known here, so none keeps its value.
Json without_values(Json object) {
  if (!object.is_structured()) return object;
  if (object.is_object()) {
    object.erase("managedFields");
    object.erase("kubectl.kubernetes.io/last-applied-configuration");  // A copy of all of it.
    // These repeat the variables.
    object.erase(workload::spec_annotation);
    object.erase(kube::sweep_annotation);
  }
  for (const auto& [key, value] : object.items()) {
    value = without_values(std::move(value));
    if (key != "env" || !value.is_array()) continue;
    for (Json& variable : value) {
      if (variable.contains("value")) variable["value"] = "***";
    }
  }
  return object;
}

/// The values of a sweep are variables too.
std::string table_without_values(std::vector<kube::Workload> workloads) {
  for (kube::Workload& workload : workloads) workload.member.reset();
  return safe(workload::table_of(workloads));
}

std::string text_without_values(Description description) {
  description.provenance.spec.clear();
  if (description.workload.member) description.workload.member->values = {"***"};
  return safe(as_text(description));
}

Section section_of(const Probe& probe, const plan::Outcome& outcome) {
  Section section{.title = probe.read.title};
  if (outcome.status == plan::Outcome::Status::failed) {
    section.has_failed = true;
    section.text = safe(outcome.failure.cause + "\n" + outcome.failure.hint);
  } else {
    try {
      section.text = safe(probe.render ? probe.render(outcome) : outcome.out);
    } catch (const Error& error) {
      section = failed_section(section.title, error);
    }
  }
  section.command = shell_join(probe.read.first_run()->argv);
  return section;
}

}  // namespace

Section failed_section(std::string title, const Error& error) {
  if (error.fault() == Fault::interrupted) throw Error(error);
  std::string text;
  for (const Problem& problem : error.problems()) {
    text += fmt::format("{}\n{}\n", problem.message, problem.hint);
  }
  return {.title = std::move(title), .text = safe(text), .has_failed = true};
}

std::vector<Section> run_probes(plan::Executor& executor, std::span<const Probe> probes) {
  plan::Plan plan;
  for (const Probe& probe : probes) plan.add(probe.read);
  const std::vector<plan::Outcome> outcomes = executor.attempt(plan, plan::Progress::Style::quiet);
  std::vector<Section> sections;
  std::ranges::transform(probes, outcomes, std::back_inserter(sections), section_of);
  return sections;
}

std::vector<Section> inspect_workloads(plan::Executor& executor, const access::Link& link,
                                       const std::string& space) {
  try {
    const std::vector<kube::Workload> all = workload::read_workloads(executor, link, space);
    std::vector<Section> sections;
    for (const char* status : {"EVERYTHING", "QUEUED", "RUNNING"}) {
      Problems none;
      const workload::Filter filter(none, {.status = status});
      sections.push_back(
          {.title = fmt::format("Workloads: {}", status),
           .command =
               fmt::format("xpk workload list --namespace={} --filter-by-status={}", space, status),
           .text = table_without_values(filter.apply(all))});
    }
    return sections;
  } catch (const Error& error) {
    return {failed_section("Workloads", error)};
  }
}

std::vector<Section> inspect_workload(plan::Executor& executor, const Subject& subject) {
  std::vector<Section> sections;
  const std::string title = "Workload " + subject.name;
  try {
    const std::optional<Status> status = read_status(executor, subject);
    if (!status) {
      throw workload::no_such_workload(executor, subject.link, subject.space, subject.name);
    }
    const auto object_section = [&](const char* what, const char* resource, const Json& object) {
      const plan::Run get =
          kube::kubectl(subject.link.context, {"get", resource, kube::name_of(object),
                                               "--namespace=" + subject.space, "--output=yaml"});
      return Section{
          .title = title + what, .command = shell_join(get.argv), .text = to_yaml(masked(object))};
    };
    sections = {
        {.title = title,
         .command = fmt::format("xpk workload list --namespace={} --workload={}", subject.space,
                                subject.name),
         .text = table_without_values({status->summary()})},
        object_section(": its JobSet", kube::jobsets, status->jobset.object),
    };
    if (!status->record.is_null()) {
      sections.push_back(object_section(": Kueue's record", kube::kueue_workloads, status->record));
    }
    sections.push_back({.title = title + ": why it is in its state",
                        .command = fmt::format("xpk workload describe {} --namespace={}",
                                               subject.name, subject.space),
                        .text = text_without_values(
                            describe(read_evidence(executor, subject, *status, Rivals::always)))});
  } catch (const Error& error) {
    sections.push_back(failed_section(title, error));
  }
  return sections;
}

Section console_links(const gcloud::ClusterRef& cluster, const std::string& space,
                      const std::string& workload) {
  const auto page = [&](const std::string& path) {
    return gcloud::console_url(cluster.project, path);
  };
  std::string text = fmt::format(
      "Cluster: {}\nIts workloads: {}&pageState=((gke%2F{}%2F{}))\nIAM: {}\nQuotas: {}\n",
      page(
          fmt::format("kubernetes/clusters/details/{}/{}/details", cluster.location, cluster.name)),
      page("kubernetes/workload/overview"), cluster.location, cluster.name, page("iam-admin/iam"),
      page("iam-admin/quotas"));
  if (!workload.empty()) {
    text += fmt::format("Workload {}: {}\nIts log: {}\n", workload,
                        workload::details_url(cluster, space, workload),
                        workload::logs_url(cluster, space, workload));
  }
  return {.title = "In the Cloud console", .text = text};
}

Json masked(Json object) { return plan::masked_object(without_values(std::move(object)), {}); }

std::string as_report(std::span<const Section> sections) {
  constexpr std::size_t rule_width = 80;
  std::string report;
  for (const Section& section : sections) {
    if (!section.command.empty()) report += fmt::format("Command: {}\n", section.command);
    const std::string_view text = trim(section.text);
    report += fmt::format("Command Description: {}\n\n{}{}\n{}\n", section.title,
                          section.has_failed ? "FAILED: " : "", text.empty() ? "(none)" : text,
                          std::string(rule_width, '='));
  }
  return report;
}

}  // namespace xpk::monitor
