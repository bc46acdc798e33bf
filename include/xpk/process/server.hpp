#pragma once

#include <cstdint>

#include "xpk/process/child.hpp"

namespace xpk::process {

/// A program that serves on a Unix socket, in a folder that only the user can enter. Neither
/// outlives this object, even if xpk is killed.
class Server {
 public:
  enum class State : std::uint8_t { starting, serving, ended, never_served };

  /// `command` makes the command line of the socket's path. The program must print `greeting` once
  /// it listens. Throws Error if there is no folder for the socket.
  Server(const std::function<Argv(const Path&)>& command, std::string greeting,
         const Environment& environment, Time now);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Takes what the program has printed, without blocking.
  void look(Time now);
  State state() const { return state_; }
  /// Adds the descriptors that stir when that changes.
  void watch(std::vector<pollfd>& descriptors) const;
  Time next_look(Time now) const { return child_ ? child_->next_look(now) : Time::max(); }

  /// A connection that does not block, or none.
  Descriptor connect() const;

 private:
  Path socket_path() const { return folder_.value().path() / "socket"; }
  void tie_tether();
  void cut_tether();
  void clear_away();

  std::optional<TemporaryFolder> folder_;  ///< It goes with the program.
  std::string greeting_;
  std::string printed_;
  State state_ = State::starting;
  std::optional<Child> child_;
  pid_t tether_ = 0;  ///< The process that cleans up once `lifeline_` closes.
  Descriptor lifeline_;
};

}  // namespace xpk::process
