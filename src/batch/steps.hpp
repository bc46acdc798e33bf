#pragma once

#include "xpk/batch/spec.hpp"

namespace xpk::batch {

/// Refuses, by line, the calls of srun that data/scripts/batch_srun.sh cannot carry out as Slurm
/// would. Numbers that are in variables are left to that script.
void check_steps(Problems& problems, const Script& script, const Layout& layout);

}  // namespace xpk::batch
