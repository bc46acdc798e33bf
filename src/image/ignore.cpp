#include "xpk/image/ignore.hpp"

#include <span>

#include <fmt/format.h>

#include "xpk/base/files.hpp"
#include "xpk/base/text.hpp"

namespace xpk::image {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<std::int32_t> take_class_member(std::string_view& pattern) {
  if (pattern.starts_with('-') || pattern.starts_with(']')) return std::nullopt;
  take_prefix(pattern, "\\");
  return pattern.empty() ? std::nullopt : std::optional(take_character(pattern));
}

/// Without ".", "..", doubled slashes and those at either end.
std::string cleaned(std::string_view pattern) {
  std::string path = Path(pattern).lexically_normal().relative_path();
  if (path.ends_with('/')) path.pop_back();
  return path;
}

}  // namespace

std::optional<Glob::Part> Glob::take_class(std::string_view& pattern) {
  Part part{.kind = Part::Kind::one, .is_negated = take_prefix(pattern, "^")};
  while (part.ranges.empty() || !take_prefix(pattern, "]")) {
    const std::optional<std::int32_t> first = take_class_member(pattern);
    const auto last = first && take_prefix(pattern, "-") ? take_class_member(pattern) : first;
    if (!first || !last || *last < *first) return std::nullopt;
    part.ranges.emplace_back(*first, *last);
  }
  return part;
}

std::optional<Glob::Part> Glob::take_part(std::string_view& pattern) {
  using enum Part::Kind;
  if (take_prefix(pattern, "**/") || take_prefix(pattern, "**")) {
    return Part{.kind = pattern.empty() ? anything : folders};
  }
  if (take_prefix(pattern, "*")) return Part{.kind = name};
  if (take_prefix(pattern, "?")) {
    return Part{.kind = one, .ranges = {{'/', '/'}}, .is_negated = true};
  }
  if (take_prefix(pattern, "[")) return take_class(pattern);
  Part part{.kind = text};
  while (!pattern.empty() && !has(std::string_view("*?["), pattern.front())) {
    if (take_prefix(pattern, "\\") && pattern.empty()) return std::nullopt;
    part.text.push_back(pattern.front());
    pattern.remove_prefix(1);
  }
  return part;
}

std::optional<Glob> Glob::parse(std::string_view pattern) {
  Glob glob;
  // Docker reads "**.log" as an ending, though elsewhere "**" stands for whole folders.
  if (pattern.starts_with("**") && !pattern.starts_with("**/") &&
      pattern.find_first_of("*?[]\\", 2) == std::string_view::npos) {
    glob.parts_.push_back({.kind = Part::Kind::anything});
    pattern.remove_prefix(2);
  }
  while (!pattern.empty()) {
    std::optional<Part> part = take_part(pattern);
    if (!part) return std::nullopt;
    glob.parts_.push_back(std::move(*part));
  }
  return glob;
}

void Glob::Part::mark_ends(std::string_view path, std::size_t from, std::vector<bool>& ends) const {
  std::string_view rest = path.substr(from);
  if (kind == Kind::text) {
    if (rest.starts_with(text)) ends[from + text.size()] = true;
  } else if (kind == Kind::one) {
    if (rest.empty()) return;
    const std::int32_t c = take_character(rest);
    const auto holds = [&](const auto& range) { return range.first <= c && c <= range.second; };
    if (std::ranges::any_of(ranges, holds) != is_negated) ends[path.size() - rest.size()] = true;
  } else {
    ends[from] = true;
    for (std::size_t next = from; next < path.size(); ++next) {
      const bool is_slash = path[next] == '/';
      if (kind == Kind::name && is_slash) return;
      if (kind == Kind::folders && !is_slash) continue;
      if (ends[next + 1]) return;  // An earlier start has marked the rest.
      ends[next + 1] = true;
    }
  }
}

bool Glob::matches(std::string_view path) const {
  // Nearly every path fails on one of these. Only a part of kind `text` has any.
  if (parts_.empty() || !path.starts_with(parts_.front().text) ||
      !path.ends_with(parts_.back().text)) {
    return false;
  }
  std::vector<bool> starts(path.size() + 1);
  starts[0] = true;
  for (const Part& part : parts_) {
    std::vector<bool> ends(starts.size());
    for (std::size_t from = 0; from < starts.size(); ++from) {
      if (starts[from]) part.mark_ends(path, from, ends);
    }
    starts = std::move(ends);
  }
  return starts.back();
}

bool Glob::may_match_within(std::string_view folder) const {
  const std::string within = std::string(folder) + "/";
  const bool can_cross_folders = std::ranges::any_of(parts_, [](const Part& part) {
    return part.kind == Part::Kind::text ? has(part.text, '/') : part.kind != Part::Kind::name;
  });
  return can_cross_folders &&
         (within.starts_with(parts_.front().text) || parts_.front().text.starts_with(within));
}

IgnoreRules IgnoreRules::parse(Problems& problems, std::string_view text,
                               std::string_view file_name) {
  IgnoreRules rules;
  int number = 0;
  for (const std::string_view line : lines(text)) {
    ++number;
    std::string_view pattern = trim(line);
    if (has(pattern, '\r')) {
      problems.add(fmt::format("{}, line {} holds a carriage return", file_name, number),
                   "End the lines with LF or CRLF.");
      break;
    }
    const auto squeezed = [](std::string_view words) { return replace_all(lower(words), " ", ""); };
    rules.follows_git_ = rules.follows_git_ || squeezed(pattern) == squeezed(git_line);
    if (pattern.empty() || line.starts_with('#')) continue;
    const bool keeps = take_prefix(pattern, "!");
    std::optional<Glob> glob = Glob::parse(cleaned(trim(pattern)));
    if (!glob || pattern.empty()) {
      problems.add(fmt::format("{}, line {}: '{}' is not a pattern", file_name, number, trim(line)),
                   "A '[' needs its ']', and a '!' or a '\\' needs something after it.");
      break;
    }
    rules.rules_.push_back({.glob = std::move(*glob), .keeps = keeps});
  }
  return rules;
}

IgnoreRules::Verdict IgnoreRules::judge(std::string_view path, Verdict folder) const {
  for (std::size_t rule = rules_.size(); rule > folder.rule; --rule) {
    if (rules_[rule - 1].glob.matches(path)) {
      return {.rule = rule, .is_ignored = !rules_[rule - 1].keeps};
    }
  }
  return folder;
}

bool IgnoreRules::may_keep_within(std::string_view folder, Verdict verdict) const {
  return std::ranges::any_of(std::span(rules_).subspan(verdict.rule), [&](const Rule& rule) {
    return rule.keeps && rule.glob.may_match_within(folder);
  });
}

bool IgnoreRules::asks_for(std::string_view path) const {
  // A rule that takes any of these, such as *.json or .*, does not mean this file in particular.
  const std::string folder(path.substr(0, path.rfind('/') + 1));
  const Strings neighbours = {folder + "\x01", folder + ".\x01",
                              folder + "\x01" + Path(path).extension().string()};
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    const auto matches = [&](std::string_view any) { return rule.glob.matches(any); };
    return rule.keeps && matches(path) && std::ranges::none_of(neighbours, matches);
  });
}

}  // namespace xpk::image
