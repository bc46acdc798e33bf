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

/// What is behind a command's name.
struct Handler {
  enum class Kind : std::uint8_t { reads, changes, creates };

  Kind kind;
  /// Declares the command's own flags. The action runs once they are stored.
  Action (*declare)(Flags&);
};

template <typename Options>
Action declare(Flags& flags) {
  auto options = std::make_shared<Options>();
  options->bind(flags);
  return [options](commands::Session& session) { return options->run(session); };
}

/// Handlers for a struct with `bind(Flags&)` and `run(Session&)`. A command that `changes` also
/// takes --preview and --force. One that `creates` takes those, and --file and --print-spec.
template <typename Options>
constexpr Handler reads = {Handler::Kind::reads, declare<Options>};
template <typename Options>
constexpr Handler changes = {Handler::Kind::changes, declare<Options>};
template <typename Options>
constexpr Handler creates = {Handler::Kind::creates, declare<Options>};

struct Command {
  std::string_view name;  ///< "version", or "cluster create".
  std::string_view summary;
  std::string_view examples;  ///< One on each line, however long.
  Handler handler;
  /// What --output takes besides text, json and yaml. The command prints these itself.
  Strings more_formats{};
  /// The command whose spec files it takes, if that is another.
  std::string_view takes_specs_of{};
  /// Other verbs for it, within its group.
  Strings aliases{};

  std::string_view spec_name() const { return takes_specs_of.empty() ? name : takes_specs_of; }
};

/// The commands that have the same first word.
struct Group {
  std::string_view name;
  std::string_view summary;
  std::vector<Command> commands;
  std::string_view task{};  ///< Its heading in the first help.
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
