#include "xpk/monitor/inspector.hpp"

#include <cstdlib>

#include <fmt/format.h>

#include "commands.hpp"
#include "workload_selection.hpp"
#include "xpk/access/controllers.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/monitor/describe.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::cli {
namespace {

using monitor::Probe;
using monitor::Section;

/// A new temporary file that only the user can read.
Path save_report(const std::string& cluster, std::string_view report) {
  constexpr std::string_view ending = ".txt";
  std::string path = std::filesystem::temp_directory_path() /
                     fmt::format("xpk-inspector-{}-XXXXXX{}", cluster, ending);
  const Descriptor file(::mkstemps(path.data(), ending.size()));
  if (file && write_all(file.get(), report)) return path;
  throw Error(Fault::failure,
              fmt::format("cannot write {}: {}", path, std::generic_category().message(errno)));
}

struct Inspector {
  TargetOptions target;
  std::string space = kube::default_namespace;
  std::string workload;
  bool prints_all = false;

  void bind(Flags& flags) {
    flags.section("Report");
    flags.add("--workload WORKLOAD", workload, "Add this workload in full.");
    flags.add("--print-to-terminal", prints_all, "Print the report as well as saving it.");
    cli::bind(flags, target);
    bind_namespace(flags, space);
  }

  /// Without a link, only the cloud is asked.
  std::vector<Probe> probes(const access::Target& cluster,
                            const std::optional<access::Link>& link) const {
    std::vector<Probe> all;
    if (cluster.place) all = monitor::cloud_probes(*cluster.place, cluster.cluster);
    if (link) append(all, monitor::cluster_probes(*link, space));
    return all;
  }

  plan::Plan outline(const access::Target& cluster) const {
    const access::Link link = access::Link::assumed(cluster);
    plan::Plan plan;
    for (const Probe& probe : probes(cluster, link)) plan.add(probe.read);
    plan.add(first_page_of_workloads(link.context, space));
    if (workload.empty()) return plan;
    const monitor::Subject subject{.link = link, .space = space, .name = workload};
    return plan.then(monitor::outline_status(subject)).then(monitor::outline_evidence(subject));
  }

  std::vector<Section> collect(Session& session, const access::Target& cluster) const {
    plan::Executor& executor = session.executor();
    std::vector<Section> sections;
    std::optional<access::Link> link;
    try {
      link = session.connect(cluster, [&](const access::Link& trial) {
        executor.read(access::get_kueue_api(trial.context));
      });
    } catch (const plan::StepError& error) {
      sections.push_back(monitor::failed_section("Reaching the cluster", error));
    }
    append(sections, monitor::run_probes(executor, probes(cluster, link)));
    if (!link) return sections;
    append(sections, monitor::run_probes(executor, monitor::further_probes(*link, sections)));
    append(sections, monitor::inspect_workloads(executor, *link, space));
    if (!workload.empty()) {
      append(sections, monitor::inspect_workload(
                           executor, {.link = *link, .space = space, .name = workload}));
    }
    if (link->gke) sections.push_back(monitor::console_links(*link->gke, space, workload));
    return sections;
  }

  ExitCode run(Session& session) const {
    if (!workload.empty()) check_name(session.problems(), "--workload", workload);
    workload::check_namespace(session.problems(), space);
    const access::Target cluster = session.begin(target);
    if (session.is_dry_run()) {
      session.show(outline(cluster));
      return ExitCode::success;
    }
    const std::vector<Section> sections = collect(session, cluster);
    const std::string report = monitor::as_report(sections);
    const Path path = save_report(cluster.cluster, report);

    Json items = Json::array();
    for (const Section& section : sections) {
      items.push_back(
          {{"title", section.title}, {"command", section.command}, {"failed", section.has_failed}});
      if (prints_all) items.back()["text"] = section.text;
      if (!section.has_failed) continue;
      session.console().warn(Error(Fault::failure, "a section failed: " + section.title,
                                   std::string(trim(section.text))));
    }
    session.print({{"path", path.string()}, {"sections", std::move(items)}},
                  fmt::format("{}The report is in {}\n", prints_all ? report : "", path.string()));
    return std::ranges::any_of(sections, &Section::has_failed) ? ExitCode::failure
                                                               : ExitCode::success;
  }
};

}  // namespace

Command inspector() {
  return {.name = "inspector",
          .summary = "Save a report on a cluster, fit to hand to whoever helps you.",
          .examples = "xpk inspector --cluster demo --workload train",
          .kind = Command::Kind::reads,
          .declare = declare<Inspector>};
}

}  // namespace xpk::cli
