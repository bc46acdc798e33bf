#pragma once

#include "xpk/batch/spec.hpp"

namespace xpk::batch {

/// The bash file that tells the entry point about the job: what all tasks export, then its own
/// settings. `gpus` are those of one task.
std::string variables_file(const Spec& spec, int gpus);

}  // namespace xpk::batch
