#pragma once

#include <optional>
#include <string>

#include "xpk/base/files.hpp"
#include "xpk/plan/outcome.hpp"

namespace xpk::image {

/// What git says of the code in a folder.
struct Commit {
  std::string hash{};     ///< Empty if there is none.
  bool is_dirty = false;  ///< Whether the repository has changed or new files.

  /// Nothing outside a repository. It does without an answer.
  static std::optional<plan::Step> ask(const Path& folder);
  static Commit parse(const plan::Outcome& reply);
};

}  // namespace xpk::image
