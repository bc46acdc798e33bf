#pragma once

#include <cstdint>
#include <functional>

#include "xpk/base/files.hpp"
#include "xpk/base/text.hpp"
#include "xpk/image/ignore.hpp"

namespace xpk::image {

/// Where a built image has the script directory, and where its commands start.
inline constexpr auto app_folder = "/app";

struct Packed {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  Strings left_out{};  ///< Sockets, pipes and devices.
  Strings withheld{};  ///< Credentials, .git and what git ignores.
};

/// The paths within a folder that git ignores.
using AskGit = std::function<Strings(const Path&)>;

/// Writes what the rules keep of `folder` as a tar file, holding one block of it at a time. The
/// bytes depend only on the names, the contents, the permissions and the targets of links. Throws
/// Error with all that cannot be read, or on an interrupt.
///
/// It withholds credentials and .git unless a rule asks for them, and also what `ask_git` names.
/// The folders in `linked` are not packed. Each becomes a link to where it is, for an archive that
/// stays on this machine.
Packed pack(const Path& folder, const IgnoreRules& rules, const Path& tar_file,
            const std::vector<Path>& linked = {}, const AskGit& ask_git = {});

/// Writes the files of a tar file into `folder`, as the user's own. It leaves devices out, and
/// throws Error for a name that would lead out of the folder.
void unpack(const Path& tar_file, const Path& folder);

}  // namespace xpk::image
