#include "xpk/argv/completion.hpp"

#include <utility>

#include <fmt/format.h>

namespace xpk::argv {
namespace {

class Offers {
 public:
  explicit Offers(std::string_view start) : start_(lower(start)) {}

  void add(std::string_view word, std::string_view meaning = {}) {
    // Names from a cluster or a file go on the user's command line as they are.
    if (!lower(word).starts_with(start_) || shell_quote(word) != word) return;
    text_ += meaning.empty() ? fmt::format("{}\n", word)
                             : fmt::format("{}\t{}\n", word, meaning.substr(0, meaning.find(". ")));
  }

  /// Only once something has been typed, so that the whole list has each command once.
  void add_alias(std::string_view word, std::string_view meaning) {
    if (!start_.empty()) add(word, meaning);
  }

  const std::string& text() const { return text_; }

 private:
  std::string start_;
  std::string text_ = "words\n";
};

/// As much as can be made of a command line that is not finished.
struct HalfTyped {
  std::vector<Setting> settings;
  const Flag* awaiting = nullptr;  ///< The flag whose value comes next.
  std::size_t operands = 0;
  bool is_past_flags = false;

  HalfTyped(const Flags& flags, std::span<const std::string> words) {
    for (const std::string& word : words) {
      if (awaiting != nullptr) {
        settings.push_back({std::exchange(awaiting, nullptr), word});
      } else if (is_past_flags || !word.starts_with('-')) {
        ++operands;
      } else if (word == "--") {
        is_past_flags = true;
      } else {
        read_flag(flags, word);
      }
    }
  }

  void read_flag(const Flags& flags, const std::string& word) {
    const std::size_t equals = word.find('=');
    const Flag* flag = resolve_flag(flags, word.substr(0, equals));
    if (flag == nullptr) return;
    if (flag->is_switch()) {
      settings.push_back({flag, word.starts_with("--no-") ? "false" : "true"});
    } else if (equals == std::string::npos) {
      awaiting = flag;
    } else {
      settings.push_back({flag, word.substr(equals + 1)});
    }
  }

  const Flag* next_operand(const Flags& flags) const {
    std::size_t index = 0;
    for (const Flag& flag : flags.all()) {
      if (flag.is_operand() && !flag.is_trailing && (flag.is_list() || index++ == operands))
        return &flag;
    }
    return nullptr;
  }
};

void offer_verbs(Offers& offers, const Group& group) {
  for (const Command& command : group.commands) {
    if (command.name != group.name)
      offers.add(command.name.substr(group.name.size() + 1), command.summary);
    for (const std::string& alias : command.aliases) offers.add_alias(alias, command.summary);
  }
}

void offer_flags(Offers& offers, const Flags& flags, std::string_view start) {
  for (const Flag& flag : flags.all()) {
    if (flag.is_operand() || flag.items != nullptr) continue;
    offers.add(flag.name, flag.help);
    if (flag.is_negatable && start.starts_with("--no")) offers.add("--no-" + flag.name.substr(2));
  }
  offers.add("--help", "Show the flags.");
}

std::string complete_value(const Flag& flag, std::string_view start, const HalfTyped& typed,
                           const ValuesFor& values_for) {
  if (flag.names_a_path()) return flag.placeholder == "DIR" ? "folders\n" : "files\n";
  Offers offers(start);
  for (const std::string& value : values_for(flag, start, typed.settings)) offers.add(value);
  return offers.text();
}

std::string complete_or_throw(Strings words, const Menu& menu, const ValuesFor& values_for) {
  const std::string last = words.back();
  words.pop_back();
  if (!words.empty() && words.front() == "help") words.erase(words.begin());
  const auto [group, command] = Route::take_from(words, menu);
  Offers offers(last);
  if (group == nullptr) {
    for (const Group& each : menu.groups) offers.add(each.name, each.summary);
    return offers.text();
  }
  if (command == nullptr || (command->name == group->name && words.empty()))
    offer_verbs(offers, *group);
  if (command == nullptr) return offers.text();

  const Declaration declared = menu.declare(*command);
  HalfTyped typed(declared.flags, words);
  if (typed.awaiting != nullptr) return complete_value(*typed.awaiting, last, typed, values_for);
  if (const std::size_t equals = last.find('=');
      last.starts_with("--") && equals != std::string::npos) {
    const Flag* flag = resolve_flag(declared.flags, last.substr(0, equals));
    return flag == nullptr ? offers.text()
                           : complete_value(*flag, last.substr(equals + 1), typed, values_for);
  }
  const Flag* operand = typed.next_operand(declared.flags);
  if (operand != nullptr && !last.starts_with('-'))
    return complete_value(*operand, last, typed, values_for);
  if (!typed.is_past_flags) offer_flags(offers, declared.flags, last);
  return offers.text();
}

}  // namespace

std::string complete(Strings words, const Menu& menu, const ValuesFor& values_for) {
  if (words.empty()) words.emplace_back();
  try {
    return complete_or_throw(std::move(words), menu, values_for);
  } catch (const Error&) {
    return Offers("").text();  // A message would land in the middle of the user's line.
  }
}

}  // namespace xpk::argv
