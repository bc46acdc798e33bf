#include "xpk/process/child.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "xpk/process/spawn.hpp"

namespace xpk::process {
namespace {

using namespace std::chrono_literals;

/// Reads what `pipe` holds now, until `into` has `enough`, and closes it at its end.
void drain(Descriptor& pipe, std::string& into, std::size_t enough = std::string::npos) {
  std::array<char, 65536> buffer;  // NOLINT(*-member-init): read() fills it.
  while (pipe && into.size() < enough) {
    const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0) {
      pipe.close();
    } else {
      into.append(buffer.data(), count);
    }
  }
}

}  // namespace

Child::Child(const Command& command, const Environment& environment, Time now)
    : input_(command.input), wiring_(command.wiring), deadline_(now + command.time_limit) {
  if (const int error = spawn(command, environment); error != 0) {
    result_ = {.end = Result::End::not_started, .code = error};
  }
}

Child::~Child() {
  signal(SIGKILL);
  reap(0);
}

int Child::make_pipes(std::array<Descriptor, 3>& theirs) {
  const std::array ours = {&in_, &out_, &err_};
  for (int stream = 0; stream < 3; ++stream) {
    std::optional<Pipe> pipe = Pipe::try_to_open();
    if (!pipe) return errno;
    theirs[stream] = std::move(pipe->writer);
    *ours[stream] = std::move(pipe->reader);
    if (stream == STDIN_FILENO) std::swap(theirs[stream], *ours[stream]);
    stop_blocking(*ours[stream]);
  }
  return 0;
}

int Child::spawn(const Command& command, const Environment& environment) {
  const Argv& argv = command.argv;
  const auto program = find_program(argv.front(), environment);
  if (!program) return ENOENT;
  const bool is_detached = wiring_ != Wiring::terminal;
  std::array<Descriptor, 3> theirs;
  if (const int error = is_detached ? make_pipes(theirs) : 0; error != 0) return error;

  const auto redirect = [](Descriptor& end, const Path& file, int flags) {
    if (!file.empty()) end = Descriptor(::open(file.c_str(), flags | O_CLOEXEC, 0600));
    return file.empty() || end;
  };
  if (!redirect(theirs[0], command.input_file, O_RDONLY) ||
      !redirect(theirs[1], command.output_file, O_WRONLY | O_CREAT | O_TRUNC))
    return errno;
  Spawn request{.program = *program, .argv = argv, .leads_a_session = is_detached};
  if (is_detached) request.descriptors = {theirs[0].get(), theirs[1].get(), theirs[2].get()};
  const pid_t pid = process::spawn(request, environment);
  if (pid < 0) return errno;
  pid_ = pid;
  return 0;
}

void Child::watch(std::vector<pollfd>& descriptors) const {
  if (in_) descriptors.push_back({.fd = in_.get(), .events = POLLOUT, .revents = 0});
  if (out_) descriptors.push_back({.fd = out_.get(), .events = POLLIN, .revents = 0});
  if (err_) descriptors.push_back({.fd = err_.get(), .events = POLLIN, .revents = 0});
}

Time Child::next_look(Time now) const {
  // Closed pipes mean that the exit is a moment away. Open ones may be held by something that the
  // program left behind, so they prove nothing.
  return std::min(deadline_, now + (out_ || err_ || wiring_ == Wiring::terminal ? 100ms : 1ms));
}

std::optional<Result> Child::advance(Time now) {
  reap(WNOHANG);
  if (pid_ != 0 && now >= deadline_) {
    signal(SIGKILL);
    reap(0);
    result_.end = Result::End::timed_out;
  }
  feed();
  const bool is_streaming = pid_ != 0 && wiring_ == Wiring::streamed;
  drain(out_, result_.out, is_streaming ? 1 : std::string::npos);
  drain(err_, result_.err);
  if (pid_ == 0) return std::move(result_);
  if (!is_streaming || result_.out.empty()) return std::nullopt;
  return Result{.end = Result::End::not_yet, .out = std::exchange(result_.out, {})};
}

void Child::stop() { signal(SIGTERM); }

void Child::signal(int number) const {
  // Not yet reaped, so the id is still ours.
  if (pid_ != 0) ::kill(wiring_ == Wiring::terminal ? pid_ : -pid_, number);
}

void Child::feed() {
  while (in_ && fed_ < input_.size()) {
    const ssize_t count = ::write(in_.get(), &input_[fed_], input_.size() - fed_);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count < 0) break;  // It has stopped reading. Its exit code says whether that matters.
    fed_ += count;
  }
  in_.close();
}

void Child::reap(int options) {
  int status = 0;
  if (pid_ == 0 || despite_signals([&] { return ::waitpid(pid_, &status, options); }) == 0) return;
  pid_ = 0;
  result_.end = WIFEXITED(status) ? Result::End::exited : Result::End::signalled;
  result_.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
}

}  // namespace xpk::process
