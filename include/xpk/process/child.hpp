#pragma once

#include <sys/types.h>

#include <array>

#include "xpk/process/task.hpp"

namespace xpk::process {

/// One running program and its three pipes. It leads a session of its own: Ctrl-C reaches only
/// xpk, which decides what stops, and one signal ends the program with all that it started.
/// A program that takes the terminal has neither pipes nor a session.
class Child final : public Task {
 public:
  Child(const Command& command, const Environment& environment, Time now);
  ~Child() override;

  void watch(std::vector<pollfd>& descriptors) const override;
  Time next_look(Time now) const override;
  std::optional<Result> advance(Time now) override;
  void stop() override;

  /// 0 when there is no process, or no longer one.
  pid_t id() const { return pid_; }

 private:
  /// Sends a signal to the program and whatever it started.
  void signal(int number) const;
  int spawn(const Command& command, const Environment& environment);
  int make_pipes(std::array<Descriptor, 3>& theirs);
  void feed();
  void reap(int options);

  pid_t pid_ = 0;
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
