#include "xpk/flow/history.hpp"

#include <fmt/format.h>

#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::flow {
namespace {

bool has_a_history(const Run& run) {
  return !(run.environment().get("HOME") + run.environment().get("XDG_STATE_HOME")).empty();
}

void write_history(Run& run, const std::function<void(const history::Store&)>& write) {
  run.if_real([&] {
    try {
      if (has_a_history(run)) write(history_of(run));
    } catch (const Error& error) {
      if (error.fault() == Fault::interrupted) throw;
      run.note(fmt::format("Your history of workloads is not kept up: {}.", error.what()));
    }
  });
}

std::vector<history::Entry> runs_named(Run& run, const std::string& name,
                                       const std::optional<history::Place>& place) {
  return has_a_history(run) ? history_of(run).named(name, place) : std::vector<history::Entry>();
}

/// A member that was run again by itself has a spec of its own, which is not that of its sweep.
bool is_spec_of(const workload::Provenance& provenance, const std::string& name) {
  return text_at(provenance.report(), "/spec/workload") == name;
}

/// The JobSets that have the name, or are of a sweep of that name.
std::vector<Json> read_namesakes(Run& run, const access::Link& link, const std::string& space,
                                 const std::string& name) {
  const Json jobset = workload::jobset_of(
      run.executor().read(workload::get_jobset(link.context, space, name)), link.cluster);
  if (!jobset.is_null()) return std::vector<Json>(1, jobset);
  return kube::list_any(
      run.executor(), link.context, workload::member_collection(space, name),
      [](const Json& member) { return Json{{"metadata", at(member, "/metadata")}}; });
}

std::optional<Recalled> recall_from_history(Run& run, const std::string& name,
                                            const std::optional<history::Place>& place) {
  for (const history::Entry& entry : runs_named(run, name, place)) {
    const history::Job* const job = entry.find(name);
    if (job == nullptr && entry.name != name) continue;
    if (!place)
      run.note(fmt::format("{} last ran on cluster {}, in namespace {}.", name, entry.place.cluster,
                           entry.place.space));
    return Recalled{entry.provenance, job == nullptr ? std::nullopt : job->member, entry.submitted};
  }
  return std::nullopt;
}

void refresh(Run& run, const history::Place& place, Past& past) {
  kube::Context context = place.context;
  context.on_trial = true;
  const bool is_known = context.kubeconfig.empty()
                            ? run.connector().read_kubeconfig().namespaces.contains(context.name)
                            : std::filesystem::exists(context.kubeconfig);
  if (!is_known) return;
  try {
    const WallTime now = wall_time();
    const auto workloads = kube::list_workloads(run.executor(), context, place.space);
    if (!workloads) return;
    write_history(run, [&](const history::Store& store) { store.learn(place, *workloads, now); });
    for (const kube::Workload& workload : *workloads)
      past.states[workload.owner_uid] = workload.state;
  } catch (const plan::StepError&) {
    run.note(fmt::format("Cluster {} does not answer, so some outcomes may be out of date.",
                         place.cluster));
  }
}

}  // namespace

history::Store history_of(Run& run) {
  return {run.environment().state_folder() / "history",
          [&run](const Error& error) { run.warn(error); }};
}

void remember(Run& run, const history::Entry& entry) {
  write_history(run, [&](const history::Store& store) { store.add(entry, wall_time()); });
}

void note_states(Run& run, const access::Link& link, const std::string& space,
                 std::span<const kube::Workload> seen, bool is_all) {
  write_history(run, [&](const history::Store& store) {
    store.learn(history::Place::of(link, space), seen,
                is_all ? std::optional(wall_time()) : std::nullopt);
  });
}

void note_removal(Run& run, const access::Link& link, const std::string& space,
                  std::span<const workload::Stored> jobsets) {
  std::vector<kube::Workload> seen;
  for (const workload::Stored& jobset : jobsets)
    seen.emplace_back(jobset.summary).is_being_deleted = true;
  if (!seen.empty()) note_states(run, link, space, seen);
}

std::optional<history::Entry> last_run(Run& run, const std::string& name,
                                       const std::optional<history::Place>& place) {
  std::vector<history::Entry> entries = runs_named(run, name, place);
  return entries.empty() ? std::nullopt : std::optional(std::move(entries.front()));
}

std::vector<kube::Workload> forgotten_members(Run& run, const history::Place& place,
                                              std::span<const kube::Workload> present) {
  const kube::Member& any = present.front().member.value();
  std::set<std::string> names;
  for (const kube::Workload& member : present) names.insert(member.name);
  std::vector<kube::Workload> forgotten;
  for (const history::Entry& entry : runs_named(run, any.sweep, place)) {
    for (const history::Job& job : entry.jobs) {
      // Only the latest run of each counts.
      if (!job.member || job.member->run != any.run || !names.insert(job.name).second) continue;
      if (auto ended = job.as_it_ended()) forgotten.push_back(std::move(*ended));
    }
  }
  return forgotten;
}

void add_forgotten_members(Run& run, const history::Place& place, workload::GateState& state) {
  for (auto& [name, jobs] : state.named) {
    if (!jobs.empty() && jobs.front().name != name)
      append(jobs, forgotten_members(run, place, jobs));
  }
}

Recalled recall(Run& run, Backend& backend, const std::string& name) {
  const std::string space = backend.target().space;
  const auto [link, jobsets] = backend.observe(
      run, std::vector<Json>(),
      [&](const access::Link& trial) { return read_namesakes(run, trial, space, name); },
      plan::Plan({workload::get_jobset(backend.context(), space, name)}));
  std::optional<Recalled> found;
  const std::vector<history::Entry> known = runs_named(run, name, history::Place::of(link, space));
  for (const Json& jobset : jobsets) {
    Recalled own{.provenance = workload::Provenance::of(jobset),
                 .submitted = kube::creation_time_of(jobset),
                 .is_own = false};
    for (const history::Entry& entry : known) {
      if (std::ranges::count(entry.jobs, kube::uid_of(jobset), &history::Job::uid) > 0)
        own = {.provenance = entry.provenance, .submitted = entry.submitted};
    }
    if (kube::name_of(jobset) == name) own.member = kube::Member::of(jobset);
    const bool fits = own.member ? !own.provenance.spec.empty() : is_spec_of(own.provenance, name);
    if (fits && (!found || found->submitted < own.submitted)) found = std::move(own);
  }
  if (!found) found = recall_from_history(run, name, history::Place::of(link, space));
  if (!found && jobsets.empty()) found = recall_from_history(run, name, std::nullopt);
  if (found) return *found;
  run.stop_unless_it_reads();
  if (jobsets.empty()) throw workload::no_such_workload(run.executor(), link, space, name);
  throw Error(Fault::failure, fmt::format("workload {} has no record of its spec", name),
              "Another program or an older xpk has submitted it.");
}

Past list_history(Run& run, WallTime since,
                  const std::function<bool(const history::Place&)>& is_wanted) {
  const auto read = [&] {
    std::vector<history::Entry> entries = history_of(run).since(since);
    std::erase_if(entries, [&](const history::Entry& entry) { return !is_wanted(entry.place); });
    return entries;
  };
  Past past{.entries = read(), .states = {}};
  std::map<std::pair<std::string, std::string>, history::Place> open;
  plan::Plan reads;
  for (const history::Entry& entry : past.entries) {
    const history::Place& place = entry.place;
    if (!entry.is_settled() && open.try_emplace({place.context.name, place.space}, place).second)
      reads.add(kube::first_page_of_workloads(place.context, place.space));
  }
  run.stop_unless_real(reads);
  for (const auto& [key, place] : open) refresh(run, place, past);
  if (!open.empty()) past.entries = read();
  return past;
}

}  // namespace xpk::flow
