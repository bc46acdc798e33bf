#pragma once

#include "xpk/plan/executor.hpp"

/// What a script directory holds that is not meant for an image.
namespace xpk::image {

/// Whether the file or folder at `path` is git's own, or is where some tool keeps credentials.
bool has_a_private_name(std::string_view path);

/// Larger files are no keys.
inline constexpr std::int64_t most_key_bytes = std::int64_t{64} * 1024;
/// Whether a file is a private key, or the key of a Google account.
bool is_a_key(std::string_view content);

/// `folder` is absolute.
bool is_in_a_repository(const Path& folder);

/// The paths within `folder` that git ignores. None outside a repository, or if git ignores the
/// folder as a whole. Throws Error if git should know and does not answer.
Strings ignored_by_git(plan::Executor& executor, const Path& folder);

}  // namespace xpk::image
