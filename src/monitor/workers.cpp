#include "xpk/monitor/workers.hpp"

#include <map>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/data.hpp"
#include "xpk/monitor/control.hpp"
#include "xpk/plan/streams.hpp"
#include "xpk/workload/pathways.hpp"

namespace xpk::monitor {
namespace {

/// The user's paths are arguments, and never part of the script.
plan::Step run_script(const Subject& subject, const Worker& worker, std::string_view script,
                      const Strings& arguments, Input input) {
  Strings command = {"sh", "-c", std::string(data::text(script)), "xpk"};
  append(command, arguments);
  return exec(subject, worker, command, input);
}

/// What a command has written to standard error, without kubectl's own last word.
std::string errors_of(const plan::Streams::Event& event) {
  if (event.result.end != process::Result::End::exited) return event.failure->cause + "\n";
  const std::string& text = event.result.err;
  return text.substr(
      0, text.rfind(fmt::format("command terminated with exit code {}\n", event.result.code)));
}

}  // namespace

Worker Worker::assumed(const PodChoice& choice) {
  return {.pod = {.name = "<POD>"}, .container = choice.container_or_placeholder()};
}

std::string Worker::label() const {
  return pod.job == workload::head_job ? "head"
                                       : fmt::format("slice-{}-worker-{}", pod.slice, pod.worker);
}

std::vector<Worker> running_workers(const Status& status, std::span<const Pod> pods,
                                    const PodChoice& choice) {
  refuse_a_rehearsal(status);
  std::vector<Worker> workers;
  for (const Pod& pod : pods) {
    const auto job =
        std::ranges::find(status.jobset.jobs, pod.job, &kube::JobSet::ReplicatedJob::name);
    if (job == status.jobset.jobs.end() || job->containers.empty()) continue;
    Worker worker{pod, choice.container.empty() ? job->containers.front() : choice.container};
    const auto container = std::ranges::find(pod.containers, worker.container, &Container::name);
    if (container == pod.containers.end() || !container->is_running) continue;
    if (!workers.empty() && workers.back().pod.job == pod.job &&
        workers.back().label() == worker.label())
      workers.pop_back();
    workers.push_back(std::move(worker));
  }
  if (!workers.empty()) return workers;
  const kube::Workload workload = status.summary();
  throw Error(Fault::failure,
              choice.is_one_pod
                  ? fmt::format("worker {} of slice {} of workload {} is not running",
                                choice.worker.value_or(0), choice.slice.value_or(0), workload.name)
                  : fmt::format("no such worker of workload {} is running", workload.name),
              fmt::format("The workload's state is {}. `xpk workload describe {}` says more.",
                          kube::name_of(workload.state), workload.name));
}

plan::Step exec(const Subject& subject, const Worker& worker, const Strings& command, Input input) {
  Strings arguments = {"exec", worker.pod.name, "--namespace=" + subject.space,
                       "--container=" + worker.container};
  if (input != Input::none) arguments.emplace_back("--stdin");
  if (input == Input::terminal) arguments.emplace_back("--tty");
  arguments.emplace_back("--");
  append(arguments, command);
  plan::Run run = reach_pod(subject.link, arguments);
  run.retry = plan::Retry::never;
  run.deadline = plan::no_deadline;
  return {.title = "Run a command in " + worker.pod.name, .action = std::move(run)};
}

std::vector<int> exec_in_all(plan::Executor& executor, const Subject& subject,
                             std::span<const Worker> workers, const Strings& command,
                             const Printed& printed) {
  std::vector<int> codes(workers.size());
  std::map<process::ChildId, std::size_t> running;
  plan::Streams streams = executor.streams();
  for (std::size_t next = 0; next < workers.size() || !running.empty();) {
    for (; next < workers.size() && running.size() < most_commands_at_once; ++next)
      running[streams.start(*exec(subject, workers[next], command, Input::none).first_run())] =
          next;
    const auto event = streams.next(streams.now() + std::chrono::minutes(1));
    if (!event) continue;
    const std::size_t index = running.at(event->id);
    printed(workers[index], event->lines + event->result.out,
            event->has_ended ? errors_of(*event) : "");
    if (!event->has_ended) continue;
    codes[index] = event->result.end == process::Result::End::exited ? event->result.code : 1;
    running.erase(event->id);
  }
  return codes;
}

plan::Step copy_out(const Subject& subject, const Worker& worker, const std::string& path,
                    const Path& tar_file) {
  plan::Step step = run_script(subject, worker, "scripts/copy_out.sh", {path}, Input::none);
  step.title = fmt::format("Copy {} from {}", one_line(path), worker.pod.name);
  std::get<plan::Run>(step.action).output_file = tar_file;
  return step;
}

plan::Step copy_in(const Subject& subject, const Worker& worker, const Path& tar_file,
                   const std::string& name, const std::string& path) {
  plan::Step step = run_script(subject, worker, "scripts/copy_in.sh", {path, name}, Input::stream);
  step.title = fmt::format("Copy to {} in {}", one_line(path), worker.pod.name);
  step.effect = plan::Effect::change;
  std::get<plan::Run>(step.action).input_file = tar_file;
  return step;
}

Ports Ports::check(Problems& problems, std::string_view text) {
  const std::size_t colon = text.find(':');
  const int remote = check_number(problems, "the port", text.substr(colon + 1), {1, UINT16_MAX});
  if (colon == std::string_view::npos) return {remote, remote};
  return {colon == 0
              ? 0
              : check_number(problems, "the local port", text.substr(0, colon), {0, UINT16_MAX}),
          remote};
}

plan::Step port_forward(const Subject& subject, const Worker& worker, Ports ports) {
  plan::Run run = reach_pod(
      subject.link, {"port-forward", worker.pod.name, "--namespace=" + subject.space,
                     "--address=127.0.0.1", fmt::format("{}:{}", ports.local, ports.remote)});
  run.deadline = plan::no_deadline;
  return {.title = fmt::format("Forward port {} of {}", ports.remote, worker.pod.name),
          .action = std::move(run)};
}

void keep_forwarding(plan::Executor& executor, const plan::Step& step,
                     const std::function<void(int)>& listens) {
  constexpr std::string_view lead_in = "Forwarding from 127.0.0.1:";
  plan::Streams streams = executor.streams();
  streams.start(*step.first_run());
  while (true) {
    const auto event = streams.next(streams.now() + std::chrono::minutes(1));
    if (!event) continue;
    for (const std::string_view line : lines(event->lines)) {
      if (line.starts_with(lead_in))
        listens(static_cast<int>(
            parse_integer(split(line.substr(lead_in.size()), ' ').front()).value_or(0)));
    }
    if (event->has_ended)
      plan::raise_failure(
          step, event->failure.value_or(plan::Failure{.cause = "The connection has ended."}));
  }
}

}  // namespace xpk::monitor
