#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "xpk/base/error.hpp"

namespace xpk::image {

/// One pattern of a .dockerignore file, which matches whole paths from the root.
class Glob {
 public:
  /// Nothing if a bracket stays open, a range falls or the pattern ends in a backslash.
  static std::optional<Glob> parse(std::string_view pattern);

  /// Takes time in proportion to the length of the path times that of the pattern.
  bool matches(std::string_view path) const;
  /// False only if it matches no path within `folder`.
  bool may_match_within(std::string_view folder) const;

 private:
  struct Part {
    enum class Kind : std::uint8_t { text, one, name, folders, anything };

    Kind kind;
    std::string text{};
    /// `one` takes a character that is in these ranges or, if negated, one that is not.
    std::vector<std::pair<std::int32_t, std::int32_t>> ranges{};
    bool is_negated = false;

    /// Marks each place in `path` where this part can end if it starts at `from`.
    void mark_ends(std::string_view path, std::size_t from, std::vector<bool>& ends) const;
  };

  static std::optional<Part> take_part(std::string_view& pattern);
  static std::optional<Part> take_class(std::string_view& pattern);

  std::vector<Part> parts_;
};

/// Docker's rules: the last pattern that matches a path, or a folder above it, decides.
class IgnoreRules {
 public:
  /// What the rules say of one path.
  struct Verdict {
    std::size_t rule = 0;  ///< The deciding one, counted from 1. 0 if none matches.
    bool is_ignored = false;
  };

  static IgnoreRules parse(Problems& problems, std::string_view text, std::string_view file_name);

  /// `path` is relative to the root, and `folder` is the verdict on the folder that holds it.
  Verdict judge(std::string_view path, Verdict folder) const;
  /// Whether a "!" rule could bring back something within an ignored folder.
  bool may_keep_within(std::string_view folder, Verdict verdict) const;
  /// Whether a "!" rule matches this very path, and not just anything in its folder.
  bool asks_for(std::string_view path) const;

  /// With this line in the file, what git ignores is left out too. To Docker it is a comment.
  static constexpr std::string_view git_line = "# xpk: also leave out what git ignores";
  bool follows_git() const { return follows_git_; }

 private:
  struct Rule {
    Glob glob;
    bool keeps;
  };

  std::vector<Rule> rules_;
  bool follows_git_ = false;
};

}  // namespace xpk::image
