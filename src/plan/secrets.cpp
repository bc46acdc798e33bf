#include "xpk/plan/secrets.hpp"

#include <array>
#include <cctype>
#include <utility>

namespace xpk::plan {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// The part of a text to hide.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-' || c == '.';
}

std::size_t find_or_end(std::string_view text, std::string_view characters, std::size_t from) {
  return std::min(text.find_first_of(characters, from), text.size());
}

bool names_a_secret(std::string_view word) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {"token",    "secret",        "password", "passwd",    "credential", "credentials",
       "_key",     "-key",          "apikey",   "accesskey", "privatekey", "clientkey",
       "key-data", "authorization", "_pass",    "-pass",     ".pass",      "_pwd",
       "-pwd",     "passphrase",    "_pat",     "_auth",     "cookie"});
  static constexpr auto parts =
      std::to_array<std::string_view>({"password", "passwd", "secret", "pass", "dbpass"});
  if (word.size() < std::string_view("pass").size()) return false;
  std::string name = lower(word);
  name.erase(name.find_last_not_of("0123456789_") + 1);  // As in HF_TOKEN_2.
  if (std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); }))
    return true;
  return std::ranges::any_of(split(name, '_'),
                             [&](std::string_view part) { return has(parts, part); });
}

bool is_a_secret_flag(std::string_view word) {
  return word.starts_with('-') && std::ranges::all_of(word, is_word_character) &&
         names_a_secret(word);
}

bool looks_like_a_token(std::string_view word) {
  static constexpr auto starts = std::to_array<std::string_view>(
      {"ya29.", "AIza", "hf_", "ghp_", "github_pat_", "eyJhbGci", "AKIA"});
  constexpr std::size_t shortest = 20;
  return word.size() >= shortest &&
         std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
}

/// The value that starts at `from`: what is between quotes, or else one word.
Span value_at(std::string_view text, std::size_t from) {
  const std::size_t quote = text.find_first_not_of('\\', from);
  if (quote == nowhere) return {};
  if (text[quote] != '"' && text[quote] != '\'') {
    for (const std::string_view scheme : {"Bearer ", "Basic "}) {
      if (text.substr(from).starts_with(scheme)) from += scheme.size();
    }
    return {from, find_or_end(text, " \n\"'&", from)};
  }
  const std::string_view mark = text.substr(from, quote + 1 - from);  // With its backslashes.
  std::size_t end = text.find(mark, quote + 1);
  while (end != nowhere && text[end - 1] == '\\') end = text.find(mark, end + 1);
  return {quote + 1, std::min(end, text.size())};
}

/// The value given to the name that ends at `end`: NAME=x, "NAME": "x", or the "value" that
/// follows it in a container's list of variables.
Span value_named(std::string_view text, std::size_t end) {
  const std::size_t sign = text.find_first_not_of("\\\"", end);
  if (sign == nowhere) return {};
  if (text[sign] == '=') return value_at(text, sign + 1);
  if (text[sign] == ':') return value_at(text, text.find_first_not_of(' ', sign + 1));
  const std::size_t next = text.find_first_not_of(",\\\" \n", sign);
  if (next == nowhere || !text.substr(next).starts_with("value")) return {};
  return value_named(text, next + std::string_view("value").size());
}

/// What to hide because of the word from `begin` to `end`.
Span secret_at(std::string_view text, std::size_t begin, std::size_t end) {
  const std::string_view word = text.substr(begin, end - begin);
  const std::string_view rest = text.substr(end);
  if (looks_like_a_token(word)) return {begin, end};
  if (is_a_secret_flag(word) && rest.starts_with(' '))
    return value_at(text, text.find_first_not_of(" \\\n", end));
  // The second is how Kubernetes quotes a variable in an error.
  const bool is_a_variables = (word == "value" && text.substr(0, begin).ends_with('"')) ||
                              (word == "Value" && rest.starts_with(":\""));
  if (names_a_secret(word) || is_a_variables) return value_named(text, end);
  if (word == "Bearer" && rest.starts_with(' ')) return value_at(text, end + 1);
  if (word == "PRIVATE" && rest.starts_with(" KEY-----")) {
    const std::size_t body = end + std::string_view(" KEY-----").size();
    const bool is_closing =
        contains(text.substr(begin - std::min<std::size_t>(begin, 16), 16), "END ");
    return is_closing ? Span() : Span{body, std::min(text.find("-----END", body), text.size())};
  }
  if (rest.starts_with("://")) {  // A URL with a password.
    const std::size_t stop = find_or_end(text, "@/ \n\"", end + 3);
    const std::size_t colon = text.substr(0, stop).find(':', end + 3);
    if (text.substr(stop).starts_with('@') && colon != nowhere) return {colon + 1, stop};
  }
  return {};
}

}  // namespace

std::string mask_secrets(std::string_view text) {
  std::string masked;
  std::size_t copied = 0;
  for (std::size_t begin = 0; begin < text.size();) {
    std::size_t end = begin;
    while (end < text.size() && is_word_character(text[end])) ++end;
    if (const Span secret = secret_at(text, begin, end); secret.begin < secret.end) {
      masked.append(text.substr(copied, secret.begin - copied)).append("***");
      copied = end = secret.end;
    }
    begin = std::max(end, begin + 1);
  }
  return masked.append(text.substr(copied));
}

std::string mask_argument(std::string_view argument) {
  std::size_t length = 0;
  for (const std::string_view name : split(argument, '=')) {
    length += name.size() + 1;
    if (length >= argument.size() || !std::ranges::all_of(name, is_word_character)) break;
    if (names_a_secret(name)) return std::string(argument.substr(0, length)) + "***";
  }
  return mask_secrets(argument);
}

std::string masked_command(const process::Argv& argv) {
  // Masking comes first, because quoting hides where a value ends.
  Strings masked;
  for (const std::string& word : argv)
    masked.push_back(!masked.empty() && is_a_secret_flag(masked.back()) ? "***"
                                                                        : mask_argument(word));
  return shell_join(masked);
}

Json masked_object(Json object, const Strings& private_variables) {
  if (object.is_string()) return mask_secrets(object.get_ref<const std::string&>());
  if (!object.is_structured()) return object;
  const bool is_a_secret = text_at(object, "/kind") == "Secret";
  const std::string name = text_at(object, "/name");
  bool follows_a_secret_flag = false;
  for (const auto& [key, value] : object.items()) {
    const bool is_hidden =
        std::exchange(follows_a_secret_flag,
                      object.is_array() && is_a_secret_flag(text_at(value, ""))) ||
        (key == "value" && (names_a_secret(name) || has(private_variables, name))) ||
        (is_a_secret && (key == "data" || key == "stringData"));
    value = is_hidden ? Json("***") : masked_object(std::move(value), private_variables);
  }
  return object;
}

}  // namespace xpk::plan
