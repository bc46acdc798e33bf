#include "xpk/flow/workloads.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/access/old_upstream.hpp"
#include "xpk/flow/history.hpp"
#include "xpk/flow/rehearsal.hpp"
#include "xpk/kube/owners.hpp"
#include "xpk/monitor/control.hpp"
#include "xpk/workload/delete.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::flow {
namespace {

using workload::Stored;

Strings names_of(std::span<const Stored> jobsets) {
  Strings names;
  for (const Stored& jobset : jobsets) names.push_back(jobset.name);
  return names;
}

plan::Plan plan_deletion(const access::Link& link, const std::string& space,
                         std::span<const Stored> jobsets, const workload::Filter& filter) {
  plan::Plan plan = filter.is_only_a_name()
                        ? workload::plan_delete(link.context, space, jobsets)
                        : workload::plan_delete_exactly(link.context, space, jobsets).plan;
  if (!link.abilities.runs_pods) plan.then(plan_release(link.context, space, names_of(jobsets)));
  return plan;
}

/// Deletes those that the filter still picks, and gives them.
std::vector<Stored> delete_unchanged(Run& run, const access::Link& link, const std::string& space,
                                     std::vector<Stored> jobsets, const workload::Filter& filter) {
  const std::set<std::string> dropped =
      workload::find_dropped(run.executor(), link.context, jobsets, filter);
  std::erase_if(jobsets, [&](const Stored& jobset) { return dropped.contains(jobset.uid); });
  const auto [plan, steps] = workload::plan_delete_exactly(link.context, space, jobsets);
  const std::vector<plan::Outcome> outcomes =
      run.executor().run(plan, plan::Progress::Style::quiet);
  std::vector<Stored> deleted;
  for (std::size_t index = 0; index < jobsets.size(); ++index) {
    if (outcomes[steps[index]].failure.kind != plan::ErrorKind::conflict)
      deleted.push_back(jobsets[index]);
  }
  if (!link.abilities.runs_pods)
    run.executor().run(plan_release(link.context, space, names_of(deleted)),
                       plan::Progress::Style::quiet);
  note_removal(run, link, space, deleted);
  return deleted;
}

/// A queued job can start while others are deleted. So they go a few at a time, each few just after
/// a new look at them. Gives the names of those that went.
Strings delete_matches(Run& run, const access::Link& link, const std::string& space,
                       std::span<const Stored> jobsets, const workload::Filter& filter) {
  constexpr std::size_t at_a_time = 50;
  Strings deleted;
  Strings spared;
  for (std::size_t first = 0; first < jobsets.size(); first += at_a_time) {
    const auto few = jobsets.subspan(first, std::min(at_a_time, jobsets.size() - first));
    const Strings gone =
        names_of(delete_unchanged(run, link, space, {few.begin(), few.end()}, filter));
    for (const Stored& jobset : few)
      (has(gone, jobset.name) ? deleted : spared).push_back(jobset.name);
    if (first + at_a_time < jobsets.size())
      run.say(fmt::format("Deleted {} of {}.", deleted.size(), jobsets.size()));
  }
  if (!spared.empty())
    run.note(fmt::format("Spared, because of a change meanwhile: {}.", some_of(spared)));
  return deleted;
}

/// Reads the JobSet and not Kueue's record of it, which may not have been written yet.
std::vector<Stored> find_named(Run& run, const access::Link& link, const std::string& space,
                               const std::string& name) {
  const std::vector<plan::Outcome> replies = run.executor().read(
      {workload::get_jobset(link.context, space, name), kube::Account::ask(link.context)});
  const Json jobset = workload::jobset_of(replies[0], link.cluster);

  const std::string me = kube::Account::parse(replies[1]).person(run.environment().user());
  if (!jobset.is_null()) return {workload::summarise(jobset, me)};
  std::vector<Stored> members =
      kube::list_any(run.executor(), link.context, workload::member_collection(space, name),
                     [&](const Json& member) { return workload::summarise(member, me); });
  // Those that wait go first, so that none starts in the room that another leaves.
  std::ranges::stable_sort(members, {}, [](const Stored& member) { return member.summary.state; });
  if (!members.empty()) return members;
  // A PathwaysJob whose controller is gone has no JobSet.
  const std::string owner =
      old_upstream::find_pathways_job(run.executor(), link.context, space, name);
  if (owner.empty()) return {};
  return {{.name = name, .uid = "", .pathways_job = owner}};
}

std::vector<kube::Workload> read_all(Run& run, const access::Link& link, const std::string& space) {
  std::vector<kube::Workload> all = workload::read_workloads(run.executor(), link, space);
  if (!space.empty()) note_states(run, link, space, all, /*is_all=*/true);
  return all;
}

std::vector<kube::Workload> pick(Run& run, const access::Link& link, const workload::Filter& filter,
                                 std::vector<kube::Workload> all) {
  std::vector<kube::Workload> matches = filter.apply(std::move(all));
  if (!filter.is_only_mine()) return matches;
  const std::string me = who_am_i(run, link);
  std::erase_if(matches, [&](const kube::Workload& workload) { return workload.submitter != me; });
  return matches;
}

std::vector<Stored> find_matches(Run& run, const access::Link& link, const std::string& space,
                                 const workload::Filter& filter) {
  std::vector<kube::Workload> all = read_all(run, link, space);
  workload::Survey survey = workload::Survey::read(run.executor(), link.context, space, all);
  append(all, survey.unrecorded);
  const std::vector<kube::Workload> matches = pick(run, link, filter, std::move(all));
  for (const kube::Workload& match : matches) {
    if (match.owner_kind == "JobSet") continue;
    run.note(match.name + " is left alone: it is not a JobSet.");
  }
  const bool has_owners =
      std::ranges::any_of(matches, [](auto& match) { return !match.submitter.empty(); });
  std::vector<Stored> found = workload::jobsets_of(matches, has_owners ? who_am_i(run, link) : "");
  for (Stored& jobset : found) jobset.pathways_job = survey.pathways_jobs[jobset.uid];
  return found;
}

Toggled switch_members(Run& run, const monitor::Subject& sweep, monitor::Members members,
                       bool active) {
  const auto is_unrecorded = [](const kube::Workload& one) {
    return one.object_name.empty() && !has_ended(one.state);
  };
  // Kueue takes a moment to record each new JobSet.
  for (int looks = 0; std::ranges::any_of(members, is_unrecorded); ++looks) {
    if (looks == 10 + std::ssize(members) / 10) {
      throw Error(
          Fault::failure,
          fmt::format("Kueue has no record of some members of sweep {}", sweep.name),
          "Only a workload in a queue can be suspended. `xpk inspector` shows how Kueue is.");
    }
    run.executor().pause(std::chrono::seconds(1));
    members = monitor::read_members(run.executor(), sweep);
  }
  std::erase_if(members, [&](const kube::Workload& one) {
    return has_ended(one.state) || one.is_active == active;
  });
  // Those that wait go first, so that none starts in the room that another leaves.
  std::ranges::stable_partition(
      members, [](const kube::Workload& one) { return one.state != kube::WorkloadState::running; });
  run.execute(monitor::plan_switch(sweep, members, active));
  Toggled toggled{.is_a_sweep = true};
  for (const kube::Workload& member : members) toggled.changed.push_back(member.name);
  return toggled;
}

}  // namespace

std::string who_am_i(Run& run, const access::Link& link) {
  return kube::Account::parse(run.executor().read(kube::Account::ask(link.context)))
      .person(run.environment().user());
}

std::pair<access::Link, std::vector<kube::Workload>> list_workloads(
    Run& run, Backend& backend, const std::string& space, const workload::Filter& filter) {
  return backend.read(run, plan::Plan({kube::first_page_of_workloads(backend.context(), space)}),
                      [&](const access::Link& trial) {
                        return pick(run, trial, filter, read_all(run, trial, space));
                      });
}

Strings delete_workloads(Run& run, Backend& backend, const std::string& space,
                         const workload::Filter& filter) {
  const std::optional<std::string>& name = filter.name();
  const auto select = [&](const access::Link& trial) {
    return filter.is_only_a_name() ? find_named(run, trial, space, *name)
                                   : find_matches(run, trial, space, filter);
  };
  const std::vector<Stored> assumed = {
      {.name = name.value_or("<WORKLOAD>"), .uid = "<UID>", .record = "<RECORD>"}};
  auto [link, jobsets] =
      backend.observe(run, assumed, select,
                      plan::Plan({name ? workload::get_jobset(backend.context(), space, *name)
                                       : kube::first_page_of_workloads(backend.context(), space)}));
  if (filter.is_only_a_name() && jobsets.empty())
    throw workload::no_such_workload(run.executor(), link, space, *name);

  // While the question stood, a queued job may have started or a name been used again.
  const auto spare_the_changed = [&] {
    std::set<std::string> still_matching;
    for (const Stored& jobset : select(link)) still_matching.insert(jobset.uid);
    std::erase_if(jobsets, [&](const Stored& old) { return !still_matching.contains(old.uid); });
    return plan_deletion(link, space, jobsets, filter);
  };
  plan::Plan plan = plan_deletion(link, space, jobsets, filter);
  const std::string question = fmt::format("Delete {} of cluster {}?",
                                           count_of(std::ssize(jobsets), "workload"), link.cluster);
  if (!name && !run.confirm(plan, question, spare_the_changed)) return {};
  for (const Stored& jobset : jobsets) {
    if (name && !jobset.owner.empty())
      run.note(fmt::format("Workload {} was submitted by {}.", jobset.name, jobset.owner));
  }
  if (!filter.is_only_a_name())
    return run.produce(plan, Strings(),
                       [&] { return delete_matches(run, link, space, jobsets, filter); });
  run.execute(plan);
  note_removal(run, link, space, jobsets);
  return names_of(jobsets);
}

monitor::Description describe_workload(Run& run, Backend& backend, const monitor::Subject& workload,
                                       monitor::Rivals rivals) {
  const Found found = find(run, backend, workload);
  run.stop_unless_real(monitor::outline_evidence(found.subject));
  return monitor::describe(
      monitor::read_evidence(run.executor(), found.subject, *found.status, rivals));
}

Toggled set_active(Run& run, Backend& backend, const monitor::Subject& workload, bool active) {
  const Json record = {{"metadata", {{"name", "<RECORD>"}}}, {"spec", {{"active", !active}}}};
  auto [subject, status, members] =
      find_any(run, backend, workload, {.jobset = {}, .record = record});
  if (!status) return switch_members(run, subject, std::move(members), active);
  if (status->awaits_its_record()) {
    run.executor().attempt(plan::Plan({monitor::await_record(subject, *status)}),
                           plan::Progress::Style::quiet);
    status = monitor::read_status(run.executor(), subject).value_or(*status);
  }
  const plan::Plan plan = monitor::plan_switch(subject, *status, active);
  run.execute(plan);
  return {.changed = Strings(plan.empty() ? 0 : 1, subject.name)};
}

}  // namespace xpk::flow
