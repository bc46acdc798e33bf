#pragma once

#include <sys/types.h>

#include <functional>
#include <initializer_list>
#include <vector>

#include "xpk/base/files.hpp"

/// All that POSIX has no call for. The rest of xpk is the same on Linux and on macOS.
namespace xpk::process {

/// If not, the calls below throw Error. Only a local cluster needs them.
bool is_on_linux();

/// The file of the running program.
Path own_program();

/// Has the next exec close every descriptor but the three standard ones.
void close_others_on_exec();
/// Has this process killed when its parent ends.
void die_with_parent();
/// Makes this process the parent of every descendant that loses its own, so that none can escape.
void adopt_orphans();

/// The processes whose `file` in /proc satisfies `matches`.
std::vector<pid_t> find_processes(const char* file,
                                  const std::function<bool(const std::string&)>& matches);

/// Blocks the signals, and gives a descriptor that is readable while one is pending.
Descriptor watch_signals(std::initializer_list<int> signals);
/// The next pending signal of that descriptor, or 0.
int next_signal(const Descriptor& signals);

/// Frees the disk space of the first `size` bytes of a file, which then read as zeros.
void punch_hole(int file, off_t size);

/// Enters the sandbox of the process whose folder in /proc this is, with no more rights than it
/// has. Throws Error.
void join_sandbox(const Path& process);

}  // namespace xpk::process
