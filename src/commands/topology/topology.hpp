#pragma once

#include <optional>
#include <string>

#include "xpk/commands/commands.hpp"
#include "xpk/topology/slice.hpp"

/// The commands of `xpk topology`, and what they share.
namespace xpk::commands {

Command topology_show();
Command topology_export();
Command topology_assign();
Command topology_mesh();
Command topology_gpu();

/// The file of --from, where "-" is standard input.
struct TopologyInput {
  std::string name;  ///< For messages.
  std::string bytes;

  static TopologyInput read(const std::string& path);
};

/// Adds a problem unless there is exactly one of an operand and --from.
void check_one_source(Problems& problems, std::string_view operand,
                      const std::optional<std::string>& name,
                      const std::optional<std::string>& from);

/// Nothing, and a problem, unless the catalog has a TPU of that name.
std::optional<topology::Slice> check_slice(Problems& problems, std::string_view device_type);

/// Nothing, and a problem, unless `text` is four numbers of at least `least`.
std::optional<topology::Point> check_point(Problems& problems, std::string_view flag,
                                           std::string_view text, int least);

/// Which slice a command is about.
struct SliceOptions {
  std::optional<std::string> device_type;
  std::optional<std::string> from;

  void bind(Flags& flags);
  /// Begins the session, and so throws with all its problems before it reads a file.
  topology::Slice begin(Session& session) const;
};

/// Says on standard error what is unverified about where the slice's devices are.
void note_unverified_layout(Session& session, const topology::Slice& slice);

}  // namespace xpk::commands
