#include "xpk/process/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>

#include <fmt/format.h>

#include "xpk/base/error.hpp"

namespace xpk::process {
namespace {

/// The null-terminated array that exec takes. It points into `strings`.
std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

pid_t spawn(const Spawn& request, const Environment& environment) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < std::ssize(request.descriptors); ++number)
    ::posix_spawn_file_actions_adddup2(&actions, request.descriptors[number], number);
  if (!request.folder.empty())
    ::posix_spawn_file_actions_addchdir_np(&actions, request.folder.c_str());

  const sigset_t restored = signal_set({SIGPIPE, SIGXFSZ});
  const sigset_t blocked = signal_set({});
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &restored);
  ::posix_spawnattr_setsigmask(&attributes, &blocked);
  constexpr short signal_flags = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
  ::posix_spawnattr_setflags(
      &attributes, request.leads_a_session ? signal_flags | POSIX_SPAWN_SETSID : signal_flags);

  Strings arguments = request.argv;
  Strings variables;
  for (const auto& [name, value] : environment.variables)
    variables.push_back(std::string(name).append("=").append(value));
  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, request.program.c_str(), &actions, &attributes,
                                  pointers_to(arguments).data(), pointers_to(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0 ? pid : -1;
}

Descriptor keep_from_children(int descriptor) {
  if (descriptor >= 0) ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  return Descriptor(descriptor);
}

void stop_blocking(const Descriptor& descriptor) { ::fcntl(descriptor.get(), F_SETFL, O_NONBLOCK); }

std::optional<Pipe> Pipe::try_to_open() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) return std::nullopt;
  return Pipe{.reader = keep_from_children(ends[0]), .writer = keep_from_children(ends[1])};
}

Pipe Pipe::open() {
  if (std::optional<Pipe> pipe = try_to_open()) return std::move(*pipe);
  throw Error(Fault::failure, "cannot make a pipe: " + std::generic_category().message(errno));
}

int exit_code_of(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void kill_descendants(const std::set<pid_t>& spared) {
  const std::string parent = fmt::format("\nPPid:\t{}\n", ::getpid());
  // Only children are signalled, whose ids stay ours until we have waited for them. As each ends,
  // its own become ours.
  for (bool has_killed = true; std::exchange(has_killed, false);) {
    for (const pid_t child : find_processes(
             "status", [&](const std::string& text) { return contains(text, parent); })) {
      if (spared.contains(child) || ::kill(child, SIGKILL) != 0) continue;
      despite_signals([&] { return ::waitpid(child, nullptr, 0); });
      has_killed = true;
    }
  }
}

void kill_marked(std::string_view name, std::string_view value) {
  const std::string mark = fmt::format("{}={}", name, value);
  const auto is_marked = [&](const std::string& text) { return has(split(text, '\0'), mark); };
  for (bool has_killed = true; std::exchange(has_killed, false);) {
    for (const pid_t process : find_processes("environ", is_marked))
      has_killed = (process != ::getpid() && ::kill(process, SIGKILL) == 0) || has_killed;
    if (has_killed) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace xpk::process
