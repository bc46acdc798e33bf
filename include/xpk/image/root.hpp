#pragma once

#include <map>

#include "xpk/plan/executor.hpp"

namespace xpk::image {

/// An image, unpacked on this machine.
struct Root {
  Path files;
  std::string reference{};  ///< With its digest.
  std::string folder{};     ///< Where its commands start.
  std::map<std::string, std::string> variables{};
};

/// Asks the registry what the name stands for on this machine's processor, and fetches that unless
/// `cache` has it. A name with a digest that the cache has needs no call.
Root fetch_root(plan::Executor& executor, const std::string& image, const Path& cache);

/// Those calls, for a dry run.
plan::Plan outline_fetch(const std::string& image);

}  // namespace xpk::image
