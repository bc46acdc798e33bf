#include "xpk/workload/listing.hpp"

#include <map>

#include <fmt/format.h>

#include "xpk/base/suggestions.hpp"
#include "xpk/base/table.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/views.hpp"
#include "xpk/workload/jobsets.hpp"

namespace xpk::workload {

namespace {

std::optional<std::vector<kube::Workload>> list_any(plan::Executor& executor,
                                                    const access::Link& link,
                                                    const std::string& space) {
  if (link.abilities.runs_pods) return kube::list_workloads(executor, link.context, space);
  const auto summary_of = [](const Json& object) { return kube::JobSet::parse(object).summary; };
  auto jobsets = kube::list(executor, link.context,
                            {.what = "the workloads", .path = jobsets_path(space)}, summary_of);
  if (!jobsets) return jobsets;
  append(*jobsets,
         kube::list_any(executor, link.context, kube::batch_job_collection(space), summary_of));
  return kube::in_listing_order(std::move(*jobsets));
}

}  // namespace

Error no_kueue(const std::string& cluster) {
  return {Fault::failure, fmt::format("cluster {} does not have Kueue", cluster),
          "`xpk doctor` prints the command that installs it."};
}

std::vector<kube::Workload> read_workloads(plan::Executor& executor, const access::Link& link,
                                           const std::string& space) {
  auto workloads = list_any(executor, link, space);
  if (!workloads) throw no_kueue(link.cluster);
  return std::move(*workloads);
}

Error no_such_workload(plan::Executor& executor, const access::Link& link, const std::string& space,
                       const std::string& name) {
  Strings names;
  for (const auto& other :
       list_any(executor, link, space).value_or(std::vector<kube::Workload>())) {
    if (other.member && other.member->sweep == name) {
      return {Fault::failure, name + " is a sweep, and this command is for one workload",
              fmt::format("Name one of its members, such as {}.", other.name)};
    }
    if (other.name != name) {
      names.push_back(other.name);
    } else if (other.owner_kind == "Job") {
      return {
          Fault::failure, name + " is a Job, and this command is for JobSets",
          fmt::format("For a batch job, use `xpk job info {0}` and `xpk job cancel {0}`.", name)};
    }
  }
  return {Fault::failure, fmt::format("cluster {} has no workload {}", link.cluster, name),
          did_you_mean(nearest(name, names), "`xpk workload list` shows all.")};
}

Json json_of(const kube::Workload& workload) {
  const auto or_null = [](const std::optional<std::int64_t>& count) {
    return count ? Json(*count) : Json();
  };
  return {
      {"name", workload.name},
      {"kind", workload.owner_kind},
      {"namespace", workload.space},
      {"team", workload.team.empty() ? Json() : Json(workload.team)},
      {"owner", workload.submitter.empty() ? Json() : Json(workload.submitter)},
      {"state", kube::name_of(workload.state)},
      {"message", workload.message},
      {"since", workload.since},
      {"created", workload.created},
      {"priority", workload.priority},
      {"vms_needed", workload.vms_needed},
      {"vms_running", or_null(workload.vms_running)},
      {"vms_done", or_null(workload.vms_done)},
      {"sweep", workload.member ? Json(workload.member->sweep) : Json()},
      {"values", workload.member ? workload.member->variables() : Json()},
  };
}

std::string hardware_text(const kube::Hardware& hardware) {
  static const auto slices = [] {
    std::map<std::pair<std::string, std::string>, hardware::Device> by_labels;
    for (const hardware::Device& device : hardware::all_devices()) {
      if (device.kind == hardware::Kind::tpu)
        by_labels.emplace(std::pair(device.accelerator, device.topology.text()), device);
    }
    return by_labels;
  }();
  if (const auto slice = slices.find({hardware.accelerator, hardware.topology});
      slice != slices.end()) {
    const std::int64_t count = hardware.chips / slice->second.chips();
    return (count > 1 ? fmt::format("{} x ", count) : "") + slice->second.device_type;
  }
  if (hardware.resource.empty()) return "";
  if (hardware.resource == "cpu") return count_of(hardware.chips, "vCPU");
  return count_of(hardware.chips, hardware.resource == "nvidia.com/gpu" ? "GPU" : "chip");
}

std::string table_of(std::span<const kube::Workload> workloads, bool all_teams) {
  const auto count = [](const std::optional<std::int64_t>& number) {
    return number ? std::to_string(*number) : "";
  };
  std::vector<Strings> rows = {{"Jobset Name", "Created Time", "Priority", "TPU/GPU VMs Needed",
                                "TPU/GPU VMs Running/Ran", "TPU/GPU VMs Done", "Status",
                                "Status Message", "Status Time"}};
  if (all_teams) append(rows.front(), {"Team", "Owner"});
  const bool has_members =
      std::ranges::any_of(workloads, [](auto& one) { return one.member.has_value(); });
  if (has_members) rows.front().emplace_back("Values");
  for (const kube::Workload& workload : workloads) {
    Strings row = {workload.name,
                   workload.created,
                   workload.priority,
                   count(workload.vms_needed),
                   count(workload.vms_running),
                   count(workload.vms_done),
                   std::string(kube::name_of(workload.state)),
                   workload.message,
                   workload.since};
    if (all_teams) append(row, {workload.space, workload.submitter});
    if (has_members) row.push_back(workload.member ? join(workload.member->values, " ") : "");
    std::ranges::replace(row, std::string(), "<none>");
    rows.push_back(std::move(row));
  }
  return format_table(rows);
}

}  // namespace xpk::workload
