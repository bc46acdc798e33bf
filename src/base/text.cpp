#include "xpk/base/text.hpp"

#include <utf8proc.h>

#include <cctype>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace xpk {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t found = 0; (found = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t found = 0; (found = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, found));
    text.remove_prefix(found + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> result = split(text, '\n');
  if (result.back().empty()) result.pop_back();
  for (std::string_view& line : result) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return result;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return value;
}

std::int32_t take_character(std::string_view& text) {
  std::int32_t character = malformed_character;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  text.remove_prefix(std::max(utf8proc_iterate(bytes, std::ssize(text), &character), ssize_t{1}));
  return character;
}

bool is_text(std::string_view text) {
  while (!text.empty()) {
    const std::int32_t c = take_character(text);
    const bool is_a_noncharacter = (c >= 0xfdd0 && c <= 0xfdef) || (c & 0xfffe) == 0xfffe;
    if (c == 0 || c == malformed_character || is_a_noncharacter) return false;
  }
  return true;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_character(text));
  return width;
}

std::string printable(std::string_view text) {
  // Every cell of a table comes here, and nearly all are plain.
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(text);
  std::string result;
  while (!text.empty()) {
    const std::string_view before = text;
    const std::int32_t c = take_character(text);
    if (c == malformed_character) {
      result += "\uFFFD";
    } else if (c == '\n' || c == '\t' || utf8proc_category(c) != UTF8PROC_CATEGORY_CC) {
      result += before.substr(0, before.size() - text.size());
    }
  }
  return result;
}

std::string one_line(std::string_view text) {
  std::string result = printable(trim(text));
  std::ranges::replace_if(result, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return result;
}

std::string shell_quote(std::string_view word) {
  const auto is_plain = [](std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char c) {
      return std::isalnum(c) != 0 || has(std::string_view("_-+=.,:/@%"), static_cast<char>(c));
    });
  };
  if (!word.empty() && is_plain(word)) return std::string(word);
  // --flag='value' is easier on the eye than '--flag=value'.
  std::size_t start = word.starts_with("--") ? word.find('=') + 1 : 0;
  if (!is_plain(word.substr(0, start))) start = 0;
  return fmt::format("{}'{}'", word.substr(0, start),
                     replace_all(word.substr(start), "'", R"('\'')"));
}

std::string shell_join(std::span<const std::string> words) {
  Strings quoted;
  std::ranges::transform(words, std::back_inserter(quoted), shell_quote);
  return join(quoted, " ");
}

std::string url_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || has(std::string_view("-._~"), c)) {
      encoded.push_back(c);
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string some_of(std::span<const std::string> names, std::size_t most) {
  if (names.size() <= most) return join(names);
  return fmt::format("{} and {} more", join(names.first(most)), names.size() - most);
}

std::string describe(std::chrono::seconds duration) {
  const auto total = duration.count();
  if (total < 60) return fmt::format("{}s", total);
  if (total < 3600) return fmt::format("{}m{:02}s", total / 60, total % 60);
  return fmt::format("{}h{:02}m", total / 3600, total / 60 % 60);
}

}  // namespace xpk
