#pragma once

#include <map>

#include "xpk/process/runner.hpp"

namespace xpk::agent {

/// Stand-ins for the mount points and host names that a plain process cannot be given.
using Aliases = std::map<std::string, std::string>;

/// `text` with each path and name of `aliases` replaced, where it is not part of a longer one.
std::string translate(std::string_view text, const Aliases& aliases);

/// How to run one container. The agent leaves it in the container's folder, for the supervisor and
/// for `exec`.
struct Launch {
  process::Argv argv{};  ///< In a sandbox, that of bubblewrap.
  std::map<std::string, std::string> variables{};
  std::string folder{};  ///< Where it starts, as it names that itself.
  bool is_sandboxed = false;
  bool has_input = false;  ///< Whether its standard input stays open.
  std::string archive{};   ///< What is unpacked into the container's folder first.
  Aliases aliases{};

  static Launch read(const Path& container_folder);
  void write(const Path& container_folder) const;
};

/// Has the id of the container's first process, once there is one.
inline Path pid_file(const Path& container_folder) { return container_folder / "pid"; }

/// A folder that every sandbox has, and this machine does not.
inline constexpr auto sandbox_folder = "/.xpk";

}  // namespace xpk::agent
