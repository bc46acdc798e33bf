#include "xpk/cli/help.hpp"

#include <fmt/format.h>

namespace xpk::cli {
namespace {

class HelpPage {
 public:
  explicit HelpPage(const process::Terminal& terminal)
      : terminal_(terminal),
        width_(std::clamp(terminal.columns(process::Stream::out).value_or(100), 60, 100)) {}

  void heading(std::string_view title) {
    text_ += "\n" + terminal_.paint(process::Colour::bold, title, process::Stream::out) + "\n";
  }

  void line(std::string_view text) { text_ += fmt::format("{}\n", text); }
  void paragraph(std::string_view text) { wrap("", text); }

  /// A term, with its meaning from `column` on.
  void entry(const std::string& term, std::string_view meaning, std::size_t column) {
    std::string start = "  " + term;
    if (start.size() + 2 > column) line(std::exchange(start, ""));
    start.resize(column, ' ');
    wrap(std::move(start), meaning);
  }

  const std::string& text() const { return text_; }

 private:
  void wrap(std::string row, std::string_view text) {
    const std::size_t indent = row.size();
    for (const std::string_view word : split(text, ' ')) {
      if (row.size() > indent && row.size() + word.size() + 1 >= width_) {
        line(std::exchange(row, std::string(indent, ' ')));
      }
      row += fmt::format("{}{}", row.size() > indent ? " " : "", word);
    }
    line(row);
  }

  const process::Terminal& terminal_;
  std::size_t width_;
  std::string text_;
};

std::string usage_of(const Flag& flag) {
  if (flag.is_operand()) return flag.name;
  Strings spellings = {flag.is_negatable ? "--[no-]" + flag.name.substr(2) : flag.name};
  append(spellings, flag.aliases);
  if (flag.is_switch()) return join(spellings);
  return join(spellings) + " " + flag.placeholder + (flag.takes_many ? "..." : "");
}

std::string meaning_of(const Flag& flag) {
  std::string meaning = flag.help;
  if (!flag.choices.empty()) meaning += " One of " + join(flag.choices) + ".";
  if (!flag.default_value.empty()) meaning += " [default: " + flag.default_value + "]";
  return meaning;
}

}  // namespace

std::string help_for_group(const process::Terminal& terminal, std::string_view group,
                           std::span<const Command> commands) {
  HelpPage page(terminal);
  if (group.empty())
    page.paragraph("xpk creates clusters on GKE and runs training jobs on them.\n");
  page.line(fmt::format("Usage: xpk {}{}COMMAND [FLAGS]", group, group.empty() ? "" : " "));
  page.heading("Commands");
  for (const Command& command : commands)
    page.entry(std::string(command.name), command.summary, 23);
  page.line("");
  page.paragraph("Add --help to a command to see its flags, or --dry-run to see what it would do.");
  return page.text();
}

std::string help_for_command(const process::Terminal& terminal, const Command& command,
                             const Flags& flags) {
  std::string operands;
  std::string trailing;
  Strings sections;
  for (const Flag& flag : flags.all()) {
    if (!has(sections, flag.section)) sections.push_back(flag.section);
    if (flag.is_trailing) trailing = " [-- " + flag.name + "...]";
    if (!flag.is_operand() || flag.is_trailing) continue;
    operands += std::holds_alternative<std::string*>(flag.target)
                    ? " " + flag.name
                    : fmt::format(" [{}{}]", flag.name, flag.is_list() ? "..." : "");
  }
  HelpPage page(terminal);
  page.paragraph(command.summary);
  page.line(fmt::format("\nUsage: xpk {}{} [FLAGS]{}", command.name, operands, trailing));
  page.heading("Examples");
  for (const std::string_view example : lines(command.examples)) {
    page.line(fmt::format("  {}", example));
  }
  for (const std::string& section : sections) {
    page.heading(section);
    for (const Flag& flag : flags.all()) {
      if (flag.section == section) page.entry(usage_of(flag), meaning_of(flag), 30);
    }
  }
  return page.text();
}

}  // namespace xpk::cli
