#pragma once

#include "xpk/flow/backend.hpp"
#include "xpk/history/store.hpp"
#include "xpk/monitor/status.hpp"
#include "xpk/workload/gate.hpp"
#include "xpk/workload/jobsets.hpp"

/// Keeping the user's history, and looking things up in it. A history that cannot be read or
/// written gets a warning, and stops nothing.
namespace xpk::flow {

/// Throws Error if there is no HOME.
history::Store history_of(Run& run);

void remember(Run& run, const history::Entry& entry);

/// Tells the history what a cluster has said. `is_all` if these are all the workloads of `space`.
void note_states(Run& run, const access::Link& link, const std::string& space,
                 std::span<const kube::Workload> seen, bool is_all = false);

/// The same for JobSets that xpk has deleted.
void note_removal(Run& run, const access::Link& link, const std::string& space,
                  std::span<const workload::Stored> jobsets);

/// The latest submission with a workload or a sweep of that name, in one place or in any.
std::optional<history::Entry> last_run(Run& run, const std::string& name,
                                       const std::optional<history::Place>& place = {});

/// The members of a sweep that have left the cluster and are known to have ended. `present` are the
/// others.
std::vector<kube::Workload> forgotten_members(Run& run, const history::Place& place,
                                              std::span<const kube::Workload> present);

/// Adds those to each sweep that a gate is to wait for.
void add_forgotten_members(Run& run, const history::Place& place, workload::GateState& state);

/// What a workload or a sweep ran.
struct Recalled {
  workload::Provenance provenance{};
  std::optional<kube::Member> member{};  ///< Set if the name is that of one member.
  std::string submitted{};
  /// Whether it is from the history. Others can write what the cluster has, and name files of the
  /// user's in it.
  bool is_own = true;
};

/// Asks the cluster, and then the history. Throws Error if neither has a spec of that name.
Recalled recall(Run& run, Backend& backend, const std::string& name);

struct Past {
  std::vector<history::Entry> entries;  ///< Oldest first.
  std::map<std::string, kube::WorkloadState>
      states;  ///< Of those that clusters still have, by uid.
};

/// It asks the clusters about the runs whose outcome is open, if the kubeconfig leads there.
Past list_history(Run& run, WallTime since,
                  const std::function<bool(const history::Place&)>& is_wanted);

}  // namespace xpk::flow
