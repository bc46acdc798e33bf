#include "xpk/base/checks.hpp"

#include <array>

#include <fmt/format.h>

#include "xpk/base/text.hpp"

namespace xpk {
namespace {

constexpr auto time_units =
    std::to_array<std::pair<char, std::int64_t>>({{'d', 86'400}, {'h', 3600}, {'m', 60}, {'s', 1}});

bool is_lower_letter(char c) { return c >= 'a' && c <= 'z'; }
bool is_label_character(char c) { return is_lower_letter(c) || (c >= '0' && c <= '9') || c == '-'; }

}  // namespace

int check_number(Problems& problems, std::string_view flag, std::string_view text, Range range) {
  const auto number = parse_integer(trim(text));
  if (number && *number >= range.least && *number <= range.most) return static_cast<int>(*number);
  problems.add(fmt::format("{} cannot be '{}'", flag, text),
               range.most == INT32_MAX && number.value_or(0) <= range.most
                   ? fmt::format("Give a whole number, {} or more.", range.least)
                   : fmt::format("Give a whole number from {} to {}.", range.least, range.most));
  return range.least;
}

std::chrono::seconds check_duration(Problems& problems, std::string_view flag,
                                    std::string_view text) {
  const std::string plain = lower(trim(text));
  std::string_view rest = plain;
  std::int64_t seconds = 0;
  for (const auto& [letter, size] : time_units) {
    const std::size_t end = rest.find(letter);
    const std::int64_t count = parse_integer(trim(rest.substr(0, end))).value_or(-1);
    if (end == std::string_view::npos || count < 0 || count > INT32_MAX) continue;
    seconds += count * size;
    rest.remove_prefix(end + 1);
  }
  if (rest.empty() && seconds > 0 && seconds <= INT32_MAX) return std::chrono::seconds(seconds);
  problems.add(fmt::format("{} cannot be '{}'", flag, text),
               "Give a duration with its unit, such as 90s, 30m, 8h, 2d or 1h30m.");
  return {};
}

WallTime check_moment(Problems& problems, std::string_view flag, std::string_view text,
                      WallTime now) {
  const std::string plain(trim(text));
  for (const std::string& spelling : {plain, plain + "T00:00:00Z"}) {
    if (const auto time = parse_time(spelling); time && format_time(*time) == spelling)
      return *time;
  }
  Problems as_duration;
  const std::chrono::seconds ago = check_duration(as_duration, flag, text);
  if (ago.count() == 0) {
    problems.add(fmt::format("{} cannot be '{}'", flag, text),
                 "Give a duration such as 30m or 14d, or a time in UTC such as 2026-01-31 or "
                 "2026-01-31T08:00:00Z.");
  }
  return std::max(now - ago, WallTime());
}

std::string duration_text(std::chrono::seconds duration) {
  std::string text;
  std::int64_t rest = duration.count();
  for (const auto& [letter, size] : time_units) {
    if (rest < size || (letter == 'd' && (rest == size || rest % size != 0))) continue;
    text += fmt::format("{}{}", rest / size, letter);
    rest %= size;
  }
  return text.empty() ? "0s" : text;
}

std::string name_like(std::string_view text) {
  std::string mended;
  for (const char c : lower(text)) {
    if (mended.empty() && !is_lower_letter(c)) continue;
    mended.push_back(is_label_character(c) ? c : '-');
  }
  mended.resize(std::min(mended.size(), limits::name_length));
  while (mended.ends_with('-')) mended.pop_back();
  return mended;
}

void check_name(Problems& problems, std::string_view flag, std::string_view name) {
  if (is_dns_label(name) && is_lower_letter(name[0]) && name.size() <= limits::name_length) return;
  const std::string mended = name_like(name);
  problems.add(fmt::format("{} cannot be '{}'", flag, name),
               fmt::format("A name has at most {} lower-case letters, digits and inner hyphens, "
                           "and starts with a letter.{}",
                           limits::name_length, mended.empty() ? "" : " Try " + mended + "."));
}

bool is_dns_label(std::string_view name) {
  return !name.empty() && name.size() <= 63 && name.front() != '-' && name.back() != '-' &&
         std::ranges::all_of(name, is_label_character);
}

bool is_dns_name(std::string_view name) {
  return name.size() <= 253 && std::ranges::all_of(split(name, '.'), is_dns_label);
}

}  // namespace xpk
