#pragma once

#include "xpk/batch/shell.hpp"
#include "xpk/flow/submit.hpp"

namespace xpk::flow {

struct ShellRequest {
  batch::Surroundings surroundings;
  storage::Needs needs{};  ///< Its namespace is the shell's.
  PayloadRequest payload{};
  Strings command{};  ///< Empty for that of the surroundings.
  bool is_on_a_terminal = false;
};

/// Starts the user's shell unless it runs, gives it the terminal, and returns its exit code.
int enter_shell(Run& run, Backend& backend, const ShellRequest& request);

/// Gives the shell as it was. It has no pod if there was none.
batch::Shell stop_shell(Run& run, Backend& backend, const std::string& space);

}  // namespace xpk::flow
