#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <set>
#include <vector>

#include "xpk/process/runner.hpp"

/// Starting and ending processes, for code that waits for them by itself.
namespace xpk::process {

struct Spawn {
  Path program;
  Argv argv;
  std::vector<int> descriptors{};  ///< They become its 0, 1, 2 and so on. The rest stay ours.
  Path folder{};                   ///< Where it starts. Empty for our own.
  bool leads_a_session = false;
};

/// Starts the program with no signal blocked. Gives its id, or -1 with errno set.
pid_t spawn(const Spawn& request, const Environment& environment);

struct Pipe {
  Descriptor reader;
  Descriptor writer;

  /// Both ends are closed on exec. Throws Error.
  static Pipe open();
};

/// What a shell would make of a status from waitpid: the exit code, or 128 and the signal.
int exit_code_of(int status);

/// The file of the running program.
Path own_program();

/// Blocks the signals, and gives a descriptor that is readable while one is pending.
Descriptor watch_signals(std::initializer_list<int> signals);
/// The next pending signal of that descriptor, or 0.
int next_signal(const Descriptor& signals);

/// Makes this process the parent of every descendant that loses its own, so that none can escape.
void adopt_orphans();
/// After `adopt_orphans`: kills all descendants but the children in `spared` and theirs, and
/// returns once they have ended.
void kill_descendants(const std::set<pid_t>& spared = {});
/// Kills the user's processes that were started with the variable `name` set to `value`.
void kill_marked(std::string_view name, std::string_view value);

}  // namespace xpk::process
