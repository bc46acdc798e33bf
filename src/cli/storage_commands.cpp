#include "commands.hpp"

namespace xpk::cli {

std::vector<Command> storage_commands() { return {}; }

}  // namespace xpk::cli
