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

}  // namespace

Route Route::take_from(Strings& arguments, const Menu& menu) {
  if (asks_for_help(arguments)) return {};
  std::string name = take_at(arguments, 0);
  const auto group = std::ranges::find(menu.groups, name, &Group::name);
  if (group == menu.groups.end()) throw unknown_command(name, menu);
  const std::vector<Command>& commands = group->commands;
  const bool needs_a_verb = commands.front().name != name;  // `shell` does not.
  if (needs_a_verb || commands.size() > 1) {
    // The common flags may come before the verb, and so may those of a command that needs none.
    const Command any = {"", "", "", {Handler::Kind::changes, [](Flags&) { return Action(); }}};
    const std::size_t verb =
        count_leading_flags(menu.declare(needs_a_verb ? any : commands.front()).flags, arguments);
    if (needs_a_verb && asks_for_help(std::span(arguments).subspan(verb)))
      return {.group = &*group};
    if (needs_a_verb || (verb < arguments.size() && !arguments[verb].starts_with('-')))
      name += " " + take_at(arguments, verb);
  }
  const auto command = std::ranges::find_if(commands, [&](const Command& one) {
    return one.name == name || has(one.aliases, split(name, ' ').back());
  });
  if (command == commands.end()) throw unknown_command(name, menu);
  return {.group = &*group, .command = &*command};
}

}  // namespace xpk::argv
