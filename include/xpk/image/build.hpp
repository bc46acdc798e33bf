#pragma once

#include <optional>
#include <string>

#include "xpk/image/ignore.hpp"
#include "xpk/plan/executor.hpp"

/// Puts a folder on top of a base image, in a registry. docs/images.md describes the result.
namespace xpk::image {

inline constexpr auto default_base = "python:3.10";

/// As typed.
struct BuildOptions {
  std::optional<std::string> base{};
  std::optional<std::string> folder{};
  std::string repository{};
};

struct Build {
  std::string base;
  Path folder;
  std::optional<IgnoreRules> rules{};  ///< Nothing if it has no .dockerignore.
  std::string platform = "linux/amd64";
};

/// Checks the options and reads .dockerignore. The result is of use only if no problem was added.
Build make_build(Problems& problems, const BuildOptions& options);

/// Where the base image was found.
struct Base {
  std::string docker_id{};  ///< Set if no registry has it, and the local Docker daemon does.
};

plan::Step look_up_base(const Build& build);
/// Asks the registry, then Docker. Throws Error if neither has the image for the platform.
Base find_base(plan::Executor& executor, const Build& build);

/// Pushes the image under `name`, by digest. The last step prints its full reference.
plan::Plan plan_push(const Build& build, const Base& base, const Path& layer,
                     const std::string& name);
/// A registry may clean up images that have no tag, and a restart has to find this one.
plan::Step tag_by_digest(const std::string& reference);
/// Runs the plan, tags the image unless it has the tag, and gives NAME@DIGEST.
std::string push(plan::Executor& executor, const plan::Plan& plan);

/// Fails unless gcloud finds this Google-hosted image.
plan::Step look_up_hosted(const std::string& image, const std::string& project);

/// Asks any other registry, and does without an answer.
plan::Step ask_for_digest(const std::string& image);

/// The digest in the reply to either of those. Empty if it has none.
std::string digest_in(const plan::Outcome& reply);

}  // namespace xpk::image
