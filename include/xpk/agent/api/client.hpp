#pragma once

#include <memory>
#include <string>

#include "xpk/base/files.hpp"
#include "xpk/base/json.hpp"
#include "xpk/kube/resource.hpp"

/// The daemons of a local cluster whose pods run, and the programs that they start.
///
/// They call the API server themselves: a kubectl for each watch would take 50 MB, and one for each
/// change a tenth of a second.
namespace xpk::agent {

/// The API server of a local cluster.
struct Endpoint {
  int port = 0;  ///< On 127.0.0.1.
  Path certificate;
  std::string token;
};

using kube::Resource;

struct Request {
  std::string_view method = "GET";
  std::string path;
  Json body{};
  std::string_view content_type = "application/json";
};

struct Reply {
  int status = 0;
  Json body{};  ///< The object, or a Status that says what was wrong.

  bool succeeded() const { return status / 100 == 2; }
  /// Whether the object is gone or has changed, as a watch is about to tell.
  bool is_outdated() const { return status == 404 || status == 409; }
  std::string complaint() const { return text_at(body, "/message"); }
};

/// As the API has the bytes of Secrets and certificates.
std::string encode_base64(const std::string& bytes);
std::string decode_base64(const std::string& text);

class Connection;

class Client {
 public:
  explicit Client(Endpoint endpoint);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  const Endpoint& endpoint() const { return endpoint_; }

  /// Throws Error if there is no answer. The request must be safe to repeat.
  Reply call(const Request& request);
  /// The object at `path`, or null if there is none. Any other refusal is an Error.
  Json get(const std::string& path);

 private:
  Endpoint endpoint_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace xpk::agent
