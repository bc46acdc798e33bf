#include <numeric>
#include <set>

#include "examples.hpp"
#include "xpk/topology/peer_table.hpp"

namespace xpk::topology {
namespace {

using testing::Pair;

Peers peers_where(int gpus, const std::function<bool(int, int)>& are_peers) {
  Peers peers(gpus);
  for (int a = 0; a < gpus; ++a) {
    for (int b = 0; b < a; ++b) peers[a][b] = peers[b][a] = are_peers(a, b);
  }
  return peers;
}

Peers all_peers(int gpus) {
  return peers_where(gpus, [](int, int) { return true; });
}

TEST(Peers, LeadersOfTheKnownMachinesAreThoseOfHierarchicalCopy) {
  EXPECT_THAT(leader_pairs(find_machine("DGX-1").value()),
              ElementsAre(Pair(0, 4), Pair(1, 5), Pair(2, 6), Pair(3, 7), Pair(4, 0), Pair(5, 1),
                          Pair(6, 2), Pair(7, 3)));
  EXPECT_THAT(leader_pairs(find_machine("gcp_v100").value()),
              ElementsAre(Pair(0, 5), Pair(2, 7), Pair(5, 0), Pair(7, 2)));
}

TEST(Peers, ALeaderReachesAllItsHalf) {
  const Peers line = peers_where(6, [](int a, int b) { return a == b + 1; });
  EXPECT_THAT(leader_pairs(line), IsEmpty());
  EXPECT_THAT(leader_pairs(all_peers(3)), IsEmpty());
  EXPECT_THAT(leader_pairs(all_peers(4)),
              ElementsAre(Pair(0, 2), Pair(1, 3), Pair(2, 0), Pair(3, 1)));
}

TEST(Peers, TwoGpusAreNoRing) {
  EXPECT_THAT(first_ring(all_peers(2)).answer, IsEmpty());
  EXPECT_EQ(count_rings(all_peers(2)), 0);
}

TEST(Peers, RingsAreCountedWithoutListingThem) {
  EXPECT_EQ(count_rings(all_peers(16)), 653'837'184'000);
  EXPECT_EQ(count_rings(all_peers(17)), std::nullopt);
}

TEST(Peers, TheLargestFullMatrixIsDecided) {
  const Peers peers = all_peers(most_gpus);
  EXPECT_EQ(first_ring(peers).answer.size(), most_gpus);
  EXPECT_EQ(largest_cliques(peers).answer, islands(peers));
}

TEST(Peers, ASearchGivesUpRatherThanListMillions) {
  const auto cliques =
      largest_cliques(peers_where(60, [](int a, int b) { return a / 3 != b / 3; }));
  EXPECT_TRUE(cliques.gave_up);
  EXPECT_THAT(cliques.answer, IsEmpty());
}

/// In list order, once in each direction.
std::vector<Gpus> rings_by_trying_all(const Peers& peers) {
  std::vector<Gpus> rings;
  Gpus order(peers.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    int last = order.back();
    const auto follows = [&](int gpu) { return peers[std::exchange(last, gpu)][gpu]; };
    if (std::ranges::all_of(order, follows)) rings.push_back(order);
  } while (std::next_permutation(order.begin() + 1, order.end()));
  return rings;
}

std::vector<Gpus> cliques_by_trying_all(const Peers& peers) {
  std::map<std::size_t, std::set<Gpus>> by_size;
  for (unsigned bits = 1; bits < 1U << peers.size(); ++bits) {
    const GpuSet set(bits);
    Gpus linked;
    for (int gpu = 0; gpu < std::ssize(peers); ++gpu) {
      if (set[gpu] && (set & ~peers[gpu]).count() == 1) linked.push_back(gpu);
    }
    if (linked.size() == set.count()) by_size[linked.size()].insert(linked);
  }
  return {by_size.rbegin()->second.begin(), by_size.rbegin()->second.end()};
}

TEST(Peers, SearchesAgreeWithTryingEverything) {
  Dice dice;
  for (int round = 0; round < 200; ++round) {
    const int density = dice.between(2, 9);
    const Peers peers =
        peers_where(dice.between(3, 7), [&](int, int) { return dice.between(0, 9) < density; });
    const std::vector<Gpus> rings = rings_by_trying_all(peers);
    SCOPED_TRACE(join(rows_of(peers)));
    ASSERT_EQ(count_rings(peers), rings.size() / 2);
    ASSERT_EQ(first_ring(peers).answer, rings.empty() ? Gpus() : rings.front());
    ASSERT_EQ(largest_cliques(peers).answer, cliques_by_trying_all(peers));
    ASSERT_EQ(parse_peers(join(rows_of(peers), "\n"), "rows"), peers);
  }
}

TEST(Peers, IslandsFollowChains) {
  EXPECT_THAT(islands(peers_where(5, [](int a, int b) { return a == b + 2; })),
              ElementsAre(Gpus{0, 2, 4}, Gpus{1, 3}));
}

const std::string smi_table =
    "\t\x1b[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m\n"
    "GPU0\t X \tNV12\tSYS\tPIX\t0-7,16\t0\t\tN/A\n"
    "GPU1\tNV12\t X \tPHB\tSYS\t0-7,16\t0\t\tN/A\n"
    "GPU2\tSYS\tPHB\t X \tSYS\t8-15\t1\t\tN/A\n"
    "NIC0\tPIX\tSYS\tSYS\t X \n"
    "\nLegend:\n\n  X    = Self\n  NV#  = Connection traversing a bonded set of # NVLinks\n";

TEST(PeerTable, IsTheSameRawOrPasted) {
  for (const std::string& text :
       {smi_table, replace_all(smi_table, "\t", "   "), replace_all(smi_table, "\x1b", ""),
        replace_all(smi_table, "\n", "\r\n\r\n"), replace_all(smi_table, "\t", "\xc2\xa0"),
        replace_all(smi_table, "\n", "\r"), replace_all(smi_table, "\t", " | "), lower(smi_table),
        "```\n$ nvidia-smi topo -m\n" + smi_table + "```\n"}) {
    EXPECT_THAT(rows_of(parse_peers(text, "t")), ElementsAre("YYN", "YYN", "NNY")) << text;
  }
  EXPECT_THAT(rows_of(parse_peers("GPU0 CPU Affinity\nGPU0 X 0-3", "t")), ElementsAre("Y"));
}

TEST(PeerTable, MayBeAPlainMatrixWithAnyDiagonal) {
  for (const char* text : {"YYN\nYYN\nNNY", "# mine\n0,1,0\r\n1,0,0\r\n0,0,0\r\n\r\n",
                           "DMA: 0 1 2\n0:   y y n\n1:   y y n\n2:   n n y\n"}) {
    EXPECT_THAT(rows_of(parse_peers(text, "t")), ElementsAre("YYN", "YYN", "NNY")) << text;
  }
}

TEST(PeerTable, IsRefusedWithTheLineAndTheCause) {
  const auto changed = [](std::string_view from, std::string_view to) {
    return replace_all(smi_table, from, to);
  };
  const std::map<std::string, std::string> causes = {
      {"\n", "t has no matrix"},
      {"YY\nY", "t, line 2: the matrix is ragged: it has 2 rows, but this one has 1 cell"},
      {"YYY\nYYY", "line 1: the matrix is ragged"},
      {"YY\nNY", "line 2: the matrix is asymmetric: GPU 1 has N for GPU 0, but GPU 0 has Y"},
      {"Y maybe", "'MAYBE' is not Y, N, 1 or 0"},
      {std::string(129, 'Y'), "over the limit of 128 GPUs"},
      {changed("GPU1\tNV12", "GPU1\tNV6"), "line 3: the matrix is asymmetric"},
      {changed("GPU2\tSYS\t", "GPU2\t"),
       "line 4: the matrix is ragged: GPU2 has 3 links before '8-15'"},
      {changed("NV12", "OK"), "GPU0 has 1 link before 'OK'"},
      {changed(" X \tNV12", "NV12\t X "), "GPU0 must have X in its own column"},
      {changed("\nGPU1", "\nGPU2"), "line 3: GPU2 is where the row of GPU1 should be"},
      {smi_table.substr(0, smi_table.find("\nGPU2")), "3 GPUs, but GPU2 has no row"},
      {smi_table.substr(smi_table.find('\n')), "lacks the header line"},
      {smi_table + "GPU3 X", "no column for GPU3"},
      {smi_table + smi_table, "a second table starts"}};
  for (const auto& [text, cause] : causes) {
    EXPECT_THAT(error_of([&] { parse_peers(text, "t"); }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace xpk::topology
