#pragma once

#include <mbedtls/ssl.h>

#include "xpk/agent/api/client.hpp"
#include "xpk/kube/http.hpp"

namespace xpk::agent {

/// One HTTPS connection to the API server on loopback. Every function throws Error if it breaks.
class Connection {
 public:
  /// Trusts only the endpoint's own certificate.
  explicit Connection(const Endpoint& endpoint);

  void send(const Request& request);
  /// Takes what has come of the reply, without waiting. True once it is whole.
  bool receive();
  /// Waits for the whole reply.
  void await_reply();

  int descriptor() const { return socket_.get(); }
  int status() const { return reply_->status(); }
  /// What has come so far. The reader of a stream erases what it has used.
  std::string& body() { return reply_->body(); }

 private:
  /// Owns one of Mbed TLS's structs.
  template <typename Value, void (*Init)(Value*), void (*Free)(Value*)>
  struct Owned : Value {
    Owned() { Init(this); }
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() { Free(this); }
  };

  /// Waits until the call that gave `result` is worth repeating.
  void await(int result) const;

  std::string token_;
  Descriptor socket_;
  Owned<mbedtls_x509_crt, mbedtls_x509_crt_init, mbedtls_x509_crt_free> trusted_;
  Owned<mbedtls_ssl_config, mbedtls_ssl_config_init, mbedtls_ssl_config_free> config_;
  Owned<mbedtls_ssl_context, mbedtls_ssl_init, mbedtls_ssl_free> tls_;
  std::unique_ptr<kube::ReplyReader> reply_;
};

}  // namespace xpk::agent
