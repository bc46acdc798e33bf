#pragma once

#include <optional>

#include "xpk/base/environment.hpp"
#include "xpk/plan/plan.hpp"

/// Which flags the installed gcloud knows. A version is its major number, such as 588.
namespace xpk::gcloud {

/// From its files, with no process. Nothing if the program on PATH is not in an installation.
std::optional<int> installed_version(const Environment& environment);

bool knows_flag(int version, std::string_view flag);
/// Throws Error if a step passes gcloud a flag that it does not know.
void require_flags(const plan::Plan& plan, int version);

}  // namespace xpk::gcloud
