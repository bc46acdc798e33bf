#include "batch_commands.hpp"

#include <unistd.h>

#include "commands.hpp"

namespace xpk::cli {

std::vector<Command> batch_commands() {
  std::vector<Command> commands = {batch_submit(), batch_run()};
  append(commands, job_commands());
  append(commands, shell_commands());
  append(commands, kind_commands());
  return commands;
}

std::string local_user(const Environment& environment) {
  if (std::string user = environment.get("USER"); !user.empty() && is_text(user)) return user;
  return std::to_string(::getuid());  // A static program cannot ask the system's user databases.
}

}  // namespace xpk::cli
