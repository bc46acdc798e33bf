#include "commands.hpp"

namespace xpk::cli {

std::vector<Command> batch_commands() { return {}; }

}  // namespace xpk::cli
