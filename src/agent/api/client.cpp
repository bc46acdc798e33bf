#include "xpk/agent/api/client.hpp"

#include <mbedtls/base64.h>

#include <fmt/format.h>

#include "connection.hpp"
#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

namespace xpk::agent {

Client::Client(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

Client::~Client() = default;

Reply Client::call(const Request& request) {
  const bool is_fresh = !connection_;
  try {
    if (is_fresh) connection_ = std::make_unique<Connection>(endpoint_);
    connection_->send(request);
    connection_->await_reply();
  } catch (const Error&) {
    connection_.reset();
    if (is_fresh) throw;
    return call(request);  // The server closes a connection that has been idle.
  }
  const std::string body = std::exchange(connection_->body(), {});
  return {.status = connection_->status(),
          .body = Json::parse(body, nullptr, /*allow_exceptions=*/false)};
}

Json Client::get(const std::string& path) {
  Reply reply = call({.path = path});
  if (reply.status == 404) return nullptr;
  if (reply.succeeded()) return std::move(reply.body);
  throw Error(Fault::failure, fmt::format("cannot read {}: {}", path, reply.complaint()));
}

std::string encode_base64(const std::string& bytes) {
  std::string text(bytes.size() * 2 + 4, '\0');
  std::size_t size = 0;
  ::mbedtls_base64_encode(reinterpret_cast<unsigned char*>(text.data()), text.size(), &size,
                          reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  text.resize(size);
  return text;
}

std::string decode_base64(const std::string& text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  ::mbedtls_base64_decode(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), &size,
                          reinterpret_cast<const unsigned char*>(text.data()), text.size());
  bytes.resize(size);
  return bytes;
}

}  // namespace xpk::agent
