#include "workload_subject.hpp"

#include <fmt/format.h>

#include "workload_selection.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/workload/listing.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::cli {

void NamedWorkload::bind(Flags& flags) {
  flags.section("Workload");
  flags.add("WORKLOAD", operand, "The workload.");
  flags.add("--workload WORKLOAD", flag, "Another way to name it.");
  cli::bind(flags, target);
  bind_namespace(flags, space);
  flags.section("Workload");
}

NamedWorkload::Found NamedWorkload::look_up(Session& session) const {
  Problems& problems = session.problems();
  const std::string name = operand.value_or(flag.value_or(""));
  if (!operand && !flag) {
    problems.add("no workload is named", "Give its name. `xpk workload list` shows them.");
  } else if (flag && *flag != name) {
    problems.add(fmt::format("two workloads are named, {} and {}", name, *flag), "Give one.");
  } else {
    check_name(problems, "the workload's name", name);
  }
  workload::check_namespace(problems, space);
  const access::Target cluster = session.begin(target);

  Found found{.subject = {.link = access::Link::assumed(cluster), .space = space, .name = name}};
  if (session.is_dry_run()) return found;
  found.subject.link = session.connect(cluster, [&](const access::Link& trial) {
    found.status =
        monitor::read_status(session.executor(), {.link = trial, .space = space, .name = name});
  });
  return found;
}

NamedWorkload::Found NamedWorkload::find(Session& session) const {
  Found found = look_up(session);
  if (found.status || session.is_dry_run()) return found;
  throw workload::no_such_workload(session.executor(), found.subject.link, space,
                                   found.subject.name);
}

void bind(Flags& flags, monitor::PodOptions& options) {
  flags.section("Which pod");
  flags.add("--slice N", options.slice, "The slice, counted from 0. Else 0.");
  flags.add("--worker N", options.worker, "The VM within the slice, counted from 0. Else 0.");
  flags.add("--container NAME", options.container, "Else the first.").aliases = {"-c"};
}

LogPrinter::LogPrinter(Session& session, const monitor::PodChoice& choice, process::Stream stream)
    : terminal_(session.console().terminal()),
      stream_(stream),
      format_(stream == process::Stream::out ? session.common().output : "text"),
      names_pods_(!choice.is_one_pod),
      names_containers_(choice.container.empty()) {}

monitor::LogSink LogPrinter::sink() {
  return [this](std::span<const monitor::LogLine> lines) {
    std::string text;
    for (const monitor::LogLine& line : lines) text += text_of(line);
    terminal_.write(stream_, text);
    return terminal_.has_reader();
  };
}

std::string LogPrinter::text_of(const monitor::LogLine& line) {
  const bool is_first = std::exchange(is_empty_, false);
  if (format_ == "text") {
    const std::string text = monitor::plain_log_text(line.text);
    if (!names_pods_) return text + "\n";
    const std::string prefix =
        one_line(names_containers_ ? fmt::format("[{}/{}]", line.pod, line.container)
                                   : fmt::format("[{}]", line.pod)) +
        " ";
    return prefix + replace_all(text, "\n", "\n" + prefix) + "\n";
  }
  const Json item = {
      {"pod", line.pod}, {"container", line.container}, {"time", line.time}, {"text", line.text}};
  // A line of JSON is YAML too, and a log may hold bytes that are not text.
  const std::string json =
      item.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  if (format_ == "yaml") return "- " + json + "\n";
  return (is_first ? "[ " : ", ") + json + "\n";
}

void LogPrinter::finish() {
  if (format_ != "text" && is_empty_) terminal_.write(stream_, "[]\n");
  if (format_ == "json" && !is_empty_) terminal_.write(stream_, "]\n");
}

void WaitOptions::bind(Flags& flags) {
  flags.add("--timeout SECONDS", timeout, "Stop waiting after this long. Else after a week.");
}

std::chrono::seconds WaitOptions::check(Session& session) const {
  if (!timeout || *timeout == "-1")
    return std::chrono::weeks(1);  // -1 is upstream's word for that.
  return std::chrono::seconds(check_number(session.problems(), "--timeout", *timeout, {0}));
}

Json WaitResult::json() const {
  return {{"name", workload.name},
          {"namespace", workload.space},
          {"outcome", outcome},
          {"state", kube::name_of(workload.state)},
          {"message", workload.message}};
}

WaitResult wait_for(Session& session, const monitor::Subject& subject, monitor::Status status,
                    std::chrono::seconds timeout, monitor::LogReader* logs) {
  using Kind = monitor::Ending::Kind;
  const auto say = [&](const std::string& news) { session.console().say(news); };
  const monitor::Ending ending = [&] {
    try {
      return monitor::watch(session.executor(), subject, std::move(status),
                            {.timeout = timeout, .say = say, .logs = logs});
    } catch (const Error& error) {
      if (error.fault() != Fault::interrupted) throw;
      throw Error(Fault::interrupted, "interrupted",
                  fmt::format("Workload {} goes on. `xpk workload delete` ends it.", subject.name));
    }
  }();
  const kube::Workload workload = ending.status.summary();
  const std::string state(kube::name_of(workload.state));
  const auto result = [&](ExitCode code, std::string outcome, const std::string& predicate) {
    return WaitResult{.code = code,
                      .outcome = std::move(outcome),
                      .sentence = fmt::format("Workload {} {}", subject.name, one_line(predicate)),
                      .workload = workload};
  };
  if (ending.kind == Kind::deleted) {
    return result(ExitCode::unsuccessful, "deleted",
                  "was deleted. It was last seen " + state + ".");
  }
  if (ending.kind == Kind::timed_out) {
    return result(ExitCode::timed_out, "timed_out",
                  fmt::format("is still {} after {}, and goes on.", state, describe(timeout)));
  }
  if (ending.kind == Kind::unwanted) {
    return result(ExitCode::failure, "unknown", "goes on, but nothing reads its log any more.");
  }
  if (workload.state == kube::WorkloadState::failed) {
    return result(ExitCode::unsuccessful, state, "failed: " + workload.message);
  }
  if (workload.state == kube::WorkloadState::rehearsed) {
    return result(ExitCode::success, state, "is a rehearsal, and never runs: " + workload.message);
  }
  return result(ExitCode::success, state, "succeeded.");
}

}  // namespace xpk::cli
