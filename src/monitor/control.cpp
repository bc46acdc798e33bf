#include "xpk/monitor/control.hpp"

#include <ranges>

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::monitor {
namespace {

void refuse_a_rehearsal(const Status& status) {
  if (!status.jobset.is_rehearsal()) return;
  throw Error(Fault::failure, fmt::format("workload {} is a rehearsal", status.jobset.name()),
              "Its cluster only places pods. One that is made with --local --run runs them.");
}

}  // namespace

plan::Plan plan_switch(const Subject& subject, const Status& status, bool active) {
  refuse_a_rehearsal(status);
  const std::string refusal =
      fmt::format("cannot {} workload {}", active ? "resume" : "suspend", subject.name);
  if (has_ended(status.jobset.summary.state) || kube::condition_holds(status.record, "Finished")) {
    throw Error(Fault::failure,
                fmt::format("{}: it has {}", refusal, kube::name_of(status.summary().state)),
                "`xpk workload create` runs it again.");
  }
  if (status.record.is_null()) {
    throw Error(Fault::failure, refusal + ": Kueue has no record of it",
                "Only a workload in a queue can be suspended. `xpk inspector` shows how Kueue is.");
  }
  plan::Plan plan;
  if (const bool is_active = at(status.record, "/spec/active") != false; is_active == active) {
    return plan;
  }
  // The record's name comes from the JobSet's uid, so this cannot reach a later workload.
  const Json patch = {{"spec", {{"active", active}}}};
  plan::Run run = kube::kubectl(
      subject.link.context, {"patch", "--filename=-", "--type=merge", "--patch=" + patch.dump()});
  // Given a name in its place, kubectl would first need the right to get the record.
  run.input = kube::object(fmt::format("{}/{}", kube::kueue_group, status.kueue_version),
                           "Workload", kube::name_of(status.record), subject.space)
                  .dump();
  plan.add({.title = fmt::format("{} workload {}", active ? "Resume" : "Suspend", subject.name),
            .action = std::move(run),
            .effect = plan::Effect::change});
  return plan;
}

plan::Step await_record(const Subject& subject, const Status& status) {
  plan::Step step = kube::get_page(
      subject.link.context, record_collection(subject, status.kueue_version, status.jobset.uid()));
  step.action = plan::Wait{.probe = *step.first_run(),
                           .busy_words = {R"("items":[])"},
                           .deadline = std::chrono::seconds(10),
                           .interval = std::chrono::seconds(1)};
  return step;
}

const Pod& running_pod(const Status& status, std::span<const Pod> pods, const PodChoice& choice) {
  refuse_a_rehearsal(status);
  for (const Pod& pod : std::views::reverse(pods)) {
    const auto container = std::ranges::find(pod.containers, choice.container, &Container::name);
    if (container != pod.containers.end() && container->is_running) return pod;
  }
  const kube::Workload workload = status.summary();
  throw Error(Fault::failure,
              fmt::format("worker {} of slice {} of workload {} is not running",
                          choice.worker.value_or(0), choice.slice.value_or(0), workload.name),
              fmt::format("The workload's state is {}. `xpk workload describe {}` says more.",
                          kube::name_of(workload.state), workload.name));
}

plan::Step exec(const Subject& subject, const std::string& pod, const std::string& container,
                const Strings& command, bool on_a_terminal) {
  Strings arguments = {"exec", pod, "--namespace=" + subject.space, "--container=" + container,
                       "--stdin"};
  if (on_a_terminal) arguments.emplace_back("--tty");
  arguments.emplace_back("--");
  append(arguments, command);
  plan::Run run = reach_pod(subject.link, arguments);
  run.deadline = plan::no_deadline;
  return {.title = "Run a command in " + pod, .action = std::move(run)};
}

}  // namespace xpk::monitor
