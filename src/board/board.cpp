#include "xpk/board/board.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/monitor/queueing.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::board {
namespace {

using State = Board::Slice::State;
using PodsByNode = std::multimap<std::string_view, const cluster::Pod*>;

std::string_view name_of(State state) {
  static constexpr auto names =
      std::to_array<std::string_view>({"idle", "busy", "broken", "unknown"});
  return names.at(static_cast<std::size_t>(state));
}

Board::Waiter waiter_of(kube::Workload workload) {
  static const std::map<std::string_view, std::string_view> phrases = {
      {"preempting", "the jobs that it preempts to stop"},
      {"quota_in_use", "quota that others hold"},
      {"topology_full", "free nodes that lie together"},
      {"over_quota", "for ever: it is over all quota"},
      {"resource_not_covered", "for ever: no quota of a resource"},
      {"topology_mismatch", "for ever: its topology does not fit"},
      {"wrong_hardware", "for ever: no pool has its hardware"},
      {"queue_missing", "its queue, which is missing"},
      {"queue_inactive", "its queue, which is inactive"}};
  Board::Waiter waiter{.workload = std::move(workload), .cause = "in_line", .reason = "its turn"};
  const std::string& message = waiter.workload.message;
  if (waiter.workload.state == kube::WorkloadState::evicted) {
    std::tie(waiter.cause, waiter.reason) = std::pair("evicted", "its turn again: " + message);
  } else if (message.starts_with("admission check") || message.starts_with("its checks")) {
    std::tie(waiter.cause, waiter.reason) = std::pair("admission_checks", "nodes: " + message);
  } else if (const std::optional<monitor::Cause> cause = monitor::read_pending_message(message)) {
    std::tie(waiter.cause, waiter.reason) = std::pair(
        cause->code, phrases.contains(cause->code) ? phrases.at(cause->code) : cause->meaning);
  }
  return waiter;
}

Board::Slice slice_of(const cluster::Slice& slice, const PodsByNode& by_node,
                      const std::set<std::string>& spaces, State vacant) {
  std::set<std::string> holders;
  std::set<std::string> workloads;
  for (const std::string& node : slice.nodes) {
    for (auto [entry, end] = by_node.equal_range(node); entry != end; ++entry) {
      holders.insert(spaces.contains(entry->second->space) ? entry->second->space
                                                           : kube::default_namespace);
      workloads.insert(entry->second->tenant);
    }
  }
  const State state = holders.empty() ? vacant : State::busy;
  return {.name = slice.name,
          .state = slice.is_broken() ? State::broken : state,
          .teams = {holders.begin(), holders.end()},
          .workloads = {workloads.begin(), workloads.end()}};
}

std::vector<Board::Pool> pools_of(const Snapshot& snapshot,
                                  std::span<const queueing::Standing> teams) {
  std::set<std::string> spaces;
  for (const queueing::Standing& standing : teams) spaces.insert(standing.team.name);
  PodsByNode by_node;
  for (const cluster::Pod& pod : snapshot.pods) {
    if (!pod.tenant.empty()) by_node.emplace(pod.node, &pod);
  }
  const std::vector<cluster::Slice> slices = cluster::slices_of(snapshot.pools, snapshot.nodes);
  const State vacant = snapshot.only_space.empty() ? State::idle : State::unknown;
  std::vector<Board::Pool> pools;
  for (const access::Pool& pool : snapshot.pools) {
    Board::Pool& row = pools.emplace_back(
        Board::Pool{.pool = pool, .absent = cluster::absent_slices(pool, slices)});
    for (const cluster::Slice& slice : slices) {
      if (slice.pool == pool.name) row.slices.push_back(slice_of(slice, by_node, spaces, vacant));
    }
  }
  return pools;
}

}  // namespace

bool waits(const kube::Workload& workload) {
  return !workload.is_being_deleted && (workload.state == kube::WorkloadState::queued ||
                                        workload.state == kube::WorkloadState::evicted);
}

Board Board::of(std::string cluster, Snapshot snapshot) {
  Board board{.cluster = std::move(cluster),
              .teams = queueing::Standing::among(snapshot.cluster_queues, snapshot.pools),
              .only_space = snapshot.only_space};
  board.pools = pools_of(snapshot, board.teams);
  std::ranges::sort(snapshot.waiting, [](const kube::Workload& one, const kube::Workload& other) {
    return std::tie(other.rank, one.created, one.name, one.space) <
           std::tie(one.rank, other.created, other.name, other.space);
  });
  board.queue.reserve(snapshot.waiting.size());
  for (kube::Workload& workload : snapshot.waiting)
    board.queue.push_back(waiter_of(std::move(workload)));
  return board;
}

Json json_of(const Board& board) {
  Json pools = Json::array();
  for (const auto& [pool, slices, absent] : board.pools) {
    Json items = Json::array();
    for (const Board::Slice& slice : slices)
      items.push_back({{"name", slice.name},
                       {"state", name_of(slice.state)},
                       {"teams", slice.teams},
                       {"workloads", slice.workloads}});
    pools.push_back({{"name", pool.name},
                     {"device_type", pool.device.device_type},
                     {"slices", std::move(items)},
                     {"absent_slices", absent}});
  }
  Json teams = Json::array();
  for (const queueing::Standing& standing : board.teams)
    teams.push_back(queueing::json_of(standing));
  Json queue = Json::array();
  for (const auto& [workload, cause, reason] : board.queue) {
    queue.push_back({{"name", workload.name},
                     {"namespace", workload.space},
                     {"owner", workload.submitter.empty() ? Json() : Json(workload.submitter)},
                     {"priority", workload.priority},
                     {"hardware", workload::hardware_text(workload.hardware)},
                     {"created", workload.created},
                     {"cause", cause},
                     {"waits_for", reason}});
  }
  return {{"cluster", board.cluster},
          {"pools", std::move(pools)},
          {"teams", std::move(teams)},
          {"queue", std::move(queue)},
          {"only_namespace", board.only_space.empty() ? Json() : Json(board.only_space)}};
}

}  // namespace xpk::board
