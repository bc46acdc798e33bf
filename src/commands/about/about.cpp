#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/version.hpp"
#include "xpk/commands/commands.hpp"

namespace xpk::commands {
namespace {

struct CompletionScript {
  std::string shell;

  void bind(Flags& flags) {
    flags.section("Completion");
    flags.add("SHELL", shell, "The shell.").choices = {"bash", "zsh", "fish"};
  }

  ExitCode run(Session& session) const {
    session.begin();
    const std::string_view script = data::text("completion/xpk." + shell);
    session.print({{"shell", shell}, {"script", script}}, script);
    return ExitCode::success;
  }
};

ExitCode print_version(Session& session) {
  session.begin();
  // Scripts look for this line, spelled as upstream spells it.
  session.print({{"xpk_version", xpk_version()}},
                fmt::format("[XPK] xpk_version: {}\n", xpk_version()));
  return ExitCode::success;
}

}  // namespace

Commands about_commands() {
  return {
      {.name = "completion",
       .summary = "Print the script with which a shell completes xpk's command lines.",
       .examples = "source <(xpk completion bash)\n"
                   "xpk completion fish >~/.config/fish/completions/xpk.fish",
       .handler = argv::reads<CompletionScript>},
      {.name = "version",
       .summary = "Print xpk's version.",
       .examples = "xpk version",
       .handler = {argv::Handler::Kind::reads, [](Flags&) { return argv::Action(print_version); }}},
  };
}

}  // namespace xpk::commands
