#include <fmt/format.h>

#include "xpk/argv/help.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/manual/manual.hpp"

namespace xpk::manual {
namespace {

using Entries = std::vector<argv::HelpSection::Entry>;

std::string link_to(std::string_view command) {
  return fmt::format("[`{}`](#xpk-{})", command, replace_all(command, " ", "-"));
}

/// Outside code spans, Markdown would take some of the help for markup.
std::string markdown(std::string_view text) {
  std::string result;
  bool is_code = false;
  for (const char c : text) {
    if (c == '`') is_code = !is_code;
    if (c == '|' || (!is_code && has(std::string_view("*<[\\"), c))) result += '\\';
    result += c;
  }
  return result;
}

class ReferenceWriter {
 public:
  std::string write() && {
    text_ =
        "# Command reference\n\nGenerated from the commands' declarations, as `--help` is. "
        "[The command line](command-line.md) has what holds for all.\n\n| Command | What it does "
        "|\n|---|---|\n";
    const std::vector<argv::Command> commands = commands::all_commands();
    for (const argv::Command& command : commands)
      text_ += fmt::format("| {} | {} |\n", link_to(command.name), markdown(command.summary));
    for (const argv::Command& command : commands) add_command(command);
    return std::move(text_);
  }

 private:
  void add_command(const argv::Command& command) {
    commands::CommonOptions unused;
    const argv::Declaration declared = commands::declare_flags(command, unused);
    text_ += fmt::format("\n## xpk {}\n\n`{}`\n\n{}\n\n```sh\n{}\n```\n", command.name,
                         argv::synopsis_of(command, declared.flags),
                         markdown(argv::summary_of(command)), command.examples);
    std::map<std::string_view, Strings> repeated;
    for (const auto& [title, entries] : argv::sections_of(declared.flags)) {
      const auto first = std::ranges::find(written_, entries, &Written::entries);
      if (first != written_.end() && entries.size() > 1) {
        repeated[first->command].push_back("*" + title + "*");
        continue;
      }
      written_.push_back({command.name, entries});
      text_ += fmt::format("\n| {} | |\n|---|---|\n", title);
      for (const auto& [usage, meaning] : entries)
        text_ += fmt::format("| {} | {} |\n", markdown("`" + usage + "`"), markdown(meaning));
    }
    for (const auto& [other, titles] : repeated)
      text_ += fmt::format("\nAs for {}: {}.\n", link_to(other), join(titles, "; "));
  }

  struct Written {
    std::string_view command;
    Entries entries;
  };

  std::string text_;
  std::vector<Written> written_;
};

}  // namespace

std::string reference() { return ReferenceWriter().write(); }

}  // namespace xpk::manual
