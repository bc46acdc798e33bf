#include "xpk/base/json.hpp"

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

namespace xpk {
namespace {

const Json& child_of(const Json& parent, std::string_view key) {
  static const Json null;
  if (parent.is_array()) {
    const auto index = static_cast<std::size_t>(parse_integer(key).value_or(-1));
    return index < parent.size() ? parent[index] : null;
  }
  const auto found = parent.find(key);
  return found == parent.end() ? null : *found;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

}  // namespace

const Json& at(const Json& root, std::string_view path) {
  const Json* value = &root;
  while (!path.empty()) {
    const std::size_t end = std::min(path.find('/', 1), path.size());
    value = &child_of(*value, path.substr(1, end - 1));
    path.remove_prefix(end);
  }
  return *value;
}

std::string text_at(const Json& root, std::string_view path) { return text_of(at(root, path)); }

Strings texts_at(const Json& root, std::string_view path) {
  Strings texts;
  for (const Json& item : at(root, path)) texts.push_back(text_at(item, ""));
  return texts;
}

bool flag_at(const Json& root, std::string_view path) {
  const Json& value = at(root, path);
  return value.is_boolean() && value.get<bool>();
}

std::int64_t number_at(const Json& root, std::string_view path) {
  const Json& value = at(root, path);
  if (value.is_number_integer()) return value.get<std::int64_t>();
  return parse_integer(text_of(value)).value_or(0);
}

std::string entry_at(const Json& root, std::string_view path, std::string_view key) {
  return text_of(child_of(at(root, path), key));
}

Json parse_reply(std::string_view text, std::string_view program) {
  Json reply = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (reply.is_structured()) return reply;
  refuse_reply(text, program, "in JSON");
}

void refuse_reply(std::string_view text, std::string_view program, std::string_view manner) {
  throw Error(Fault::failure, fmt::format("{} did not answer {}", program, manner),
              fmt::format("It printed '{}'.", one_line(text.substr(0, 200))));
}

}  // namespace xpk
