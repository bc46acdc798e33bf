#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

/// Which GPUs can copy straight to each other, and the groups and rings that follow from that.
namespace xpk::topology {

inline constexpr int most_gpus = 128;
/// Up to this many GPUs rings are counted, and no search gives up.
inline constexpr int most_gpus_for_counting = 16;

using GpuSet = std::bitset<most_gpus>;
/// For each GPU, the others that are its peers. It is symmetric.
using Peers = std::vector<GpuSet>;
using Gpus = std::vector<int>;

/// The result of a search that can take exponential time, and so has a budget of steps.
template <typename Answer>
struct Searched {
  Answer answer{};  ///< Empty if it gave up.
  bool gave_up = false;
};

/// The sets that chains of peer links join. Here and below, sets and lists of them are sorted.
std::vector<Gpus> islands(const Peers& peers);

/// The largest sets in which every two are peers.
Searched<std::vector<Gpus>> largest_cliques(const Peers& peers);

/// A ring visits all of three or more GPUs over peer links. This is the smallest in list order, or
/// empty if there is none.
Searched<Gpus> first_ring(const Peers& peers);

/// Each ring counts once, whatever its start and direction. Nothing if there are too many GPUs.
std::optional<std::int64_t> count_rings(const Peers& peers);

/// For a hierarchical all-reduce over the lower and the upper half of the GPUs: leaders that are
/// peers of each other and of all their own half. Tensors take the pairs in turn, and the first of
/// a pair adds the two sums.
std::vector<std::pair<int, int>> leader_pairs(const Peers& peers);

}  // namespace xpk::topology
