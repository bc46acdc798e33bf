#pragma once

#include <functional>

#include "xpk/monitor/pods.hpp"

/// Reaching into the containers of a workload that runs.
namespace xpk::monitor {

struct Worker {
  Pod pod;
  std::string container;

  /// Stands for any, in a dry run.
  static Worker assumed(const PodChoice& choice);
  /// "slice-0-worker-3", or "head".
  std::string label() const;
};

/// The newest of `pods` in each chosen place, if its container runs. Throws Error if none does.
std::vector<Worker> running_workers(const Status& status, std::span<const Pod> pods,
                                    const PodChoice& choice);

enum class Input : std::uint8_t { none, stream, terminal };

plan::Step exec(const Subject& subject, const Worker& worker, const Strings& command, Input input);

/// Hears what a worker has printed: whole lines of its output as they come, and its errors at its
/// end.
using Printed = std::function<void(const Worker&, std::string_view out, std::string_view err)>;

/// Each takes a kubectl. Further workers start as these end.
inline constexpr std::size_t most_commands_at_once = 64;

/// Runs the command in all the workers side by side, and gives the exit code of each.
std::vector<int> exec_in_all(plan::Executor& executor, const Subject& subject,
                             std::span<const Worker> workers, const Strings& command,
                             const Printed& printed);

/// Has the worker write a tar file of what is at `path`, for `image::Delivery`.
plan::Step copy_out(const Subject& subject, const Worker& worker, const std::string& path,
                    const Path& tar_file);

/// Has it unpack a tar file that holds `name`, as cp would copy that to `path`.
plan::Step copy_in(const Subject& subject, const Worker& worker, const Path& tar_file,
                   const std::string& name, const std::string& path);

struct Ports {
  int local = 0;  ///< 0 for any that is free.
  int remote = 0;

  /// Reads REMOTE, LOCAL:REMOTE or :REMOTE.
  static Ports check(Problems& problems, std::string_view text);
};

plan::Step port_forward(const Subject& subject, const Worker& worker, Ports ports);

/// Runs that step, and tells `listens` the local port. It ends only by throwing Error.
[[noreturn]] void keep_forwarding(plan::Executor& executor, const plan::Step& step,
                                  const std::function<void(int)>& listens);

}  // namespace xpk::monitor
