#include <fmt/format.h>

#include "xpk/argv/command.hpp"
#include "xpk/base/suggestions.hpp"

namespace xpk::argv {
namespace {

bool asks_for_help(std::span<const std::string> words) {
  return words.empty() || words.front() == "--help" || words.front() == "-h";
}

Error unknown_command(const std::string& typed, const Menu& menu) {
  Strings names;
  Strings suggestions;
  for (const Group& group : menu.groups) {
    for (const Command& command : group.commands) {
      // Compare like with like: one word with a group, and two with a whole name.
      const std::string name(has(typed, ' ') ? command.name : split(command.name, ' ').front());
      if (!has(names, name)) names.push_back(name);
      if (command.name.ends_with(" " + typed)) suggestions.emplace_back(command.name);
    }
  }
  if (suggestions.empty()) suggestions = nearest(typed, names);
  return {Fault::usage, fmt::format("unknown command '{}'", typed),
          did_you_mean(suggestions, "`xpk --help` lists the commands.")};
}

std::string take_at(Strings& words, std::size_t index) {
  std::string word = std::move(words[index]);
  words.erase(words.begin() + std::ptrdiff_t(index));
  return word;
}

/// Takes a group's verb out of the arguments. The common flags may come before it.
std::optional<std::string> take_verb(const Menu& menu, Strings& arguments) {
  const Command any = {"", "", "", Command::Kind::changes, [](Flags&) { return Action(); }};
  const std::size_t count = count_leading_flags(menu.declare(any).flags, arguments);
  if (asks_for_help(std::span(arguments).subspan(count))) return std::nullopt;
  return take_at(arguments, count);
}

/// Of a command that has the name of its group, as `shell` does. Takes the verb out, if there is
/// one.
std::optional<std::string> take_optional_verb(const Flags& flags, Strings& arguments) {
  const std::size_t count = count_leading_flags(flags, arguments);
  if (count == arguments.size() || arguments[count].starts_with('-')) return std::nullopt;
  return take_at(arguments, count);
}

}  // namespace

Route Route::take_from(Strings& arguments, const Menu& menu) {
  if (asks_for_help(arguments)) return {};
  std::string name = take_at(arguments, 0);
  const auto group = std::ranges::find(menu.groups, name, &Group::name);
  if (group == menu.groups.end()) throw unknown_command(name, menu);
  const std::vector<Command>& commands = group->commands;
  if (commands.front().name != name) {
    const std::optional<std::string> verb = take_verb(menu, arguments);
    if (!verb) return {.group = &*group};
    name += " " + *verb;
  } else if (commands.size() > 1) {
    if (const auto verb = take_optional_verb(menu.declare(commands.front()).flags, arguments))
      name += " " + *verb;
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) throw unknown_command(name, menu);
  return {.group = &*group, .command = &*command};
}

}  // namespace xpk::argv
