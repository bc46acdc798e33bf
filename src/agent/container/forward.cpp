#include "xpk/agent/container/forward.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/base/json.hpp"

namespace xpk::agent {
namespace {

constexpr auto loopback = "127.0.0.1";

/// A socket on which `action`, such as connect, has succeeded. Else a closed one.
Descriptor socket_for(int (*action)(int, const sockaddr*, socklen_t), const std::string& host,
                      int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
  const int yes = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (::inet_pton(AF_INET, host.c_str(), &address.sin_addr) != 1 ||
      action(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    socket.close();
  return socket;
}

int port_of(const Descriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

void pour(int from, int to) {
  std::array<char, 65536> block{};
  for (ssize_t count = 0; (count = ::read(from, block.data(), block.size())) > 0;) {
    if (!write_all(to, {block.data(), static_cast<std::size_t>(count)})) break;
  }
  ::shutdown(to, SHUT_WR);
}

void relay(const Descriptor& client, const Descriptor& server) {
  std::thread answers(pour, server.get(), client.get());
  pour(client.get(), server.get());
  answers.join();
}

}  // namespace

void forward_port(const Path& kept_pod, int local, int remote) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  const auto status = [&](const char* path) {
    return text_at(Json::parse(read_file(kept_pod)), path);
  };
  const std::string address = status("/status/podIP");
  // Pods share this machine's network. So under its own number a port needs a relay only if the
  // server listens on the pod's address alone, and one that has yet to start must find it free.
  const auto needs_a_relay = [&] {
    if (local != remote) return true;
    // Both are probes that a server does not notice, since nothing listens on them.
    return !socket_for(::bind, address, remote) && socket_for(::bind, loopback, remote);
  };
  Descriptor listener;
  for (bool has_told = false; status("/status/phase") == "Running";) {
    if (!listener && needs_a_relay()) {
      listener = socket_for(::bind, loopback, local);
      if (!listener || ::listen(listener.get(), SOMAXCONN) != 0)
        throw Error(Fault::failure, fmt::format("cannot listen on port {}", local),
                    "Choose another port here, as in 7007:6006.");
    }
    if (!std::exchange(has_told, true))
      write_all(STDOUT_FILENO, fmt::format("Forwarding from {}:{} -> {}\n", loopback,
                                           listener ? port_of(listener) : local, remote));
    pollfd waiting{.fd = listener.get(), .events = POLLIN, .revents = 0};
    if (::poll(&waiting, 1, 1000) <= 0) continue;
    Descriptor client(::accept(listener.get(), nullptr, nullptr));
    Descriptor server = socket_for(::connect, address, remote);
    if (!server && local != remote) server = socket_for(::connect, loopback, remote);
    if (client && server) std::thread(relay, std::move(client), std::move(server)).detach();
  }
  throw Error(Fault::failure, "the pod has ended");
}

}  // namespace xpk::agent
