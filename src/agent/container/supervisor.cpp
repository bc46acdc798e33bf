#include "xpk/agent/container/supervisor.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include <fmt/format.h>

#include "xpk/agent/alarm.hpp"
#include "xpk/agent/container/launch.hpp"
#include "xpk/agent/container/log.hpp"
#include "xpk/agent/main.hpp"
#include "xpk/base/error.hpp"
#include "xpk/base/json.hpp"
#include "xpk/image/layer.hpp"
#include "xpk/process/spawn.hpp"

namespace xpk::agent {
namespace {

// A supervisor's descriptors. Its standard error is the agent's.
constexpr int orders_in = 0;
constexpr int log_out = 1;
constexpr int held_lock = 3;

/// Process 1 of a sandbox never gets a signal for which it has no handler yet.
constexpr std::chrono::milliseconds time_to_set_handlers(500);

/// One read. Nothing at the end, and empty if there is nothing just now.
std::optional<std::string> read_some(int descriptor) {
  std::array<char, 65536> buffer;  // NOLINT(*-member-init): read() fills it.
  const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
  if (count == 0) return std::nullopt;
  return std::string(buffer.data(), std::max<ssize_t>(count, 0));
}

class Supervision {
 public:
  explicit Supervision(Path folder) : folder_(std::move(folder)) {
    process::adopt_orphans();
    ::fcntl(held_lock, F_SETFD, FD_CLOEXEC);
    ::fcntl(orders_in, F_SETFL, O_NONBLOCK);
  }

  int run() && {
    constexpr int start_error = 128;  // As containerd has it.
    int code = start_error;
    try {
      code = start() ? await_end() : 127;
    } catch (const std::exception& error) {
      log_.write(fmt::format("xpk: {}\n", error.what()), wall_time());
    }
    process::kill_descendants();
    while (copy_output()) {
    }
    log_.finish(wall_time());
    return code;
  }

 private:
  /// False if there is no such program.
  bool start() {
    const Launch launch = Launch::read(folder_);
    if (!launch.archive.empty()) image::unpack(launch.archive, folder_);
    const Environment environment{launch.variables};
    const std::optional<Path> program = process::find_program(launch.argv.front(), environment);
    auto [input, input_writer] = process::Pipe::open();
    auto [output, output_writer] = process::Pipe::open();
    auto [info, info_writer] = process::Pipe::open();
    if (launch.has_input) input_ = std::move(input_writer);
    process::Spawn request{.program = program.value_or(""),
                           .argv = launch.argv,
                           .descriptors = {input.get(), output_writer.get(), output_writer.get()},
                           .folder = launch.is_sandboxed ? "/" : launch.folder,
                           .leads_a_session = true};
    if (launch.is_sandboxed) request.descriptors.push_back(info_writer.get());
    first_ = child_ = process::spawn(request, environment);
    if (child_ < 0) {
      log_.write(
          fmt::format("xpk: {}: {}\n", launch.argv.front(), std::generic_category().message(errno)),
          wall_time());
      return false;
    }
    output_ = std::move(output);
    ::fcntl(output_.get(), F_SETFL, O_NONBLOCK);
    info_writer.close();
    if (launch.is_sandboxed) first_ = first_process_in(info);
    started_ = wall_time();
    write_file(pid_file(folder_), std::to_string(first_), 0600);
    return true;
  }

  /// SIGTERM to bubblewrap itself would kill the container at once.
  pid_t first_process_in(const Descriptor& info) const {
    std::string text;
    for (std::optional<std::string> part; !has(text, '}') && (part = read_some(info.get()));)
      text += *part;
    const std::int64_t id =
        number_at(Json::parse(text, nullptr, /*allow_exceptions=*/false), "/child-pid");
    return id > 0 ? static_cast<pid_t>(id) : child_;
  }

  int await_end() {
    constexpr int killed = 128 + SIGKILL;
    for (bool is_to_terminate = false;;) {
      copy_output();
      while (const int signal = process::next_signal(signals_)) {
        if (signal != SIGCHLD) return killed;
      }
      int status = 0;
      for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == child_) return process::exit_code_of(status);
      }
      const std::optional<std::string> order = read_some(orders_in);
      if (!order) return killed;
      is_to_terminate = is_to_terminate || !order->empty();
      Alarm alarm;
      if (is_to_terminate && alarm.has_come(started_ + time_to_set_handlers, wall_time())) {
        ::kill(first_, SIGTERM);
        is_to_terminate = false;
      }
      alarm.sleep({orders_in, output_.get(), signals_.get()});
    }
  }

  /// Whether there was any.
  bool copy_output() {
    const std::optional<std::string> output = output_ ? read_some(output_.get()) : std::nullopt;
    if (!output) output_.close();
    if (!output || output->empty()) return false;
    log_.write(*output, wall_time());
    return true;
  }

  Path folder_;
  LogWriter log_{log_out};
  Descriptor signals_ = process::watch_signals({SIGCHLD, SIGTERM, SIGINT, SIGHUP});
  Descriptor input_;
  Descriptor output_;
  pid_t child_ = 0;
  pid_t first_ = 0;  ///< The container's first process: the child, or bubblewrap's.
  WallTime started_;
};

}  // namespace

Supervisor::Supervisor(const Folder& folder, const Path& container_folder, const Path& log,
                       int processes_lock) {
  std::filesystem::remove(pid_file(container_folder));
  const Descriptor log_file = open_log(log);
  auto [orders, orders_writer] = process::Pipe::open();
  // By this path the program is found even after an upgrade has replaced its file.
  pid_ =
      process::spawn({.program = "/proc/self/exe",
                      .argv = {"xpk", agent_request, folder.root, "supervise", container_folder},
                      .descriptors = {orders.get(), log_file.get(), STDERR_FILENO, processes_lock},
                      .folder = container_folder,
                      .leads_a_session = true},
                     {});
  if (pid_ < 0)
    throw Error(Fault::failure,
                "cannot start a process: " + std::generic_category().message(errno));
  orders_ = std::move(orders_writer);
}

void Supervisor::terminate() const { write_all(orders_.get(), "T"); }

int supervise(const Path& container_folder) { return Supervision(container_folder).run(); }

}  // namespace xpk::agent
