#include "xpk/backend/local/launch.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <random>

#include <fmt/format.h>

namespace xpk::backend::local {
namespace {

/// `port` if it can be listened on, or any free one for 0. Otherwise nothing, with errno set.
std::optional<int> try_port(int port) {
  const Descriptor listener(::socket(AF_INET, SOCK_STREAM, 0));
  const int yes = 1;  // As the API server does, so that its old connections do not count.
  ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(listener.get(), generic, size) != 0 ||
      ::getsockname(listener.get(), generic, &size) != 0) {
    return std::nullopt;
  }
  return ntohs(address.sin_port);
}

int pick_port(const Site& site, std::optional<int> wanted, Strings& notes) {
  const std::optional<int> last = site.port();
  // An API server that has outlived the others gives its port back before the new one starts.
  if (last && wanted.value_or(*last) == *last &&
      (site.daemon("kube-apiserver").is_running() || try_port(*last))) {
    return *last;
  }
  const std::optional<int> port = try_port(wanted.value_or(0));
  if (!port) {
    throw Error(Fault::failure,
                fmt::format("cannot listen on port {}: {}", wanted.value_or(0),
                            std::generic_category().message(errno)),
                "Pass another --port, or leave it out so that xpk picks a free one.");
  }
  if (last && !wanted)
    notes.push_back(
        fmt::format("Port {} has been taken, so the cluster moves to {}.", *last, *port));
  return *port;
}

}  // namespace

Launch Launch::prepare(const Environment& environment, const Site& site,
                       std::optional<int> wanted) {
  Launch launch{.search_path = environment.get("PATH")};
  Strings missing;
  Strings needed(local::programs.begin(), local::programs.end());
  needed.emplace_back("kubectl");
  for (const std::string& name : needed) {
    if (const std::optional<Path> path = process::find_program(name, environment)) {
      launch.programs[name] = std::filesystem::absolute(*path);
    } else {
      missing.push_back(name);
    }
  }
  if (!missing.empty()) {
    throw Error(Fault::failure,
                "a local cluster needs programs that are not on PATH: " + join(missing),
                install_hint(environment));
  }
  launch.port = std::to_string(pick_port(site, wanted, launch.notes));
  std::random_device entropy("/dev/urandom");
  launch.token.clear();
  while (launch.token.size() < 64) launch.token += fmt::format("{:08x}", entropy());
  return launch;
}

int free_port() { return try_port(0).value(); }

std::string install_hint(const Environment& environment) {
  return fmt::format("Run scripts/quickstart from xpk's source, or put them in {}.",
                     environment.tools_folder().string());
}

}  // namespace xpk::backend::local
