#pragma once

#include <sys/types.h>

#include <cerrno>
#include <csignal>
#include <set>
#include <vector>

#include "xpk/process/platform.hpp"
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

/// Owns a new descriptor, and has it closed on exec. No child can start in between, because xpk has
/// one thread.
Descriptor keep_from_children(int descriptor);
void stop_blocking(const Descriptor& descriptor);

sigset_t signal_set(std::initializer_list<int> signals);

/// Repeats a system call for as long as signals interrupt it.
auto despite_signals(auto call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

struct Pipe {
  Descriptor reader;
  Descriptor writer;

  /// Both ends are closed on exec. Throws Error.
  static Pipe open();
  /// The same, but it sets errno instead.
  static std::optional<Pipe> try_to_open();
};

/// What a shell would make of a status from waitpid: the exit code, or 128 and the signal.
int exit_code_of(int status);

/// After `adopt_orphans`: kills all descendants but the children in `spared` and theirs, and
/// returns once they have ended.
void kill_descendants(const std::set<pid_t>& spared = {});
/// Kills the user's processes that were started with the variable `name` set to `value`.
void kill_marked(std::string_view name, std::string_view value);

}  // namespace xpk::process
