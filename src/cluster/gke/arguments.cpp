#include "xpk/cluster/gke/arguments.hpp"

#include <wordexp.h>

#include <array>

#include <fmt/format.h>

#include "xpk/base/environment.hpp"
#include "xpk/plan/secrets.hpp"

namespace xpk::cluster {
namespace {

/// With one of these, gcloud would act somewhere else, or xpk could not follow what it does.
constexpr auto reserved_flags = std::to_array<std::string_view>(
    {"--project", "--location", "--region", "--zone", "-z", "--cluster", "--format", "--async",
     "--flags-file", "--help", "-h"});
constexpr auto merged_flags =
    std::to_array<std::string_view>({"--labels", "--node-labels", "--node-taints", "--addons"});

std::string_view before_equals(std::string_view word) { return word.substr(0, word.find('=')); }

/// Refuses each $NAME and ${NAME} that would vanish. wordexp's own check also refuses ${NAME:-x}.
void check_references(Problems& problems, std::string_view flag, std::string_view text) {
  const Environment environment = Environment::of_this_process();  // Which wordexp reads.
  char quote = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char c = text[index];
    if ((c == '\'' || c == '"') && (quote == 0 || quote == c)) quote = quote == 0 ? c : '\0';
    if (c == '\\' && quote != '\'') ++index;
    if (c != '$' || quote == '\'') continue;
    const bool has_braces = text.substr(index).starts_with("${");
    const std::string_view rest = text.substr(index + (has_braces ? 2 : 1));
    const std::string name(rest.begin(), std::ranges::find_if(rest, [](unsigned char next) {
                             return std::isalnum(next) == 0 && next != '_';
                           }));
    if (name.empty() || (has_braces && !rest.substr(name.size()).starts_with('}')) ||
        environment.find(name))
      continue;
    problems.add(fmt::format("{} has ${}, which is not set", flag, name), "Is it exported?");
  }
}

Strings shell_words(Problems& problems, std::string_view flag, const std::string& text) {
  std::string line = replace_all(replace_all(text, "\r", ""), "\\\n", "");
  std::ranges::replace(line, '\n', ' ');
  check_references(problems, flag, line);
  wordexp_t words{};
  const int code = ::wordexp(line.c_str(), &words, WRDE_NOCMD);
  if (code != 0) {
    const char* hint = "A quote or a bracket is not closed.";
    if (code == WRDE_CMDSUB) hint = "xpk runs no command substitution. Let your shell do it.";
    if (code == WRDE_BADCHAR) hint = "Put quotes around any of | & ; < > ( ) { }.";
    problems.add(fmt::format("{} cannot be split into words", flag), hint);
    return {};
  }
  Strings result(words.we_wordv, words.we_wordv + words.we_wordc);
  ::wordfree(&words);
  return result;
}

/// The items of both comma lists. One of `more` replaces one with the same key.
std::string merge_lists(std::string_view list, std::string_view more) {
  Strings items;
  for (const std::string_view text : {list, more}) {
    for (const std::string_view item : split(text, ',')) {
      std::erase_if(items, [&](auto& old) { return before_equals(old) == before_equals(item); });
      if (!item.empty()) items.emplace_back(item);
    }
  }
  return join(items, ",");
}

}  // namespace

Strings check_arguments(Problems& problems, std::string_view flag, const std::string& text) {
  Strings flags;
  for (const std::string& word : shell_words(problems, flag, text)) {
    if (!is_text(word)) {
      problems.add(fmt::format("{} is not UTF-8 text", flag));
    } else if (word.starts_with('-')) {
      flags.push_back(word);
      if (word.ends_with('=') && word.find('=') + 1 == word.size() && has(text, '$')) {
        problems.add(fmt::format("{} gives {} no value", flag, before_equals(word)),
                     "Is a $VARIABLE in it empty?");
      }
      if (has(reserved_flags, before_equals(word))) {
        problems.add(fmt::format("{} cannot hold {}", flag, before_equals(word)),
                     "xpk has to set that itself.");
      }
    } else if (!flags.empty() && !has(flags.back(), '=')) {
      flags.back() += "=" + word;
    } else {
      problems.add(fmt::format("{} has the stray word '{}'", flag, plan::mask_secrets(word)),
                   "Give gcloud flags. A value with spaces in it needs quotes of its own.");
    }
  }
  return flags;
}

Strings with_custom(Strings ours, std::span<const std::string> custom) {
  for (const std::string& flag : custom) {
    const std::string_view name = before_equals(flag);
    const auto earlier = std::ranges::find(ours, name, before_equals);
    if (earlier != ours.end() && has(merged_flags, name)) {
      *earlier = fmt::format("{}={}", name,
                             merge_lists(value_of({earlier, 1}, name).value_or(""),
                                         value_of({&flag, 1}, name).value_or("")));
    } else if (!has(ours, flag) || value_of(ours, name) != value_of({&flag, 1}, name)) {
      ours.push_back(flag);
    }
  }
  return ours;
}

std::optional<std::string> value_of(std::span<const std::string> flags, std::string_view name) {
  std::optional<std::string> value;
  for (const std::string& flag : flags) {
    if (before_equals(flag) == name) value = flag.substr(std::min(name.size() + 1, flag.size()));
    if (flag.starts_with("--no-") && flag.substr(4) == name.substr(1)) value.reset();
  }
  return value;
}

}  // namespace xpk::cluster
