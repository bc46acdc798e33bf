#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "xpk/base/text.hpp"
#include "xpk/topology/peers.hpp"

/// Peers as text, and the machines of data/gpu_peers.yaml.
namespace xpk::topology {

/// Reads what `nvidia-smi topo -m` prints, in which only NVLink makes peers, or rows of Y and N or
/// of 1 and 0. Throws Error, naming `source` and the line, unless it is one whole symmetric matrix.
Peers parse_peers(std::string_view text, std::string_view source);

/// A string of Y and N for each GPU. It is its own peer.
Strings rows_of(const Peers& peers);

Strings machine_names();
/// Ignores letter case and hyphens.
std::optional<Peers> find_machine(std::string_view name);
/// The machine that has exactly these peers.
std::optional<std::string> machine_with(const Peers& peers);

}  // namespace xpk::topology
