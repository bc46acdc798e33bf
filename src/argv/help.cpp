#include "xpk/argv/help.hpp"

#include <fmt/format.h>

namespace xpk::argv {
namespace {

constexpr std::string_view default_mark = " [default: ";

/// The parts of `text` between those spaces at which `may_break` is true of what follows.
Strings parts_of(std::string_view text, auto may_break) {
  Strings parts;
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    if (parts.empty() || may_break(parts.back(), word)) {
      parts.emplace_back(word);
    } else {
      parts.back() += fmt::format(" {}", word);
    }
  }
  return parts;
}

class HelpPage {
 public:
  explicit HelpPage(const process::Terminal& terminal)
      : terminal_(terminal),
        width_(std::clamp(terminal.columns(process::Stream::out).value_or(100), 60, 100)) {}

  void heading(std::string_view title) {
    text_ += "\n" + terminal_.paint(process::Colour::bold, title, process::Stream::out) + "\n";
  }

  void line(std::string_view text) { text_ += fmt::format("{}\n", text); }
  void paragraph(std::string_view text) { entry("", text, 0); }

  /// A term, with its meaning from `column` on.
  void entry(const std::string& term, std::string_view meaning, std::size_t column) {
    column = std::min(column, width_ / 3);
    std::string start = term.empty() ? "" : "  " + term;
    if (!term.empty() && start.size() + 2 > column) line(std::exchange(start, ""));
    start.resize(column, ' ');
    const auto is_outside_a_default = [](const std::string& last, auto) {
      return last != trim(default_mark);
    };
    wrap(std::move(start), parts_of(meaning, is_outside_a_default), column, "");
  }

  /// A shell line, which is broken only before a flag.
  void example(std::string_view text) {
    const auto is_at_a_flag = [](const auto&, std::string_view word) {
      return word.starts_with("--");
    };
    wrap("  ", parts_of(text, is_at_a_flag), 6, " \\");
  }

  const std::string& text() const { return text_; }

 private:
  void wrap(std::string row, const Strings& parts, std::size_t indent, std::string_view ending) {
    for (const std::string& part : parts) {
      if (&part == &parts.front()) {
        row += part;
      } else if (row.size() + 1 + part.size() + ending.size() < width_) {
        row += " " + part;
      } else {
        line(fmt::format("{}{}", row, ending));
        row = std::string(indent, ' ') + part;
      }
    }
    line(row);
  }

  const process::Terminal& terminal_;
  std::size_t width_;
  std::string text_;
};

std::string usage_of(const Flag& flag) {
  if (flag.is_operand()) return flag.name;
  if (flag.items != nullptr) return flag.name.substr(2) + ":";
  Strings spellings = {flag.is_negatable ? "--[no-]" + flag.name.substr(2) : flag.name};
  append(spellings, flag.aliases);
  if (flag.is_switch()) return join(spellings);
  return join(spellings) + " " + flag.placeholder + (flag.takes_many ? "..." : "");
}

std::string meaning_of(const Flag& flag) {
  std::string meaning = flag.help;
  if (!flag.choices.empty()) meaning += " One of " + join(flag.choices) + ".";
  if (!flag.default_value.empty())
    meaning += fmt::format("{}{}]", default_mark, flag.default_value);
  return meaning;
}

/// Of a command that has the name of its group, nothing.
std::string verb_of(const Command& command, const Group& group) {
  return std::string(trim(command.name.substr(group.name.size())));
}

constexpr auto help_footer =
    "Add --help to a command to see its flags, or --dry-run to see what it would do.";

}  // namespace

std::string synopsis_of(const Command& command, const Flags& flags) {
  std::string operands;
  std::string trailing;
  for (const Flag& flag : flags.all()) {
    if (flag.is_trailing) trailing = " [-- " + flag.name + "...]";
    if (!flag.is_operand() || flag.is_trailing) continue;
    operands += flag.is_required() ? " " + flag.name
                                   : fmt::format(" [{}{}]", flag.name, flag.is_list() ? "..." : "");
  }
  return fmt::format("xpk {}{} [FLAGS]{}", command.name, operands, trailing);
}

std::string summary_of(const Command& command) {
  return std::string(command.summary) +
         (command.aliases.empty() ? "" : " Also called " + join(command.aliases) + ".");
}

std::vector<HelpSection> sections_of(const Flags& flags) {
  std::vector<HelpSection> sections;
  for (const Flag& flag : flags.all()) {
    auto section = std::ranges::find(sections, flag.section, &HelpSection::title);
    if (section == sections.end()) section = sections.insert(section, {.title = flag.section});
    section->entries.push_back({usage_of(flag), meaning_of(flag)});
  }
  return sections;
}

std::string help_for_all(const process::Terminal& terminal, std::span<const Group> groups) {
  constexpr std::size_t column = 14;
  HelpPage page(terminal);
  page.paragraph(purpose);
  page.line("\nUsage: xpk COMMAND [FLAGS]");
  for (std::string_view task; const Group& group : groups) {
    if (std::exchange(task, group.task) != group.task) page.heading(task);
    page.entry(std::string(group.name), group.summary, column);
    Strings verbs;
    for (const Command& command : group.commands) verbs.push_back(verb_of(command, group));
    std::erase(verbs, "");
    if (!verbs.empty()) page.entry("", join(verbs), column + 2);
  }
  page.line("");
  page.paragraph(help_footer);
  return page.text();
}

std::string help_for_group(const process::Terminal& terminal, const Group& group) {
  HelpPage page(terminal);
  page.paragraph(group.summary);
  page.line(fmt::format("\nUsage: xpk {} COMMAND [FLAGS]", group.name));
  page.heading("Commands");
  for (const Command& command : group.commands)
    page.entry(verb_of(command, group), summary_of(command), 19);
  page.line("");
  page.paragraph(help_footer);
  return page.text();
}

std::string help_for_command(const process::Terminal& terminal, const Command& command,
                             const Flags& flags) {
  HelpPage page(terminal);
  page.paragraph(summary_of(command));
  page.line("\nUsage: " + synopsis_of(command, flags));
  page.heading("Examples");
  for (const std::string_view example : lines(command.examples)) page.example(example);
  for (const auto& [title, entries] : sections_of(flags)) {
    page.heading(title);
    for (const auto& [usage, meaning] : entries) page.entry(usage, meaning, 30);
  }
  return page.text();
}

}  // namespace xpk::argv
