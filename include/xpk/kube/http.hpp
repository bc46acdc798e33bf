#pragma once

#include <cstdint>
#include <memory>
#include <string>

/// The HTTP that xpk speaks with kubectl's proxy, and with the API server of a local cluster.
namespace xpk::kube {

struct HttpRequest {
  std::string_view method = "GET";
  std::string path;
  std::string body{};
  std::string_view content_type = "application/json";
  std::string token{};

  /// What is sent.
  std::string text() const;
};

struct HttpReply {
  int status = 0;  ///< 0 for a reply that broke off.
  std::string body{};
};

/// Puts one reply together from its pieces.
class ReplyReader {
 public:
  enum class State : std::uint8_t { unfinished, whole, broken };

  ReplyReader();
  ReplyReader(const ReplyReader&) = delete;
  ReplyReader& operator=(const ReplyReader&) = delete;
  ~ReplyReader();

  State take(std::string_view bytes);
  State state() const { return state_; }
  int status() const;
  /// What has come so far. The reader of a stream erases what it has used.
  std::string& body() { return body_; }

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
  std::string body_;
  State state_ = State::unfinished;
};

}  // namespace xpk::kube
