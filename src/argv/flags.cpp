#include "xpk/argv/flags.hpp"

#include <cctype>

#include <fmt/format.h>

#include "xpk/base/suggestions.hpp"
#include "xpk/plan/secrets.hpp"

namespace xpk::argv {
namespace {

/// A word with a space in it, a negative number and a lone dash are values.
bool looks_like_a_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0 &&
         !has(split(word, '=').front(), ' ');
}

/// One way to write a flag.
struct Spelling {
  std::string text;
  const Flag* flag;
  bool negates = false;
  bool is_unlisted = false;  ///< If so, no prefix stands for it.
};

std::vector<Spelling> spellings_of(const Flags& flags) {
  std::vector<Spelling> spellings;
  for (const Flag& flag : flags.all()) {
    if (flag.is_operand() || flag.items != nullptr) continue;
    spellings.push_back({.text = flag.name, .flag = &flag});
    for (const std::string& alias : flag.aliases)
      spellings.push_back({.text = alias, .flag = &flag});
    if (flag.is_negatable || (flags.follow_a_spec && flag.is_switch() && !flag.is_per_run)) {
      spellings.push_back({.text = "--no-" + flag.name.substr(2),
                           .flag = &flag,
                           .negates = true,
                           .is_unlisted = !flag.is_negatable});
    }
  }
  return spellings;
}

/// Other programs have these as flags. Their values would be misread as those of --timeout,
/// --namespace, --image-repository or --memory-limit.
constexpr auto false_prefixes =
    std::to_array<std::string_view>({"--time", "--name", "--image", "--mem"});

/// The spelling that is `typed`, or else all that start with it.
std::vector<Spelling> matches_of(std::span<const Spelling> spellings, std::string_view typed) {
  std::vector<Spelling> matches;
  for (const Spelling& spelling : spellings) {
    if (spelling.text == typed) return {spelling};
    if (typed.size() <= 2 || has(false_prefixes, typed) || spelling.is_unlisted ||
        !spelling.text.starts_with(typed))
      continue;
    // A flag and its alias are one match.
    const bool is_alias = !matches.empty() && matches.back().flag == spelling.flag &&
                          matches.back().negates == spelling.negates;
    if (!is_alias) matches.push_back(spelling);
  }
  return matches;
}

Strings texts_of(std::span<const Spelling> spellings) {
  Strings texts;
  for (const Spelling& spelling : spellings) {
    if (!spelling.is_unlisted) texts.push_back(spelling.text);
  }
  return texts;
}

class ArgumentReader {
 public:
  ArgumentReader(const Flags& flags, std::span<const std::string> arguments, Problems& problems)
      : flags_(flags), spellings_(spellings_of(flags)), rest_(arguments), problems_(problems) {}

  std::optional<std::vector<Setting>> read() && {
    Strings operands;
    while (!rest_.empty()) {
      const std::string word = take();
      if (word == "--help" || word == "-h") return std::nullopt;
      if (word == "--") {
        read_rest(operands);
      } else if (looks_like_a_flag(word)) {
        read_flag(word);
      } else {
        operands.push_back(word);
      }
    }
    read_operands(operands);
    malformed_.raise(Fault::usage);
    return std::move(settings_);
  }

 private:
  std::string take() {
    std::string word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  const Flag* trailing() const {
    const auto found = std::ranges::find_if(flags_.all(), &Flag::is_trailing);
    return found == flags_.all().end() ? nullptr : &*found;
  }

  void read_rest(Strings& operands) {
    const Flag* flag = trailing();
    while (!rest_.empty()) flag == nullptr ? operands.push_back(take()) : set(*flag, take());
  }

  bool value_follows() const { return !rest_.empty() && !looks_like_a_flag(rest_.front()); }

  /// Reads a flag of one letter that has its value attached, as in -N2.
  bool read_attached(const std::string& word) {
    if (word.size() < 3 || word[2] == '=' ||
        !matches_of(spellings_, split(word, '=').front()).empty())
      return false;
    const auto letter = std::ranges::find(spellings_, word.substr(0, 2), &Spelling::text);
    if (letter == spellings_.end() || letter->flag->is_switch()) return false;
    set(*letter->flag, word.substr(2));
    return true;
  }

  void read_flag(const std::string& word) {
    if (read_attached(word)) return;
    const std::size_t equals = word.find('=');
    const bool has_value = equals != std::string::npos;
    const std::optional<Spelling> spelling = resolve(word.substr(0, equals));
    if (!spelling) {
      if (!has_value && value_follows()) take();  // Most likely its value: no second complaint.
      return;
    }
    const Flag& flag = *spelling->flag;
    if (flag.is_switch()) {
      if (has_value) {
        malformed_.add(fmt::format("{} takes no value", spelling->text),
                       "Pass it alone, or leave it out.");
      }
      set(flag, spelling->negates ? "false" : "true");
    } else if (has_value) {
      set(flag, word.substr(equals + 1));
    } else if (value_follows()) {
      set(flag, take());
      while (flag.takes_many && value_follows()) set(flag, take());
    } else {
      malformed_.add(fmt::format("{} needs a value", flag.name),
                     fmt::format("Write {}={}. A value that starts with a dash needs the '='.",
                                 flag.name, flag.placeholder));
    }
  }

  std::optional<Spelling> resolve(const std::string& typed) {
    const std::vector<Spelling> matches = matches_of(spellings_, typed);
    if (matches.size() == 1) return matches.front();
    if (matches.empty()) {
      malformed_.add("unknown flag " + typed,
                     did_you_mean(has(false_prefixes, typed) ? Strings()
                                                             : nearest(typed, texts_of(spellings_)),
                                  "--help lists the flags."));
    } else {
      malformed_.add(typed + " is ambiguous", "It could be " + join(texts_of(matches)) + ".");
    }
    return std::nullopt;
  }

  void read_operands(std::span<const std::string> operands) {
    for (const Flag& flag : flags_.all()) {
      if (!flag.is_operand() || flag.is_trailing) continue;
      const std::size_t count = flag.is_list() || operands.empty() ? operands.size() : 1;
      for (const std::string& operand : operands.first(count)) set(flag, operand);
      operands = operands.subspan(count);
    }
    if (!operands.empty()) {
      malformed_.add(fmt::format("unexpected argument '{}'", plan::mask_secrets(operands.front())),
                     trailing() == nullptr ? "A value with spaces in it needs quotes."
                                           : "Put -- before " + trailing()->name + ".");
    }
  }

  void set(const Flag& flag, const std::string& typed) {
    if (auto value = check_choice(problems_, flag.name, flag, typed))
      settings_.push_back({.flag = &flag, .value = std::move(*value)});
  }

  const Flags& flags_;
  std::vector<Spelling> spellings_;
  std::span<const std::string> rest_;
  Problems& problems_;
  Problems malformed_;
  std::vector<Setting> settings_;
};

}  // namespace

Flag& Flags::declare(std::string_view usage, Flag::Target target, std::string help) {
  const std::vector<std::string_view> words = split(usage, ' ');
  auto* const* text = std::get_if<std::string*>(&target);
  return flags_.emplace_back(Flag{.name = std::string(words.front()),
                                  .placeholder = std::string(words.back()),
                                  .help = std::move(help),
                                  .section = section_.first,
                                  .target = target,
                                  .default_value = text == nullptr ? "" : **text,
                                  .is_for_cloud = section_.second});
}

void Flags::make_rivals(const Strings& names) {
  for (Flag& flag : flags_) {
    if (has(names, flag.name)) append(flag.rivals, names);
  }
}

const Flag* Flags::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      flags_, [&](const Flag& flag) { return flag.name == name || has(flag.aliases, name); });
  return found == flags_.end() ? nullptr : &*found;
}

const Flag* resolve_flag(const Flags& flags, std::string_view typed) {
  const std::vector<Spelling> matches = matches_of(spellings_of(flags), typed);
  return matches.size() == 1 ? matches.front().flag : nullptr;
}

std::optional<std::vector<Setting>> read_arguments(const Flags& flags,
                                                   std::span<const std::string> arguments,
                                                   Problems& problems) {
  return ArgumentReader(flags, arguments, problems).read();
}

std::size_t count_leading_flags(const Flags& flags, std::span<const std::string> arguments) {
  std::size_t count = 0;
  while (count < arguments.size()) {
    const std::string& word = arguments[count];
    const Flag* flag = resolve_flag(flags, split(word, '=').front());
    if (flag == nullptr) break;
    count += flag->is_switch() || has(word, '=') ? 1 : 2;
  }
  return std::min(count, arguments.size());
}

}  // namespace xpk::argv
