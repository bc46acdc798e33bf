#include <fmt/format.h>

#include "xpk/argv/help.hpp"
#include "xpk/base/version.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/manual/manual.hpp"

namespace xpk::manual {
namespace {

/// A line that roff prints as it is, with hyphens and quotes that a shell would take.
std::string roff(std::string_view text) {
  std::string line = replace_all(text, "\\", "\\e");
  for (const auto& [from, to] :
       {std::pair("-", "\\-"), {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}})
    line = replace_all(line, from, to);
  return (line.starts_with('.') ? "\\&" : "") + line + "\n";
}

std::string page_name(const argv::Command& command) {
  return "xpk-" + replace_all(command.name, " ", "-");
}

std::string page_head(const std::string& name, std::string_view summary,
                      const std::string& synopsis) {
  return fmt::format(
      ".TH {0} 1 \"\" \"xpk {1}\" \"xpk manual\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}.SH "
      "SYNOPSIS\n{3}",
      name, xpk_version(), roff(summary), roff(synopsis));
}

std::string tagged(std::string_view term, std::string_view meaning) {
  return ".TP\n.B\n" + roff(term) + roff(meaning);
}

std::string page_of(const argv::Command& command) {
  commands::CommonOptions unused;
  const argv::Declaration declared = commands::declare_flags(command, unused);
  std::string page = page_head(page_name(command), argv::summary_of(command),
                               argv::synopsis_of(command, declared.flags));
  page += ".SH OPTIONS\n";
  for (const auto& [title, entries] : argv::sections_of(declared.flags)) {
    page += ".SS " + roff(title);
    for (const auto& [usage, meaning] : entries) page += tagged(usage, meaning);
  }
  page += ".SH EXAMPLES\n";
  for (const std::string_view example : lines(command.examples)) page += ".HP 4\n" + roff(example);
  return page + ".SH SEE ALSO\n.BR xpk (1)\n";
}

std::string main_page(std::span<const argv::Command> commands) {
  std::string page = page_head("xpk", argv::purpose, "xpk COMMAND [FLAGS]") + ".SH COMMANDS\n";
  for (const argv::Command& command : commands)
    page += tagged(page_name(command) + "(1)", command.summary);
  page += ".SH EXIT STATUS\n";
  using enum argv::ExitCode;
  for (const auto& [code, meaning] : {std::pair(success, "Success."),
                                      {failure, "Failure."},
                                      {usage, "The command line is wrong."},
                                      {timed_out, "A wait timed out."},
                                      {unsuccessful, "The workload ended without success."},
                                      {interrupted, "Interrupted."}}) {
    page += tagged(std::to_string(static_cast<int>(code)), meaning);
  }
  return page + ".SH FILES\n" + tagged("~/.config/xpk/config.yaml", "The settings of xpk config.") +
         tagged("~/.local/state/xpk", "The logs of runs, and local clusters.");
}

}  // namespace

std::map<std::string, std::string> man_pages() {
  const std::vector<argv::Command> commands = commands::all_commands();
  std::map<std::string, std::string> pages = {{"xpk.1", main_page(commands)}};
  for (const argv::Command& command : commands) pages[page_name(command) + ".1"] = page_of(command);
  return pages;
}

}  // namespace xpk::manual
