#include <unistd.h>

#include <cstdlib>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/flow/inspect.hpp"
#include "xpk/queueing/usage.hpp"

namespace xpk::commands {
namespace {

struct Info : InNamespace {
  bool only_local = false;
  bool only_cluster = false;

  void bind(Flags& flags) {
    flags.section("Which queues");
    flags.add("--localqueue", only_local, "Only the LocalQueues of the namespace.");
    flags.add("--clusterqueue", only_cluster, "Only the ClusterQueues.");
    InNamespace::bind(flags);
  }

  ExitCode run(Session& session) {
    if (only_local && only_cluster) {
      session.problems().add("--localqueue and --clusterqueue contradict each other",
                             "Pass one of them, or neither to see both.");
    }
    if (target.space == "") target.space.reset();  // As upstream.
    if (only_cluster && (target.space || target.team)) {
      session.problems().note(fmt::format("{} has no effect: ClusterQueues belong to no namespace.",
                                          target.team ? "--team" : "--namespace"));
    }
    flow::Backend& backend = session.begin(target);
    const flow::Queues found =
        flow::read_queues(session.run(), backend,
                          only_cluster ? std::nullopt : std::optional(backend.target().space));

    const process::Terminal& terminal = session.terminal();
    Json document;
    Strings blocks;
    const auto add = [&](const char* key, const char* title,
                         std::span<const queueing::Queue> queues) {
      document[key] = queueing::usage_json(queues);
      blocks.push_back(fmt::format(
          "{}\n{}", terminal.paint(process::Colour::bold, title, process::Stream::out),
          terminal.columns(process::Stream::out) ? queueing::usage_bars(queues, terminal)
                                                 : queueing::usage_table(queues)));
      for (const queueing::Queue& queue : queues) {
        if (queue.why_inactive.empty()) continue;
        session.console().note(
            fmt::format("{} admits nothing: {}", queue.name, queue.why_inactive));
      }
    };
    if (!only_cluster) add("local_queues", "Local Queues usage", found.local_queues);
    if (!only_local) add("cluster_queues", "Cluster Queues usage", found.cluster_queues);
    session.print(document, join(blocks, "\n"));
    return ExitCode::success;
  }
};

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

struct Inspector : InNamespace {
  std::string workload;
  bool prints_all = false;

  void bind(Flags& flags) {
    flags.section("Report");
    flags.add("--workload WORKLOAD", workload, "Add this workload in full.");
    flags.add("--print-to-terminal", prints_all, "Print the report as well as saving it.");
    InNamespace::bind(flags);
  }

  ExitCode run(Session& session) const {
    if (!workload.empty()) check_name(session.problems(), "--workload", workload);
    flow::Backend& backend = session.begin(target);
    const std::vector<monitor::Section> sections =
        flow::inspect(session.run(), backend, backend.target().space, workload);
    const std::string report = monitor::as_report(sections);
    const Path path = save_report(backend.target().cluster, report);

    Json items = Json::array();
    for (const monitor::Section& section : sections) {
      items.push_back(
          {{"title", section.title}, {"command", section.command}, {"failed", section.has_failed}});
      if (prints_all) items.back()["text"] = section.text;
      if (!section.has_failed) continue;
      session.console().warn(Error(Fault::failure, "a section failed: " + section.title,
                                   std::string(trim(section.text))));
    }
    session.print({{"path", path.string()}, {"sections", std::move(items)}},
                  fmt::format("{}The report is in {}\n", prints_all ? report : "", path.string()));
    return std::ranges::any_of(sections, &monitor::Section::has_failed) ? ExitCode::failure
                                                                        : ExitCode::success;
  }
};

void print_findings(Session& session, std::span<const cluster::Finding> findings) {
  using process::Colour;
  constexpr auto grades = std::to_array<std::pair<std::string_view, Colour>>(
      {{"ok", Colour::green}, {"warning", Colour::yellow}, {"failed", Colour::red}});
  Json items = Json::array();
  std::string text;
  for (const cluster::Finding& finding : findings) {
    const auto& [grade, colour] = grades.at(static_cast<std::size_t>(finding.grade));
    items.push_back({{"name", finding.subject},
                     {"status", grade},
                     {"detail", finding.detail},
                     {"remedy", finding.remedy}});
    text += fmt::format(
        "{}  {:<23}  {}{}\n",
        session.terminal().paint(colour, fmt::format("{:<7}", grade), process::Stream::out),
        finding.subject, one_line(finding.detail),
        finding.remedy.empty() ? "" : "  ->  " + one_line(finding.remedy));
  }
  session.print(items, text);
}

struct Doctor {
  Choice target{.flag_only = true};

  void bind(Flags& flags) { commands::bind(flags, target); }

  ExitCode run(Session& session) const {
    const std::vector<cluster::Finding> findings =
        backend::examine(session.run(), session.chooser(target));
    print_findings(session, findings);
    return std::ranges::count(findings, cluster::Finding::Grade::failed,
                              &cluster::Finding::grade) == 0
               ? ExitCode::success
               : ExitCode::failure;
  }
};

}  // namespace

Commands diagnose_commands() {
  return {
      {.name = "info",
       .summary = "Show a cluster's queues, and how much of their quota is in use.",
       .examples = "xpk info --cluster demo",
       .handler = argv::reads<Info>},
      {.name = "inspector",
       .summary = "Save a report on a cluster, fit to hand to whoever helps you.",
       .examples = "xpk inspector --cluster demo --workload train",
       .handler = argv::reads<Inspector>},
      {.name = "doctor",
       .summary = "Check this machine and, with --cluster, a cluster, and say how to mend them.",
       .examples = "xpk doctor\nxpk doctor --cluster demo\nxpk doctor --local",
       .handler = argv::reads<Doctor>},
  };
}

}  // namespace xpk::commands
