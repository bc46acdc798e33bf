#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "xpk/cli/flags.hpp"

namespace xpk::cli {

class Session;

enum class ExitCode : std::uint8_t {
  success = 0,
  failure = 1,
  usage = 2,
  timed_out = 124,
  unsuccessful = 125,  ///< The workload ended without success.
  interrupted = 130,
};

using Action = std::function<ExitCode(Session&)>;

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
  return [options](Session& session) { return options->run(session); };
}

/// Every command, in the order of the help.
std::vector<Command> all_commands();

/// The commands that have the same first word.
struct Group {
  std::string_view name;
  std::string_view summary;
  std::vector<Command> commands;
};

std::vector<Group> all_groups();

}  // namespace xpk::cli
