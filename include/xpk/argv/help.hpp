#pragma once

#include <span>
#include <string>

#include "xpk/argv/command.hpp"
#include "xpk/process/terminal.hpp"

namespace xpk::argv {

inline constexpr auto purpose = "xpk creates clusters on GKE and runs training jobs on them.";

// The parts that the help shares with the reference and the man pages.

/// "xpk batch SCRIPT [ARGUMENT...] [FLAGS]".
std::string synopsis_of(const Command& command, const Flags& flags);

/// Its summary, and its other names.
std::string summary_of(const Command& command);

struct HelpSection {
  struct Entry {
    std::string usage;
    std::string meaning;  ///< With the choices and the default.

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  std::string title;
  std::vector<Entry> entries{};
};

std::vector<HelpSection> sections_of(const Flags& flags);

// Help for standard output, wrapped to the width of the terminal.

std::string help_for_all(const process::Terminal& terminal, std::span<const Group> groups);
std::string help_for_group(const process::Terminal& terminal, const Group& group);
std::string help_for_command(const process::Terminal& terminal, const Command& command,
                             const Flags& flags);

}  // namespace xpk::argv
