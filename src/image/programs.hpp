#pragma once

#include "xpk/plan/step.hpp"

/// The programs that talk to registries. Both retry by themselves, so xpk does not.
namespace xpk::image {

plan::Run crane(Strings arguments);
plan::Run docker(Strings arguments);

}  // namespace xpk::image
