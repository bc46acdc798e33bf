#pragma once

#include <vector>

#include "xpk/process/runner.hpp"

namespace xpk::agent {

/// What this machine offers to keep pods apart.
struct Isolation {
  Path bubblewrap{};          ///< Empty if pods are plain processes.
  bool has_overlays = false;  ///< Whether a container can write over the files of its image.

  bool has_sandbox() const { return !bubblewrap.empty(); }
  /// Succeeds if the kernel allows all that. `program` must exit with 0.
  process::Argv trial(const process::Argv& program) const;
};

struct Mount {
  Path source;
  std::string target;  ///< Absolute and normal.
  bool is_read_only = false;
};

/// The files that a container sees. It shares this machine's network.
struct Sandbox {
  Path root = "/";  ///< It is read-only, but for an image's under an overlay.
  std::string host_name{};
  std::string folder = "/";  ///< Where the command starts.
  std::vector<Mount> mounts{};
  Path hidden{};  ///< A folder of the root that is to look empty.
};

/// The descriptor on which bubblewrap tells the id of the container's first process.
inline constexpr int sandbox_info_descriptor = 3;

/// Runs `command` as process 1 of the sandbox. It looks at which files the root has.
process::Argv in_sandbox(const Isolation& isolation, const Sandbox& sandbox,
                         const process::Argv& command);

/// Whether `path` is `folder` or lies in it. Both are absolute and normal.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace xpk::agent
