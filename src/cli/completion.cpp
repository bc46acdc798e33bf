#include "completion.hpp"

#include <fmt/format.h>

#include "commands.hpp"
#include "route.hpp"
#include "xpk/base/data.hpp"

namespace xpk::cli {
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
  }
}

void offer_flags(Offers& offers, const Flags& flags, std::string_view start) {
  for (const Flag& flag : flags.all()) {
    if (flag.is_operand()) continue;
    offers.add(flag.name, flag.help);
    if (flag.is_negatable && start.starts_with("--no")) offers.add("--no-" + flag.name.substr(2));
  }
  offers.add("--help", "Show the flags.");
}

std::string complete_value(const Flag& flag, std::string_view start, const HalfTyped& typed,
                           Session& session) {
  if (flag.names_a_path()) return flag.placeholder == "DIR" ? "folders\n" : "files\n";
  Offers offers(start);
  for (const std::string& value : values_for(flag, start, typed.settings, session))
    offers.add(value);
  return offers.text();
}

std::string complete_or_throw(Strings words, Session& session) {
  const std::string last = words.back();
  words.pop_back();
  if (!words.empty() && words.front() == "help") words.erase(words.begin());
  const std::vector<Group> groups = all_groups();
  const auto [group, command] = Route::take_from(words, groups);
  Offers offers(last);
  if (group == nullptr) {
    for (const Group& each : groups) offers.add(each.name, each.summary);
    return offers.text();
  }
  if (command == nullptr || (command->name == group->name && words.empty()))
    offer_verbs(offers, *group);
  if (command == nullptr) return offers.text();

  const Declaration declared(*command, session.common());
  HalfTyped typed(declared.flags, words);
  if (typed.awaiting != nullptr) return complete_value(*typed.awaiting, last, typed, session);
  if (const std::size_t equals = last.find('=');
      last.starts_with("--") && equals != std::string::npos) {
    const Flag* flag = resolve_flag(declared.flags, last.substr(0, equals));
    return flag == nullptr ? offers.text()
                           : complete_value(*flag, last.substr(equals + 1), typed, session);
  }
  const Flag* operand = typed.next_operand(declared.flags);
  if (operand != nullptr && !last.starts_with('-'))
    return complete_value(*operand, last, typed, session);
  if (!typed.is_past_flags) offer_flags(offers, declared.flags, last);
  return offers.text();
}

struct CompletionScript {
  std::string shell;

  void bind(Flags& flags) {
    flags.section("Completion");
    flags.add("SHELL", shell, "The shell.").choices = {"bash", "zsh", "fish"};
  }

  ExitCode run(Session& session) const {
    session.begin();
    const std::string_view script = data::text("completion/xpk." + shell);
    session.print({{"shell", shell}, {"script", script}}, script);
    return ExitCode::success;
  }
};

}  // namespace

std::string complete(Strings words, Session& session) {
  if (words.empty()) words.emplace_back();
  try {
    return complete_or_throw(std::move(words), session);
  } catch (const Error&) {
    return Offers("").text();  // A message would land in the middle of the user's line.
  }
}

Command completion() {
  return {.name = "completion",
          .summary = "Print the script with which a shell completes xpk's command lines.",
          .examples =
              "source <(xpk completion bash)\n"
              "xpk completion fish >~/.config/fish/completions/xpk.fish",
          .kind = Command::Kind::reads,
          .declare = declare<CompletionScript>};
}

}  // namespace xpk::cli
