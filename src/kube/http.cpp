#include "xpk/kube/http.hpp"

// Debian has http-parser, and Homebrew only its successor.
#ifdef __APPLE__
#include <llhttp.h>
#else
#include <http_parser.h>
#endif

#include <fmt/format.h>

namespace xpk::kube {

#ifdef __APPLE__
struct ReplyReader::Parser : llhttp_t {
  llhttp_settings_t settings{};

  Parser() { ::llhttp_init(this, HTTP_RESPONSE, &settings); }
  bool parse(std::string_view bytes) {
    return ::llhttp_execute(this, bytes.data(), bytes.size()) == HPE_OK;
  }
};
#else
struct ReplyReader::Parser : http_parser {
  http_parser_settings settings{};

  Parser() : http_parser() { ::http_parser_init(this, HTTP_RESPONSE); }
  bool parse(std::string_view bytes) {
    ::http_parser_execute(this, &settings, bytes.data(), bytes.size());
    return http_errno == HPE_OK;
  }
};
#endif

std::string HttpRequest::text() const {
  return fmt::format(
      "{} {} HTTP/1.1\r\nHost: localhost\r\nUser-Agent: xpk\r\n{}"
      "Content-Type: {}\r\nContent-Length: {}\r\n\r\n{}",
      method, path, token.empty() ? "" : "Authorization: Bearer " + token + "\r\n", content_type,
      body.size(), body);
}

ReplyReader::ReplyReader() : parser_(std::make_unique<Parser>()) {
  parser_->data = this;
  parser_->settings.on_body = [](auto* parser, const char* bytes, std::size_t size) {
    static_cast<ReplyReader*>(parser->data)->body_.append(bytes, size);
    return 0;
  };
  parser_->settings.on_message_complete = [](auto* parser) {
    static_cast<ReplyReader*>(parser->data)->state_ = State::whole;
    return 0;
  };
}

ReplyReader::~ReplyReader() = default;

ReplyReader::State ReplyReader::take(std::string_view bytes) {
  if (!parser_->parse(bytes)) state_ = State::broken;
  return state_;
}

int ReplyReader::status() const { return static_cast<int>(parser_->status_code); }

}  // namespace xpk::kube
