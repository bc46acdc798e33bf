#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace xpk {

using Strings = std::vector<std::string>;

template <typename Range, typename Value>
bool has(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Item>
void append(std::vector<Item>& to, const std::vector<Item>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
/// Keeps empty parts, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);
/// The lines of `text`, without their LF or CRLF.
std::vector<std::string_view> lines(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

/// A whole decimal number and nothing else. "010" is ten.
std::optional<std::int64_t> parse_integer(std::string_view text);

inline constexpr std::int32_t malformed_character = -1;
/// Takes the first code point off UTF-8 text that is not empty, or one byte that starts none.
std::int32_t take_character(std::string_view& text);
/// How many columns of a terminal it takes.
std::size_t display_width(std::string_view text);
/// Whether `text` is UTF-8 without NUL or a noncharacter, and so can travel through argv, JSON and
/// YAML.
bool is_text(std::string_view text);
/// Drops what could drive a terminal. Line breaks and tabs stay.
std::string printable(std::string_view text);
/// `printable`, on one line.
std::string one_line(std::string_view text);

/// `word` as a POSIX shell must be given it.
std::string shell_quote(std::string_view word);
std::string shell_join(std::span<const std::string> words);

/// Percent-encodes all but letters, digits and "-._~".
std::string url_encode(std::string_view text);

/// "1 slice", "2 slices".
std::string count_of(std::int64_t count, std::string_view noun);
/// "a, b, c and 7 more".
std::string some_of(std::span<const std::string> names, std::size_t most = 8);
/// "4s", "2m05s", "1h12m".
std::string describe(std::chrono::seconds duration);

}  // namespace xpk
