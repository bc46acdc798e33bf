#include "xpk/topology/peers.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace xpk::topology {
namespace {

/// More than there are states for a ring through 16 GPUs, or sets of them.
constexpr int search_steps = 300'000;

int count_gpus(const Peers& peers) { return static_cast<int>(peers.size()); }

GpuSet first_gpus(int count) { return ~(~GpuSet() << count); }

Gpus members_of(GpuSet set) {
  Gpus gpus;
  for (int gpu = 0; set.any(); ++gpu, set >>= 1) {
    if (set[0]) gpus.push_back(gpu);
  }
  return gpus;
}

/// The GPUs of `among` that a chain of links within it joins to `start`, and that one.
GpuSet reach(const Peers& peers, int start, const GpuSet& among) {
  GpuSet reached = GpuSet().set(start);
  for (GpuSet before; before != reached;) {
    before = reached;
    for (int gpu = 0; gpu < count_gpus(peers); ++gpu) {
      if (reached[gpu]) reached |= peers[gpu] & among;
    }
  }
  return reached;
}

/// Grows cliques by ever higher GPUs, and so finds them in sorted order.
class CliqueSearch {
 public:
  explicit CliqueSearch(const Peers& peers) : peers_(peers) {}

  Searched<std::vector<Gpus>> run() && {
    grow(first_gpus(count_gpus(peers_)));
    if (steps_ > search_steps) return {.gave_up = true};
    return {.answer = std::move(largest_)};
  }

 private:
  std::size_t record() const { return largest_.empty() ? 0 : largest_.front().size(); }

  /// `candidates` are peers of all the clique.
  void grow(GpuSet candidates) {
    if (clique_.size() > record()) largest_.clear();
    if (candidates.none() && clique_.size() >= record()) largest_.push_back(clique_);
    for (const int gpu : members_of(candidates)) {
      if (clique_.size() + candidates.count() < record() || ++steps_ > search_steps) return;
      clique_.push_back(gpu);
      grow(candidates.reset(gpu) & peers_[gpu]);
      clique_.pop_back();
    }
  }

  const Peers& peers_;
  Gpus clique_;
  std::vector<Gpus> largest_;
  int steps_ = 0;
};

/// Extends a path from GPU 0 by the lowest peer first, and never enters a dead end twice.
class RingSearch {
 public:
  explicit RingSearch(const Peers& peers) : peers_(peers), tried_(peers.size()) {}

  Searched<Gpus> run() && {
    if (extend(first_gpus(count_gpus(peers_)).reset(0))) return {.answer = std::move(path_)};
    return {.gave_up = steps_ > search_steps};
  }

 private:
  bool extend(const GpuSet& rest) {
    const int last = path_.back();
    if (rest.none()) return peers_[last][0];
    if (steps_ > search_steps || !tried_[last].insert(rest).second) return false;
    ++steps_;
    if (is_hopeless(rest)) return false;
    return std::ranges::any_of(members_of(peers_[last] & rest), [&](int next) {
      path_.push_back(next);
      if (extend(GpuSet(rest).reset(next))) return true;
      path_.pop_back();
      return false;
    });
  }

  /// The rest of a ring hangs together, leads home, and has a way into and out of each GPU.
  bool is_hopeless(const GpuSet& rest) const {
    const Gpus gpus = members_of(rest);
    const GpuSet open = GpuSet(rest).set(0).set(path_.back());
    return (peers_[0] & rest).none() || reach(peers_, gpus.front(), rest) != rest ||
           std::ranges::any_of(gpus, [&](int gpu) { return (peers_[gpu] & open).count() < 2; });
  }

  const Peers& peers_;
  Gpus path_ = {0};
  std::vector<std::unordered_set<GpuSet>> tried_;  ///< For each last GPU, what was left to visit.
  int steps_ = 0;
};

}  // namespace

std::vector<Gpus> islands(const Peers& peers) {
  std::vector<Gpus> found;
  for (GpuSet rest = first_gpus(count_gpus(peers)); rest.any();) {
    const GpuSet island = reach(peers, members_of(rest).front(), rest);
    found.push_back(members_of(island));
    rest &= ~island;
  }
  return found;
}

Searched<std::vector<Gpus>> largest_cliques(const Peers& peers) {
  return CliqueSearch(peers).run();
}

Searched<Gpus> first_ring(const Peers& peers) {
  if (peers.size() < 3) return {};
  return RingSearch(peers).run();
}

std::optional<std::int64_t> count_rings(const Peers& peers) {
  if (peers.size() < 3) return 0;
  if (peers.size() > most_gpus_for_counting) return std::nullopt;
  // For each set of GPUs, as bits, and each of them: the paths from GPU 0 over the set to that one.
  std::vector<std::array<std::int64_t, most_gpus_for_counting>> paths(1U << peers.size());
  std::vector<Gpus> neighbours(peers.size());
  std::ranges::transform(peers, neighbours.begin(), members_of);
  paths[1][0] = 1;
  for (unsigned set = 1; set < paths.size(); set += 2) {
    for (int last = 0; last < count_gpus(peers); ++last) {
      if (paths[set][last] == 0) continue;
      for (const int next : neighbours[last]) {
        if (const unsigned more = set | 1U << next; more != set)
          paths[more][next] += paths[set][last];
      }
    }
  }
  std::int64_t both_ways = 0;
  for (const int last : neighbours[0]) both_ways += paths.back()[last];
  return both_ways / 2;
}

std::vector<std::pair<int, int>> leader_pairs(const Peers& peers) {
  const int count = count_gpus(peers);
  if (count % 2 != 0) return {};
  const GpuSet lower_half = first_gpus(count / 2);
  const auto half_of = [&](int gpu) {
    return lower_half[gpu] ? lower_half : first_gpus(count) & ~lower_half;
  };
  GpuSet leaders;
  for (int gpu = 0; gpu < count; ++gpu) leaders[gpu] = (half_of(gpu) & ~peers[gpu]).count() == 1;

  std::vector<std::pair<int, int>> pairs;
  for (const int gpu : members_of(leaders)) {
    const GpuSet partners = peers[gpu] & leaders & ~half_of(gpu);
    if (partners.none()) continue;
    // Where there is a choice, opposite numbers spread the work evenly.
    const int opposite = (gpu + count / 2) % count;
    pairs.emplace_back(gpu, partners[opposite] ? opposite : members_of(partners).front());
  }
  return pairs;
}

}  // namespace xpk::topology
