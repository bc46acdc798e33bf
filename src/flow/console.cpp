#include "xpk/flow/console.hpp"

#include <fmt/format.h>

namespace xpk::flow {
namespace {

std::string indented(std::string_view text) {
  std::string block;
  for (const std::string_view line : lines(text)) block += "  " + printable(line) + "\n";
  return block;
}

}  // namespace

void Console::say(std::string_view text) { terminal_.err(printable(amend(text)) + "\n"); }

void Console::note(const std::string& text) {
  if (!noted_.insert(text).second) return;
  terminal_.err(terminal_.paint(process::Colour::yellow, "note:") + " " + printable(amend(text)) +
                "\n");
}

void Console::warn(const Error& error) {
  if (noted_.insert(error.what() + error.problems().front().hint).second)
    print(error, process::Colour::yellow, "warning:");
}

void Console::report(const Error& error) { print(error, process::Colour::red, "error:"); }

void Console::print(const Error& error, process::Colour colour, std::string_view label) {
  for (const Problem& problem : error.problems()) {
    terminal_.err(fmt::format("{} {}\n{}", terminal_.paint(colour, label),
                              one_line(problem.message), indented(amend(problem.hint))));
  }
}

void Console::list(std::span<const std::string> losses) {
  terminal_.err(terminal_.paint(process::Colour::bold, "This cannot be undone:") + "\n");
  for (const std::string& loss : losses) terminal_.err(indented(loss));
}

bool Console::ask(std::span<const std::string> losses, std::string_view question) {
  list(losses);
  terminal_.err(fmt::format("{} [y/N] ", question));
  const std::optional<std::string> line = terminal_.read_line();
  if (!line || !terminal_.echoes_input()) terminal_.err("\n");
  if (!line) {
    throw Error(Fault::failure, "no answer, so nothing was changed; pass --force to agree");
  }
  const std::string answer = lower(trim(*line));
  return answer == "y" || answer == "yes";
}

}  // namespace xpk::flow
