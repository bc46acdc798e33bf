#include "commands.hpp"

namespace xpk::cli {

std::vector<Command> topology_commands() { return {}; }

}  // namespace xpk::cli
