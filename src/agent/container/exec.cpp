// `workload exec` on a local cluster.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>

#include <fmt/format.h>

#include "xpk/agent/alarm.hpp"
#include "xpk/agent/container/launch.hpp"
#include "xpk/agent/container/log.hpp"
#include "xpk/agent/container/supervisor.hpp"
#include "xpk/base/error.hpp"
#include "xpk/process/spawn.hpp"

namespace xpk::agent {
namespace {

using namespace std::chrono_literals;

/// The folder in /proc of the container's first process, once its sandbox stands.
Path await_first_process(const Path& container_folder, const Descriptor& log, bool is_sandboxed) {
  const Path mark = Path(sandbox_folder).relative_path();
  while (log && is_being_written(log.get())) {
    std::error_code error;
    if (std::filesystem::exists(pid_file(container_folder), error)) {
      Path process = "/proc/" + read_file(pid_file(container_folder));
      if (!is_sandboxed || std::filesystem::exists(process / "root" / mark, error)) return process;
    }
    std::this_thread::sleep_for(20ms);
  }
  throw Error(Fault::failure, "the container is not running");
}

/// Waits for the command, unless its container or this process is told to end first.
int await_command(pid_t command, const Descriptor& log, const Descriptor& signals) {
  while (true) {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == command) return process::exit_code_of(status);
    }
    const int signal = process::next_signal(signals);
    if (signal == SIGTERM || signal == SIGHUP || !is_being_written(log.get()))
      ::kill(command, SIGKILL);
    Alarm alarm;
    alarm.set(wall_time() + 100ms);
    if (signal == 0) alarm.sleep({signals.get()});
  }
}

}  // namespace

int enter_container(const Path& container_folder, const Path& log, Strings command) {
  const Descriptor log_file(::open(log.c_str(), O_RDONLY | O_CLOEXEC));
  if (!log_file || !is_being_written(log_file.get()))
    throw Error(Fault::failure, "the container is not running");
  const Launch launch = Launch::read(container_folder);
  const Path first = await_first_process(container_folder, log_file, launch.is_sandboxed);
  Environment environment{launch.variables};
  if (const auto terminal = Environment::of_this_process().find("TERM"))
    environment.variables.emplace("TERM", *terminal);
  for (std::string& word : command) word = translate(word, launch.aliases);

  // What the terminal sends is for the command.
  const Descriptor signals = process::watch_signals({SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGQUIT});
  launch.is_sandboxed ? process::join_sandbox(first) : process::adopt_orphans();
  const pid_t child =
      process::spawn({.program = process::find_program(command.front(), environment).value_or(""),
                      .argv = command,
                      .folder = launch.folder},
                     environment);
  if (child < 0) {
    const int cause = errno;
    write_all(STDERR_FILENO, fmt::format("xpk: {}: {}\n", command.front(),
                                         std::generic_category().message(cause)));
    return cause == ENOENT ? 127 : 126;
  }
  const int code = await_command(child, log_file, signals);
  if (!launch.is_sandboxed) process::kill_descendants();  // No one else would, when the pod ends.
  return code;
}

}  // namespace xpk::agent
