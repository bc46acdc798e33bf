#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "xpk/argv/flags.hpp"

namespace xpk::commands {
class Session;
}

/// Reading a command line: flags, routing, help, completion and spec files. It knows no command.
namespace xpk::argv {

enum class ExitCode : std::uint8_t {
  success = 0,
  failure = 1,
  usage = 2,
  timed_out = 124,
  unsuccessful = 125,  ///< The workload ended without success.
  interrupted = 130,
};

using Action = std::function<ExitCode(commands::Session&)>;

struct Command {
  enum class Kind : std::uint8_t {
    reads,
    changes,  ///< It also takes --preview and --force.
    creates,  ///< It takes those, and --file and --print-spec.
  };

  std::string_view name;  ///< "version", or "cluster create".
  std::string_view summary;
  std::string_view examples;  ///< One on each line, however long.
  Kind kind;
  /// Declares the command's own flags. The action runs once they are stored.
  Action (*declare)(Flags&);
  /// What --output takes besides text, json and yaml. The command prints these itself.
  Strings more_formats{};
  /// The command whose spec files it takes, if that is another.
  std::string_view takes_specs_of{};

  std::string_view spec_name() const { return takes_specs_of.empty() ? name : takes_specs_of; }
};

/// `Command::declare` for a struct of options with `bind(Flags&)` and `run(Session&)`.
template <typename Options>
Action declare(Flags& flags) {
  auto options = std::make_shared<Options>();
  options->bind(flags);
  return [options](commands::Session& session) { return options->run(session); };
}

/// The commands that have the same first word.
struct Group {
  std::string_view name;
  std::string_view summary;
  std::vector<Command> commands;
};

/// A command's own flags, and then those that all commands take.
struct Declaration {
  Flags flags;
  Action action;
};

/// All the commands of the program.
struct Menu {
  std::vector<Group> groups;
  std::function<Declaration(const Command&)> declare;
};

/// The command that the first arguments name. Where they end, or ask for help, the rest is null.
struct Route {
  const Group* group = nullptr;
  const Command* command = nullptr;

  /// Takes its words out of `arguments`. Throws Error if they are unknown.
  static Route take_from(Strings& arguments, const Menu& menu);
};

}  // namespace xpk::argv
