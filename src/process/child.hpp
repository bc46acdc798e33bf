#pragma once

#include <poll.h>
#include <sys/types.h>

#include <array>
#include <vector>

#include "xpk/process/runner.hpp"

namespace xpk::process {

/// One running program and its three pipes. It leads a session of its own: Ctrl-C reaches only
/// xpk, which decides what stops, and one signal ends the program with all that it started.
/// A program that takes the terminal has neither pipes nor a session.
class Child {
 public:
  Child(const Command& command, const Environment& environment, Time now);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Adds the pipes that are still open.
  void watch(std::vector<pollfd>& descriptors) const;
  /// When to call `advance` again if no pipe stirs.
  Time next_look(Time now) const;
  /// Moves what data it can without blocking. Gives the result once the program has ended, and
  /// until then what it streams.
  std::optional<Result> advance(Time now);
  /// Sends a signal to the program and whatever it started.
  void signal(int number) const;

 private:
  int spawn(const Command& command, const Environment& environment);
  int make_pipes(std::array<Descriptor, 3>& theirs);
  void feed();
  void reap(int options);

  pid_t pid_ = 0;  ///< 0 when there is no process, or no longer one.
  Descriptor in_;
  Descriptor out_;
  Descriptor err_;
  std::string input_;
  std::size_t fed_ = 0;
  Wiring wiring_;
  Time deadline_;
  Result result_;
};

}  // namespace xpk::process
