#include "connection.hpp"

#include <arpa/inet.h>
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/process/spawn.hpp"

namespace xpk::agent {
namespace {

[[noreturn]] void lose_connection(std::string_view cause) {
  throw Error(Fault::failure, fmt::format("cannot talk to the API server: {}", cause));
}

void check_tls(int result) {
  if (result >= 0) return;
  std::array<char, 200> cause{};
  ::mbedtls_strerror(result, cause.data(), cause.size());
  lose_connection(cause.data());
}

int random_bytes(void* /*unused*/, unsigned char* bytes, std::size_t size) {
  return ::getentropy(bytes, size);  // It gives up to 256, which is more than a handshake takes.
}

// The library's own socket functions would link the resolver, which a static program cannot have.
int send_bytes(void* socket, const unsigned char* bytes, std::size_t size) {
  const ssize_t count =
      ::send(static_cast<Descriptor*>(socket)->get(), bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count >= 0) return static_cast<int>(count);
  return errno == EAGAIN ? MBEDTLS_ERR_SSL_WANT_WRITE : MBEDTLS_ERR_NET_SEND_FAILED;
}

int receive_bytes(void* socket, unsigned char* bytes, std::size_t size) {
  const ssize_t count = ::recv(static_cast<Descriptor*>(socket)->get(), bytes, size, MSG_DONTWAIT);
  if (count >= 0) return static_cast<int>(count);
  return errno == EAGAIN ? MBEDTLS_ERR_SSL_WANT_READ : MBEDTLS_ERR_NET_RECV_FAILED;
}

Descriptor connect_to_loopback(int port) {
  Descriptor socket = process::keep_from_children(::socket(AF_INET, SOCK_STREAM, 0));
  const int yes = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    lose_connection(std::generic_category().message(errno));
  return socket;
}

}  // namespace

Connection::Connection(const Endpoint& endpoint)
    : token_(endpoint.token), socket_(connect_to_loopback(endpoint.port)) {
  check_tls(::mbedtls_x509_crt_parse_file(&trusted_, endpoint.certificate.c_str()));
  check_tls(::mbedtls_ssl_config_defaults(
      &config_, MBEDTLS_SSL_IS_CLIENT, MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT));
  ::mbedtls_ssl_conf_authmode(&config_, MBEDTLS_SSL_VERIFY_REQUIRED);
  ::mbedtls_ssl_conf_ca_chain(&config_, &trusted_, nullptr);
  ::mbedtls_ssl_conf_rng(&config_, random_bytes, nullptr);
  check_tls(::mbedtls_ssl_setup(&tls_, &config_));
  check_tls(::mbedtls_ssl_set_hostname(&tls_, "kubernetes"));  // Every API server is also that.
  ::mbedtls_ssl_set_bio(&tls_, &socket_, send_bytes, receive_bytes, nullptr);
  while (const int result = ::mbedtls_ssl_handshake(&tls_)) await(result);
}

void Connection::send(const Request& request) {
  reply_ = std::make_unique<kube::ReplyReader>();
  const std::string content =
      request.body.is_null() ? ""
                             : request.body.dump(-1, ' ', false, Json::error_handler_t::replace);
  const std::string message = kube::HttpRequest{.method = request.method,
                                                .path = request.path,
                                                .body = content,
                                                .content_type = request.content_type,
                                                .token = token_}
                                  .text();
  for (std::string_view left = message; !left.empty();) {
    const int count = ::mbedtls_ssl_write(
        &tls_, reinterpret_cast<const unsigned char*>(left.data()), left.size());
    count < 0 ? await(count) : left.remove_prefix(count);
  }
}

bool Connection::receive() {
  using State = kube::ReplyReader::State;
  std::array<char, 16384> buffer{};
  while (reply_->state() != State::whole) {
    const int count =
        ::mbedtls_ssl_read(&tls_, reinterpret_cast<unsigned char*>(buffer.data()), buffer.size());
    if (count == MBEDTLS_ERR_SSL_WANT_READ) return false;
    if (count == 0) lose_connection("it has closed the connection");
    check_tls(count);
    if (reply_->take({buffer.data(), static_cast<std::size_t>(count)}) == State::broken)
      lose_connection("its reply is not HTTP");
  }
  return true;
}

void Connection::await_reply() {
  while (!receive()) await(MBEDTLS_ERR_SSL_WANT_READ);
}

void Connection::await(int result) const {
  constexpr int patience_ms = 60'000;
  pollfd socket = {.fd = socket_.get(), .events = POLLIN, .revents = 0};
  if (result == MBEDTLS_ERR_SSL_WANT_WRITE) {
    socket.events = POLLOUT;
  } else if (result != MBEDTLS_ERR_SSL_WANT_READ) {
    check_tls(result);
  }
  if (::poll(&socket, 1, patience_ms) == 0) lose_connection("it has not answered for a minute");
}

}  // namespace xpk::agent
