// The commands that reach into the workers of a workload.

#include "xpk/flow/reach.hpp"

#include <fmt/format.h>

#include "named.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/results.hpp"
#include "xpk/flow/logs.hpp"

namespace xpk::commands {
namespace {

void bind_pod(Flags& flags, monitor::PodOptions& options) {
  flags.section("Which pod");
  flags.add("--slice N", options.slice, "The slice, counted from 0. Else 0.");
  flags.add("--worker N", options.worker, "The VM within the slice, counted from 0. Else 0.");
  flags.add("--container NAME", options.container, "Else the first.").aliases = {"-c"};
}

Json json_of(const monitor::Worker& worker) {
  return {{"pod", worker.pod.name},
          {"slice", worker.pod.slice},
          {"worker", worker.pod.worker},
          {"container", worker.container}};
}

/// What has missed some of the workers is no success.
ExitCode tell_of_the_absent(Session& session, const flow::Reached& reached) {
  if (reached.absent == 0) return ExitCode::success;
  session.console().say(fmt::format("That has left out {} of {} workers, which are not running.",
                                    reached.absent, reached.absent + std::ssize(reached.workers)));
  return ExitCode::failure;
}

struct WorkloadLogs : NamedWorkload {
  monitor::PodOptions pods;
  bool follows = false;
  std::optional<std::string> tail;
  std::optional<std::string> since;
  bool shows_times = false;
  bool wants_the_failed = false;

  void bind(Flags& flags) {
    may_be_past = true;
    NamedWorkload::bind(flags);
    flags.add("--follow", follows, "Wait for the pods, and print until the workload has ended.")
        .aliases = {"-f"};
    flags.add("--tail N", tail, "Start with the last N lines.");
    flags.add("--since WHEN", since,
              "Leave out what is older than this, such as 10m or 2026-01-31T08:00:00Z.");
    flags.add("--timestamps", shows_times, "Start each line with its time.");
    bind_pod(flags, pods);
    flags.add("--all", pods.all,
              "Every pod, or all that --slice or --worker leaves. Lines start with their pod.");
    flags.add("--failed", wants_the_failed, "The worker that failed first.");
  }

  ExitCode run(Session& session) const {
    flow::LogRequest request{.pods = monitor::PodChoice::check(session.problems(), pods),
                             .follows = follows,
                             .wants_the_failed = wants_the_failed};
    if (wants_the_failed && (follows || pods.all || pods.slice || pods.worker))
      session.problems().add("--failed picks one worker that has ended",
                             "Leave out --slice, --worker, --all and --follow.");
    if (since) request.since = check_moment(session.problems(), "--since", *since, wall_time());
    if (tail) request.tail = check_number(session.problems(), "--tail", *tail, {0});
    const auto [backend, subject] = begin(session);
    LogPrinter printer(session, process::Stream::out);
    printer.shows_times = shows_times;
    try {
      if (const auto waited =
              flow::read_logs(session.run(), backend, subject, request, printer.opener()))
        session.console().say(Verdict::of(*waited).sentence);
    } catch (const Error&) {
      if (!printer.is_empty()) printer.finish();  // Ctrl-C is a usual way to end --follow.
      throw;
    }
    printer.finish();
    return ExitCode::success;
  }
};

struct WorkloadExec : NamedWorkload {
  monitor::PodOptions pods;
  Strings command;

  void bind(Flags& flags) {
    NamedWorkload::bind(flags);
    flags.add("COMMAND", command, "A program and its arguments, after --. Else bash.").is_trailing =
        true;
    bind_pod(flags, pods);
    flags.add("--all", pods.all,
              "Every pod, or all that --slice or --worker leaves, side by side and with no input.");
  }

  ExitCode run(Session& session) const {
    const monitor::PodChoice choice = monitor::PodChoice::check(session.problems(), pods);
    if (pods.all) return run_in_all(session, choice);
    if (!session.prints_text()) {
      session.refuse_output("--output has no meaning for exec, except with --all or in a dry run",
                            "The output is the command's own. Put its arguments after --.");
    }
    const auto [backend, subject] = begin(session);
    return static_cast<ExitCode>(flow::exec_in_workload(session.run(), backend, subject, choice,
                                                        command.empty() ? Strings{"bash"} : command,
                                                        session.is_interactive()));
  }

  ExitCode run_in_all(Session& session, const monitor::PodChoice& choice) const {
    if (command.empty())
      session.problems().add("--all needs a command",
                             "Put it after --: xpk workload exec NAME --all -- hostname");
    const auto [backend, subject] = begin(session);
    std::map<std::string, std::pair<std::string, std::string>> output;
    const auto print = [&](const monitor::Worker& worker, process::Stream stream,
                           std::string_view text) {
      std::string marked;
      for (const std::string_view line : lines(text))
        marked += fmt::format("[{}] {}\n", one_line(worker.pod.name), printable(line));
      session.terminal().write(stream, marked);
    };
    const auto [reached, codes] = flow::exec_in_workers(
        session.run(), backend, subject, choice, command,
        [&](const monitor::Worker& worker, std::string_view out, std::string_view err) {
          if (session.prints_text()) {
            print(worker, process::Stream::out, out);
            print(worker, process::Stream::err, err);
          } else {
            output[worker.pod.name].first += out;
            output[worker.pod.name].second += err;
          }
        });
    Json items = Json::array();
    ExitCode code = tell_of_the_absent(session, reached);
    for (const monitor::Worker& worker : reached.workers) {
      const int own = codes[items.size()];
      const auto& [out, err] = output[worker.pod.name];
      items.emplace_back(json_of(worker))
          .update({{"exit_code", own}, {"stdout", out}, {"stderr", err}});
      if (own == 0) continue;
      session.console().say(fmt::format("[{}] exited with {}.", one_line(worker.pod.name), own));
      code = static_cast<ExitCode>(own);
    }
    session.print(items, "");
    return code;
  }
};

struct WorkloadCopy : InNamespace {
  std::string source;
  std::string destination;
  monitor::PodOptions pods;

  void bind(Flags& flags) {
    flags.section("What to copy");
    flags.add("SOURCE FILE", source, "A file or a folder here, or WORKLOAD:PATH.");
    flags.add("TARGET FILE", destination,
              "The other side. A folder that exists, or ends in /, gets the copy within it.");
    bind_pod(flags, pods);
    flags.add("--all", pods.all,
              "Every pod, or all that --slice or --worker leaves. TARGET gets a folder for each.");
    InNamespace::bind(flags);
  }

  /// The length of the name in WORKLOAD:PATH, or 0 for a path on this machine.
  static std::size_t name_length(std::string_view operand) {
    const std::size_t colon = operand.find(':');
    return colon != std::string_view::npos && colon < operand.find('/') ? colon : 0;
  }

  ExitCode run(Session& session) const {
    Problems& problems = session.problems();
    const bool fetches = name_length(source) > 0;
    const std::string& remote = fetches ? source : destination;
    const std::string& local = fetches ? destination : source;
    const std::size_t length = name_length(remote);
    if (length == 0 || name_length(local) > 0 || remote.substr(length).starts_with("://")) {
      throw Error(Fault::usage,
                  "one of the two paths must be WORKLOAD:PATH, and the other on this machine",
                  "As in: xpk workload cp train:/tmp/profile .\nStart a path here with ./ if it "
                  "has a colon.");
    }
    const std::string path = remote.substr(length + 1);
    if (path.empty() || local.empty())
      problems.add("a path is empty", "Is a shell variable unset? The working directory is .");
    if (std::error_code absent; !fetches && !local.empty() &&
                                !std::filesystem::is_regular_file(local, absent) &&
                                !std::filesystem::is_directory(local, absent))
      problems.add("there is no file or folder " + local);
    const monitor::PodChoice choice = monitor::PodChoice::check(problems, pods);
    const auto [backend, subject] = NamedWorkload{{*this}, remote.substr(0, length)}.begin(session);
    const flow::Copied copied =
        fetches ? flow::copy_from_workers(session.run(), backend, subject, choice, path, local)
                : flow::copy_to_workers(session.run(), backend, subject, choice, local, path);
    Json items = Json::array();
    for (const monitor::Worker& worker : copied.reached.workers) {
      const std::string& place = copied.paths[items.size()];
      items.emplace_back(json_of(worker))["path"] = place;
    }
    const std::string workers = choice.is_one_pod ? copied.reached.workers.front().pod.name
                                                  : count_of(std::ssize(items), "worker");
    session.print(items,
                  one_line(fetches ? fmt::format("Copied {} from {} to {}.", path, workers,
                                                 choice.is_one_pod ? copied.paths.front() : local)
                                   : fmt::format("Copied {} to {} in {}.", local, path, workers)) +
                      "\n");
    return tell_of_the_absent(session, copied.reached);
  }
};

struct WorkloadPortForward : NamedWorkload {
  std::optional<std::string> port;
  monitor::PodOptions pod;

  void bind(Flags& flags) {
    NamedWorkload::bind(flags);
    flags.add(
        "PORT", port,
        "The worker's port. LOCAL:PORT gives it another number here, and :PORT any free one.");
    bind_pod(flags, pod);
  }

  ExitCode run(Session& session) {
    if (flag && !port) port = std::exchange(operand, std::nullopt);
    if (!port)
      session.problems().add("no port is named", "As in: xpk workload port-forward train 6006");
    const monitor::Ports ports = monitor::Ports::check(session.problems(), port.value_or("1"));
    const monitor::PodChoice choice = monitor::PodChoice::check(session.problems(), pod);
    const auto [backend, subject] = begin(session);
    flow::forward_port(
        session.run(), backend, subject, choice, ports,
        [&](const monitor::Worker& worker, int local) {
          Json document = json_of(worker);
          document.update(
              {{"address", "127.0.0.1"}, {"local_port", local}, {"port", ports.remote}});
          session.print(
              document,
              fmt::format("http://127.0.0.1:{} leads to port {} of {}. Ctrl-C ends that.\n", local,
                          ports.remote, one_line(worker.pod.name)));
        });
  }
};

}  // namespace

Commands workload_reach_commands() {
  return {
      {.name = "workload logs",
       .summary = "Print the log of a workload's first worker, or of any or all.",
       .examples = "xpk workload logs train --cluster demo --follow\n"
                   "xpk workload logs train --cluster demo --slice 1 --worker 3\n"
                   "xpk workload logs train --cluster demo --failed --tail 50\n"
                   "xpk workload logs train --cluster demo --all --since 10m --timestamps",
       .handler = argv::reads<WorkloadLogs>},
      {.name = "workload exec",
       .summary = "Open a shell in a running worker, or run a command in one or all.",
       .examples = "xpk workload exec train --cluster demo\n"
                   "xpk workload exec train --cluster demo --worker 3 -- ls -l /tmp\n"
                   "xpk workload exec train --cluster demo --all -- df -h /tmp",
       .handler = argv::reads<WorkloadExec>},
      {.name = "workload cp",
       .summary = "Copy a file or a folder from or to running workers.",
       .examples = "xpk workload cp train:/tmp/profile . --cluster demo\n"
                   "xpk workload cp . train:/tmp/code --all --cluster demo",
       .handler = argv::reads<WorkloadCopy>},
      {.name = "workload port-forward",
       .summary = "Reach a port of a running worker from this machine.",
       .examples = "xpk workload port-forward train 6006 --cluster demo",
       .handler = argv::reads<WorkloadPortForward>},
  };
}

}  // namespace xpk::commands
