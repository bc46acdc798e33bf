#include "xpk/base/environment.hpp"

#include <unistd.h>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

// POSIX asks for this line, and macOS has it in no header.
extern "C" char** environ;  // NOLINT(readability-redundant-declaration)

namespace xpk {

Environment Environment::of_this_process() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      environment.variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::optional<std::string> Environment::find(const std::string& name) const {
  const auto found = variables.find(name);
  if (found == variables.end()) return std::nullopt;
  return found->second;
}

Path Environment::home() const {
  const std::string folder = get("HOME");
  if (folder.empty()) {
    throw Error(Fault::failure, "HOME is not set", "xpk keeps its settings and logs there.");
  }
  return folder;
}

Path Environment::state_folder() const {
  const Path chosen = get("XDG_STATE_HOME");
  return (chosen.is_absolute() ? chosen : home() / ".local/state") / "xpk";
}

Path Environment::cache_folder() const {
  const Path chosen = get("XDG_CACHE_HOME");
  return (chosen.is_absolute() ? chosen : home() / ".cache") / "xpk";
}

Path Environment::tools_folder() const {
  const Path chosen = get("XDG_DATA_HOME");
  return (chosen.is_absolute() ? chosen : home() / ".local/share") / "xpk/tools/bin";
}

std::string Environment::user() const {
  if (std::string name = get("USER"); !name.empty() && is_text(name)) return name;
  return std::to_string(::getuid());  // A static program cannot ask the system's user databases.
}

}  // namespace xpk
