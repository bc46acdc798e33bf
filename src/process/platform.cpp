#include "xpk/process/platform.hpp"

#include "xpk/base/error.hpp"

#if defined(__linux__) && !defined(XPK_AS_ELSEWHERE)

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <system_error>

#include "xpk/base/text.hpp"
#include "xpk/process/spawn.hpp"

namespace xpk::process {
namespace {

bool is_same_namespace(const Descriptor& one, const Descriptor& other) {
  struct stat first{};
  struct stat second{};
  return ::fstat(one.get(), &first) == 0 && ::fstat(other.get(), &second) == 0 &&
         first.st_ino == second.st_ino;
}

}  // namespace

bool is_on_linux() { return true; }

Path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

void close_others_on_exec() { ::close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC); }

void die_with_parent() { ::prctl(PR_SET_PDEATHSIG, SIGKILL); }

void adopt_orphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::vector<pid_t> find_processes(const char* file,
                                  const std::function<bool(const std::string&)>& matches) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::optional<std::int64_t> id = parse_integer(entry.path().filename().native());
    try {
      if (id && matches(read_file(entry.path() / file))) found.push_back(static_cast<pid_t>(*id));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has ended, or is another user's.
    }
  }
  return found;
}

Descriptor watch_signals(std::initializer_list<int> signals) {
  const sigset_t set = signal_set(signals);
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
  return Descriptor(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
}

int next_signal(const Descriptor& signals) {
  signalfd_siginfo info{};
  return ::read(signals.get(), &info, sizeof info) > 0 ? static_cast<int>(info.ssi_signo) : 0;
}

void punch_hole(int file, off_t size) {
  ::fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, size);
}

void join_sandbox(const Path& process) {
  const auto open_namespace = [](const Path& of, const char* kind) {
    return Descriptor(::open((of / "ns" / kind).c_str(), O_RDONLY | O_CLOEXEC));
  };
  const auto refuse = [] {
    throw Error(Fault::failure,
                "cannot enter the container: " + std::generic_category().message(errno));
  };
  const auto join = [&](const Descriptor& space) {
    if (::setns(space.get(), 0) != 0) refuse();
  };
  const Descriptor mounts = open_namespace(process, "mnt");
  const Descriptor processes = open_namespace(process, "pid");
  const Descriptor names = open_namespace(process, "uts");
  // For a user who is not root, bubblewrap makes those in one user namespace, and runs the
  // container in a second one within it.
  const Descriptor owner(::ioctl(mounts.get(), NS_GET_USERNS));
  const Descriptor users = open_namespace(process, "user");
  if (!is_same_namespace(owner, open_namespace("/proc/self", "user"))) join(owner);
  for (const Descriptor* space : {&processes, &names, &mounts}) join(*space);
  if (!is_same_namespace(users, owner)) join(users);
  // As in the container itself, not even root may make the host writable again.
  if (::prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN) != 0 || ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
    refuse();
}

}  // namespace xpk::process

#else

namespace xpk::process {
namespace {

[[noreturn]] void require_linux() { throw Error(Fault::failure, "a local cluster needs Linux"); }

}  // namespace

bool is_on_linux() { return false; }

Path own_program() { require_linux(); }
void close_others_on_exec() { require_linux(); }
void die_with_parent() { require_linux(); }
void adopt_orphans() { require_linux(); }
std::vector<pid_t> find_processes(const char*, const std::function<bool(const std::string&)>&) {
  require_linux();
}
Descriptor watch_signals(std::initializer_list<int>) { require_linux(); }
int next_signal(const Descriptor&) { require_linux(); }
void punch_hole(int, off_t) { require_linux(); }
void join_sandbox(const Path&) { require_linux(); }

}  // namespace xpk::process

#endif
