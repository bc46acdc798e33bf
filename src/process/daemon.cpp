#include "xpk/process/daemon.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <system_error>
#include <thread>

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/process/spawn.hpp"

namespace xpk::process {
namespace {

using RecordLock = struct flock;

Path lock_of(const Daemon& daemon) { return daemon.folder / (daemon.name + ".lock"); }

RecordLock whole_file() {
  RecordLock lock{};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

/// The id is not positive if the holder is on another machine or in another container.
std::optional<pid_t> holder_of(const Daemon& daemon) {
  const Descriptor file(::open(lock_of(daemon).c_str(), O_RDWR | O_CLOEXEC));
  RecordLock lock = whole_file();
  if (!file || ::fcntl(file.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
    return std::nullopt;
  return lock.l_pid;
}

/// Runs in the child, and returns only if it fails. A record lock, unlike flock's, survives exec
/// and passes to no further child.
void become(const Daemon& daemon, char* const* argv, char* const* environment) {
  close_others_on_exec();  // A caller's pipe must end with xpk.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) (void)std::signal(ignored, SIG_DFL);
  if (daemon.ends_with_xpk) die_with_parent();
  RecordLock lock = whole_file();
  if (::setsid() < 0 || ::chdir(daemon.folder.c_str()) != 0 ||
      ::fcntl(::open(lock_of(daemon).c_str(), O_RDWR | O_CREAT, 0600), F_SETLK, &lock) != 0) {
    return;
  }
  const int log = ::open(daemon.log().c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  const int nothing = ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (log >= 0 && nothing >= 0 && ::dup2(nothing, STDIN_FILENO) >= 0 &&
      ::dup2(log, STDOUT_FILENO) >= 0 && ::dup2(log, STDERR_FILENO) >= 0) {
    ::execve(*argv, argv, environment);
  }
}

}  // namespace

bool Daemon::is_running() const { return holder_of(*this).has_value(); }

bool Daemon::has_logged(std::string_view ending) const {
  std::ifstream file(log());
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with(ending)) return true;
  }
  return false;
}

std::string Daemon::end_of_log() const {
  constexpr std::size_t most_lines = 5;
  constexpr std::size_t longest_line = 400;
  Strings last;
  std::ifstream file(log());
  for (std::string line; std::getline(file, line);) {
    if (trim(line).empty()) continue;
    last.push_back(line.substr(0, longest_line));
    if (last.size() > most_lines) last.erase(last.begin());
  }
  return last.empty() ? "It wrote nothing." : "Its log ends:\n" + join(last, "\n");
}

void Daemon::start(const Argv& argv, const std::string& search_path) const {
  const auto fail = [&](int cause) {
    return Error(Fault::failure,
                 fmt::format("{} did not start: {}", name, std::generic_category().message(cause)));
  };
  Argv words = argv;
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  std::string path = "PATH=" + search_path;
  const std::array<char*, 2> environment = {path.data(), nullptr};

  // The pipe closes by itself on exec. Otherwise it carries the cause.
  auto [verdict, report] = Pipe::open();
  const pid_t child = ::fork();
  if (child < 0) throw fail(errno);
  if (child == 0) {
    become(*this, pointers.data(), environment.data());
    const int cause = errno;
    ::_exit(::write(report.get(), &cause, sizeof cause) > 0 ? 127 : 126);
  }
  report.close();
  int cause = 0;
  if (despite_signals([&] { return ::read(verdict.get(), &cause, sizeof cause); }) > 0)
    throw fail(cause);
}

void Daemon::stop() const {
  const std::optional<pid_t> holder = holder_of(*this);
  if (!holder) return;
  if (*holder <= 1 || ::kill(-*holder, SIGKILL) != 0) {
    if (!is_running()) return;
    throw Error(Fault::failure, fmt::format("cannot stop {}", name),
                "It runs as another user, in another container or on another machine.");
  }
  constexpr int most_looks = 3000;
  for (int looks = 0; is_running(); ++looks) {
    if (looks == most_looks) throw Error(Fault::failure, fmt::format("{} does not stop", name));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace xpk::process
