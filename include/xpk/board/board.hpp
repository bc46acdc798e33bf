#pragma once

#include "xpk/cluster/slices.hpp"
#include "xpk/kube/workloads.hpp"
#include "xpk/queueing/standings.hpp"

/// What `xpk top` shows: a cluster's slices, its teams and its queue.
namespace xpk::board {

/// What a cluster holds at one moment.
struct Snapshot {
  std::vector<access::Pool> pools{};
  std::vector<kube::Node> nodes{};
  std::vector<cluster::Pod> pods{};
  std::vector<Json> cluster_queues{};
  std::vector<kube::Workload> waiting{};
  std::string only_space{};  ///< Set if the pods and the workloads are only those of one namespace.
};

struct Board {
  struct Slice {
    enum class State : std::uint8_t { idle, busy, broken, unknown };
    std::string name;
    State state = State::idle;
    Strings teams{};  ///< Those with pods on it. Any namespace that is no team's counts as default.
    Strings workloads{};
  };
  struct Pool {
    access::Pool pool;
    std::vector<Slice> slices{};
    std::int64_t absent = 0;  ///< How many more the records have.

    std::int64_t count(Slice::State state) const {
      return std::ranges::count(slices, state, &Slice::state);
    }
  };
  struct Waiter {
    kube::Workload workload;
    std::string_view cause;  ///< As `workload describe` names it in JSON.
    std::string reason;      ///< In a few words.
  };

  std::string cluster;
  std::vector<Pool> pools{};
  std::vector<queueing::Standing> teams{};
  std::vector<Waiter> queue{};  ///< By priority and then by age, as each team's queue is.
  std::string only_space{};
  std::string trouble{};  ///< Why it may be out of date.

  static Board of(std::string cluster, Snapshot snapshot);
};

/// Whether it belongs in the queue.
bool waits(const kube::Workload& workload);

Json json_of(const Board& board);

}  // namespace xpk::board
