#include "xpk/process/server.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>

#include "xpk/process/spawn.hpp"

namespace xpk::process {

Server::Server(const std::function<Argv(const Path&)>& command, std::string greeting,
               const Environment& environment, Time now)
    : folder_(std::in_place), greeting_(std::move(greeting)) {
  child_.emplace(Command{.argv = command(socket_path()),
                         .time_limit = std::chrono::years(10),
                         .wiring = Wiring::streamed},
                 environment, now);
  if (child_->id() != 0) tie_tether();
  if (tether_ <= 0) clear_away();
}

Server::~Server() { cut_tether(); }

// macOS has no signal for the death of a parent, and `killall xpk` would take a forked xpk along.
void Server::tie_tether() {
  constexpr auto script = R"(read -r _; kill -s KILL -- "-$1"; command -p rm -rf -- "$2")";
  auto [reader, writer] = Pipe::open();
  const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  tether_ = spawn({.program = "/bin/sh",
                   .argv = {"sh", "-c", script, "sh", std::to_string(child_->id()),
                            socket_path().parent_path()},
                   .descriptors = {reader.get(), nowhere.get(), nowhere.get()},
                   .leads_a_session = true},
                  {});
  lifeline_ = std::move(writer);
}

void Server::cut_tether() {
  if (tether_ <= 0) return;
  ::kill(tether_, SIGKILL);
  despite_signals([&] { return ::waitpid(tether_, nullptr, 0); });
  tether_ = 0;
}

void Server::clear_away() {
  cut_tether();  // The id that it would kill is free for others now.
  child_.reset();
  folder_.reset();
  state_ = state_ == State::serving ? State::ended : State::never_served;
}

void Server::look(Time now) {
  while (child_) {
    const std::optional<Result> news = child_->advance(now);
    if (!news) break;
    if (news->end != Result::End::not_yet) {
      clear_away();
    } else if (state_ == State::starting) {
      printed_ += news->out;
      if (contains(printed_, greeting_)) state_ = State::serving;
    }
  }
}

void Server::watch(std::vector<pollfd>& descriptors) const {
  if (child_) child_->watch(descriptors);
}

Descriptor Server::connect() const {
  if (!folder_) return Descriptor();
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  socket_path().native().copy(std::data(address.sun_path), sizeof address.sun_path - 1);
  Descriptor socket = keep_from_children(::socket(AF_UNIX, SOCK_STREAM, 0));
  if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    return Descriptor();
  stop_blocking(socket);
  return socket;
}

}  // namespace xpk::process
