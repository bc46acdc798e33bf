#include "xpk/base/version.hpp"

#include <fmt/format.h>

#include "commands.hpp"
#include "xpk/cli/session.hpp"

namespace xpk::cli {
namespace {

ExitCode print_version(Session& session) {
  session.begin();
  // Scripts look for this line, spelled as upstream spells it.
  session.print({{"xpk_version", xpk_version()}},
                fmt::format("[XPK] xpk_version: {}\n", xpk_version()));
  return ExitCode::success;
}

}  // namespace

Command version() {
  return {.name = "version",
          .summary = "Print xpk's version.",
          .examples = "xpk version",
          .kind = Command::Kind::reads,
          .declare = [](Flags&) { return Action(print_version); }};
}

}  // namespace xpk::cli
