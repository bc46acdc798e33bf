#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <span>

#include "xpk/access/connector.hpp"
#include "xpk/kube/workloads.hpp"
#include "xpk/plan/reads.hpp"

/// Holding jobs back with no controller. A submission that has to wait brings a gate: a small Job
/// that runs data/scripts/gate.py, and ends once it has let the jobs into their queue.
namespace xpk::workload {

/// What a submission asks of its gate.
struct Gate {
  kube::Hold hold{.gate = "id"};  ///< The flow gives it its id.
  /// Whether it fails a job that Kueue has switched off. Such a job would else never end, and so
  /// never reach the end of its TTL.
  bool ends_jobs = false;

  bool is_needed() const { return hold.holds() || ends_jobs; }
};

/// Checks the names that `source` gives a job called `own` to wait for. Each is kept once.
Strings check_after(Problems& problems, std::string_view source, const Strings& names,
                    const std::string& own);

/// What a gate needs to know of a cluster.
struct GateState {
  /// The jobs that each name of `after` stands for. A sweep's members that are gone are not there.
  std::map<std::string, std::vector<kube::Workload>> named{};
  std::vector<Json> lacking{};       ///< What the namespace lacks of the gates' account.
  std::optional<Strings> running{};  ///< The ids of its gates. Read only if jobs are to be held.

  static GateState assumed(const Gate& gate, const std::string& space);
  /// Adds the reads that fill this in.
  void read(plan::Reads& reads, const kube::Context& context, const std::string& space,
            const Gate& gate);
};

struct GatePlan {
  plan::Plan setup{};  ///< For `set_up_gates`.
  /// It comes before the jobs, so that no crash leaves one held for ever.
  std::optional<plan::Step> start{};
};

/// Puts `jobs` behind the gate, if one is needed. They are JobSets or Jobs of one queue, and `name`
/// stands for them all. `finish` has the last word on the gate's Job.
GatePlan plan_gate(Problems& problems, const Gate& gate, const GateState& state,
                   const std::string& name, std::span<Json> jobs, const access::Link& link,
                   const std::function<void(Json&)>& finish);

/// Throws Error, with what to ask an admin for, if the user may not.
void set_up_gates(plan::Executor& executor, const plan::Plan& setup);

}  // namespace xpk::workload
