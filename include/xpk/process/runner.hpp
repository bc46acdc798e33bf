#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "xpk/base/environment.hpp"
#include "xpk/base/text.hpp"

namespace xpk::process {

using Argv = Strings;
using Time = std::chrono::steady_clock::time_point;
using ChildId = std::size_t;

enum class Wiring : std::uint8_t {
  captured,  ///< Its output comes with its end.
  streamed,  ///< Its standard output comes as it is written, in results that are `End::not_yet`.
  terminal,  ///< It has xpk's own standard streams, and gets the terminal's signals.
};

struct Command {
  Argv argv;
  std::string input{};
  std::chrono::seconds time_limit{};
  Wiring wiring = Wiring::captured;
  /// If set, these take the place of `input` and of the result's `out`.
  Path input_file{};
  Path output_file{};
};

struct Result {
  enum class End : std::uint8_t { exited, signalled, timed_out, not_started, not_yet };

  End end = End::exited;
  int code = 0;  ///< The exit code, the signal, or the errno of the failed start.
  std::string out{};
  std::string err{};

  bool succeeded() const { return end == End::exited && code == 0; }
};

struct Finished {
  ChildId id;
  Result result;
};

/// Child processes and the passing of time: all that the executor needs from the system.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Starts a program without a shell. Even a failure to start is reported through `wait`.
  virtual ChildId start(const Command& command) = 0;
  /// The next child to end or to stream, or nothing once `until` has come or an interrupt has
  /// arrived.
  virtual std::optional<Finished> wait(Time until) = 0;
  /// Ends every child, and whatever it started.
  virtual void stop_all() = 0;

  virtual Time now() const = 0;
  virtual bool interrupted() const = 0;
  /// Forgets an interrupt, and gives its signal, or 0.
  virtual int take_interrupt() = 0;
};

class Task;
/// Gives a task that does the command's work more quickly than its program would, or null.
using Shortcut = std::function<std::unique_ptr<Task>(const Command& command, Time now)>;

/// Runs real programs, found on the PATH of `environment` and given that environment. From here on
/// SIGINT, SIGTERM and SIGHUP are interrupts and no longer end xpk.
std::unique_ptr<Runner> make_system_runner(Environment environment, Shortcut shortcut = {});

/// The executable that `name` means on the PATH of `environment`.
std::optional<Path> find_program(const std::string& name, const Environment& environment);

}  // namespace xpk::process
