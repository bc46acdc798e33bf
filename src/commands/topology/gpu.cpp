#include <fmt/format.h>
#include <fmt/ranges.h>

#include "topology.hpp"
#include "xpk/base/table.hpp"
#include "xpk/topology/peer_table.hpp"

namespace xpk::commands {
namespace {

using topology::Gpus;

std::string gpu_sets_text(const std::vector<Gpus>& sets) {
  Strings texts;
  for (const Gpus& set : sets) texts.push_back(fmt::format("{}", fmt::join(set, " ")));
  return some_of(texts, topology::most_gpus);
}

/// All that follows from one matrix.
struct PeerReport {
  topology::Peers peers;
  Strings rows = topology::rows_of(peers);
  std::optional<std::string> machine = topology::machine_with(peers);
  std::vector<Gpus> islands = topology::islands(peers);
  topology::Searched<std::vector<Gpus>> cliques = topology::largest_cliques(peers);
  topology::Searched<Gpus> ring = topology::first_ring(peers);
  std::optional<std::int64_t> rings = topology::count_rings(peers);
  std::vector<std::pair<int, int>> leaders = topology::leader_pairs(peers);

  Json document() const {
    Strings undecided;
    if (ring.gave_up) undecided.emplace_back("first_ring");
    if (cliques.gave_up) undecided.emplace_back("largest_cliques");
    if (!rings) undecided.emplace_back("ring_count");
    return {{"machine", machine ? Json(*machine) : Json()},
            {"peers", rows},
            {"islands", islands},
            {"largest_cliques", cliques.gave_up ? Json() : Json(cliques.answer)},
            {"first_ring", ring.answer.empty() ? Json() : Json(ring.answer)},
            {"ring_count", rings ? Json(*rings) : Json()},
            {"leader_pairs", leaders},
            {"undecided", undecided}};
  }

  std::string matrix_text() const {
    std::string text = "GPU";
    const std::size_t width = std::to_string(rows.size() - 1).size() + 1;
    for (std::size_t gpu = 0; gpu < rows.size(); ++gpu) text += fmt::format("{:>{}}", gpu, width);
    for (std::size_t gpu = 0; gpu < rows.size(); ++gpu) {
      text += fmt::format("\n{:3}", gpu);
      for (const char cell : rows[gpu])
        text += fmt::format("{:>{}}", cell == 'Y' ? 'Y' : '.', width);
    }
    return text + "\n";
  }

  std::string text(Width width) const {
    const std::string undecided = "undecided: the search gave up";
    std::string ring_text = ring.gave_up ? undecided : "none";
    if (!ring.answer.empty()) {
      ring_text = gpu_sets_text({ring.answer});
      if (rings > 1) ring_text += fmt::format(", the first of {}", *rings);
    }
    Strings pairs;
    for (const auto& [first, second] : leaders)
      pairs.push_back(fmt::format("{}-{}", first, second));

    std::vector<Strings> facts = {
        {"Islands", gpu_sets_text(islands)},
        {"Largest cliques", cliques.gave_up ? undecided : gpu_sets_text(cliques.answer)},
        {"Ring", ring_text},
        {"Leader pairs", pairs.empty() ? "none" : join(pairs)}};
    if (machine) facts.insert(facts.begin(), {"Machine", *machine});
    return matrix_text() + "\n" + format_table(facts, width);
  }
};

struct TopologyGpu {
  std::optional<std::string> machine;
  std::optional<std::string> from;

  void bind(Flags& flags) {
    flags.section("GPUs");
    flags.add("MACHINE", machine, join(topology::machine_names(), " or ") + ".").suggestions =
        topology::machine_names();
    flags.add("--from FILE", from,
              "What `nvidia-smi topo -m` prints, or a row of Y and N for each GPU. - is standard "
              "input.");
  }

  ExitCode run(Session& session) const {
    check_one_source(session.problems(), "MACHINE", machine, from);
    auto peers = machine ? topology::find_machine(*machine) : std::nullopt;
    if (machine && !peers) {
      session.problems().add(
          fmt::format("unknown machine '{}'", *machine),
          fmt::format("Give {}. For any other: nvidia-smi topo -m | xpk topology gpu --from -",
                      join(topology::machine_names(), " or ")));
    }
    session.begin();
    if (!peers) {
      const TopologyInput input = TopologyInput::read(*from);
      peers = topology::parse_peers(as_text(input.bytes, input.name), input.name);
    }
    const PeerReport report{.peers = std::move(*peers)};
    if (report.islands.size() > 1) {
      session.console().note(
          "Of nvidia-smi's links only NVLink makes peers. Peer access over PCIe may still work.");
    }
    session.print(report.document(), report.text(session.width()));
    return ExitCode::success;
  }
};

}  // namespace

Command topology_gpu() {
  return {.name = "topology gpu",
          .summary = "Show which GPUs of a machine are peers, and their rings.",
          .examples = "xpk topology gpu dgx1\nnvidia-smi topo -m | xpk topology gpu --from -",
          .handler = argv::reads<TopologyGpu>};
}

}  // namespace xpk::commands
