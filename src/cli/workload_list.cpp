#include "commands.hpp"
#include "workload_selection.hpp"
#include "xpk/base/table.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cli {
namespace {

Json json_of(const kube::Workload& workload) {
  const auto or_null = [](const std::optional<std::int64_t>& count) {
    return count ? Json(*count) : Json();
  };
  return {
      {"name", workload.name},
      {"kind", workload.owner_kind},
      {"namespace", workload.space},
      {"state", kube::name_of(workload.state)},
      {"message", workload.message},
      {"since", workload.since},
      {"created", workload.created},
      {"priority", workload.priority},
      {"vms_needed", workload.vms_needed},
      {"vms_running", or_null(workload.vms_running)},
      {"vms_done", or_null(workload.vms_done)},
  };
}

/// The columns are upstream's, because scripts cut them out by position.
std::string table_of(std::span<const kube::Workload> workloads) {
  const auto count = [](const std::optional<std::int64_t>& number) {
    return number ? std::to_string(*number) : "";
  };
  std::vector<Strings> rows = {{"Jobset Name", "Created Time", "Priority", "TPU/GPU VMs Needed",
                                "TPU/GPU VMs Running/Ran", "TPU/GPU VMs Done", "Status",
                                "Status Message", "Status Time"}};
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
    std::ranges::replace(row, std::string(), "<none>");
    rows.push_back(std::move(row));
  }
  return format_table(rows);
}

struct WorkloadList {
  TargetOptions target;
  workload::FilterOptions filter_options;

  void bind(Flags& flags) {
    cli::bind(flags, filter_options);
    cli::bind(flags, target);
  }

  ExitCode run(Session& session) const {
    const workload::Filter filter(session.problems(), filter_options);
    const access::Target cluster = session.begin(target);
    if (session.is_dry_run()) {
      const kube::Context context = access::Link::assumed(cluster).context;
      session.show(plan::Plan({first_page_of_workloads(context, kube::default_namespace)}));
      return ExitCode::success;
    }
    std::vector<kube::Workload> workloads;
    const access::Link link = session.connect(cluster, [&](const access::Link& trial) {
      workloads = filter.apply(read_workloads(session, trial, kube::default_namespace));
    });

    Json items = Json::array();
    if (!session.prints_text()) {
      for (const kube::Workload& workload : workloads) items.push_back(json_of(workload));
    }
    session.print(items, table_of(workloads));
    if (link.gke && session.prints_text()) {
      session.console().say(
          "In the Cloud console: " +
          gcloud::console_url(link.gke->project, "kubernetes/aiml/deployments/jobs"));
    }
    return ExitCode::success;
  }
};

}  // namespace

Command workload_list() {
  return {.name = "workload list",
          .summary = "List the workloads of a cluster, each with its state.",
          .examples =
              "xpk workload list --cluster demo\n"
              "xpk workload list --cluster demo --filter-by-status QUEUED --output json",
          .kind = Command::Kind::reads,
          .declare = declare<WorkloadList>};
}

}  // namespace xpk::cli
