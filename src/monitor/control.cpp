#include "xpk/monitor/control.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::monitor {

void refuse_a_rehearsal(const Status& status) {
  if (!status.jobset.is_rehearsal()) return;
  throw Error(Fault::failure, fmt::format("workload {} is a rehearsal", status.jobset.name()),
              "Its cluster only places pods. One that is made with --local --run runs them.");
}

plan::Plan plan_switch(const Subject& subject, const Status& status, bool active) {
  refuse_a_rehearsal(status);
  const std::string refusal =
      fmt::format("cannot {} workload {}", active ? "resume" : "suspend", subject.name);
  if (has_ended(status.jobset.summary.state) || kube::condition_holds(status.record, "Finished")) {
    throw Error(Fault::failure,
                fmt::format("{}: it has {}", refusal, kube::name_of(status.summary().state)),
                fmt::format("`xpk workload rerun {}` runs it again.", subject.name));
  }
  if (status.record.is_null()) {
    throw Error(Fault::failure, refusal + ": Kueue has no record of it",
                "Only a workload in a queue can be suspended. `xpk inspector` shows how Kueue is.");
  }
  kube::Workload record = kube::Workload::parse(status.record);
  record.api_version = fmt::format("{}/{}", kube::kueue_group, status.kueue_version);
  return record.is_active == active ? plan::Plan() : plan_switch(subject, {&record, 1}, active);
}

plan::Plan plan_switch(const Subject& subject, std::span<const kube::Workload> records,
                       bool active) {
  if (records.empty()) return {};
  // A record's name comes from the JobSet's uid, so this cannot reach a later workload.
  const Json patch = {{"spec", {{"active", active}}}};
  plan::Run run = kube::kubectl(
      subject.link.context, {"patch", "--filename=-", "--type=merge", "--patch=" + patch.dump()});
  // Given a name in its place, kubectl would first need the right to get the record.
  Strings identities;
  for (const kube::Workload& record : records)
    identities.push_back(
        kube::object(record.api_version, "Workload", record.object_name, subject.space).dump());
  run.input = join(identities, "\n");
  run.deadline += std::chrono::seconds(records.size());
  const bool is_a_sweep = records.front().member && records.front().member->sweep == subject.name;
  return plan::Plan(
      {{.title = fmt::format(
            "{} {} {}", active ? "Resume" : "Suspend",
            is_a_sweep ? count_of(std::ssize(records), "workload") + " of sweep" : "workload",
            subject.name),
        .action = std::move(run),
        .effect = plan::Effect::change}});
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

}  // namespace xpk::monitor
