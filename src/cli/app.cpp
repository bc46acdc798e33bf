#include "xpk/cli/app.hpp"

#include <fmt/format.h>

#include "xpk/cli/help.hpp"
#include "xpk/cli/session.hpp"

namespace xpk::cli {
namespace {

bool asks_for_help(std::span<const std::string> words) {
  return words.empty() || words.front() == "--help" || words.front() == "-h";
}

Error unknown_command(const std::string& typed, std::span<const Command> commands) {
  Strings names;
  Strings suggestions;
  for (const Command& command : commands) {
    // Compare like with like: one word with a group, and two with a whole name.
    const std::string name(has(typed, ' ') ? command.name : split(command.name, ' ').front());
    if (!has(names, name)) names.push_back(name);
    if (command.name.ends_with(" " + typed)) suggestions.emplace_back(command.name);
  }
  if (suggestions.empty()) suggestions = nearest(typed, names);
  return {Fault::usage, fmt::format("unknown command '{}'", typed),
          std::string(trim(did_you_mean(suggestions) + " `xpk --help` lists the commands."))};
}

ExitCode run_command(const Command& command, std::span<const std::string> arguments,
                     Session& session) {
  Flags flags;
  const Action action = command.declare(flags);
  bind(flags, session.common(), command.kind, command.more_formats);
  const auto settings = read_arguments(flags, arguments, session.problems());
  if (!settings) {
    process::Terminal& terminal = session.console().terminal();
    terminal.out(help_for_command(terminal, command, flags));
    return ExitCode::success;
  }
  store(flags, *settings);
  for (const Setting& setting : *settings) {
    if (setting.flag->is_for_cloud) session.add_cloud_flag(setting.flag->name);
  }
  return action(session);
}

std::string take_at(Strings& words, std::size_t index) {
  std::string word = std::move(words[index]);
  words.erase(words.begin() + std::ptrdiff_t(index));
  return word;
}

/// Takes a group's verb out of the arguments. The common flags may come before it.
std::optional<std::string> take_verb(Strings& arguments) {
  CommonOptions unused;
  Flags common;
  bind(common, unused, Command::Kind::changes);
  const std::size_t count = count_leading_flags(common, arguments);
  if (asks_for_help(std::span(arguments).subspan(count))) return std::nullopt;
  return take_at(arguments, count);
}

/// Of a command that is also a group, as `shell` is. Takes the verb out, if there is one.
std::optional<std::string> take_optional_verb(const Command& command, Strings& arguments) {
  CommonOptions unused;
  Flags flags;
  const Action owner_of_targets = command.declare(flags);
  bind(flags, unused, command.kind);
  const std::size_t count = count_leading_flags(flags, arguments);
  if (count == arguments.size() || arguments[count].starts_with('-')) return std::nullopt;
  return take_at(arguments, count);
}

ExitCode dispatch(Strings arguments, Session& session) {
  process::Terminal& terminal = session.console().terminal();
  if (!arguments.empty() && arguments.front() == "--version") arguments.front() = "version";
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const std::vector<Command> commands = all_commands();
  if (asks_for_help(arguments)) {
    terminal.out(help_for_group(terminal, "", commands));
    return ExitCode::success;
  }
  std::string name = take_at(arguments, 0);

  std::vector<Command> group = commands;
  std::erase_if(group,
                [&](const Command& command) { return !command.name.starts_with(name + " "); });
  const auto plain = std::ranges::find(commands, name, &Command::name);
  if (!group.empty() && plain != commands.end()) {
    if (const auto verb = take_optional_verb(*plain, arguments)) name += " " + *verb;
  } else if (!group.empty()) {
    const std::optional<std::string> verb = take_verb(arguments);
    if (!verb) {
      terminal.out(help_for_group(terminal, name, group));
      return ExitCode::success;
    }
    name += " " + *verb;
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) throw unknown_command(name, commands);
  return run_command(*command, arguments, session);
}

ExitCode exit_code_of(Fault fault) {
  if (fault == Fault::usage) return ExitCode::usage;
  return fault == Fault::interrupted ? ExitCode::interrupted : ExitCode::failure;
}

}  // namespace

ExitCode run(const Strings& arguments, const Environment& environment,
             process::Terminal& terminal) {
  Session session(environment, terminal, arguments);
  const auto report = [&](const Error& error) {
    session.console().report(error);
    if (const auto log = session.log_path(); log && error.fault() != Fault::usage) {
      session.console().say("The log of this run is " + log->string());
    }
    return exit_code_of(error.fault());
  };
  try {
    return dispatch(arguments, session);
  } catch (const Error& error) {
    return report(error);
  } catch (const std::exception& error) {
    return report(Error(Fault::failure, error.what()));
  }
}

}  // namespace xpk::cli
