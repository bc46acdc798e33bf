#include "xpk/workload/requirements.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/text.hpp"

namespace xpk::workload {
namespace {

/// The file that a line gives to an option such as -r or --requirement. Empty for any other line.
std::string_view file_named(std::string_view line, std::string_view letter, std::string_view word) {
  line = trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
  if (!line.starts_with(word) && !line.starts_with(letter)) return "";
  line.remove_prefix(line.starts_with(word) ? word.size() : letter.size());
  line = trim(line.substr(line.starts_with('=') ? 1 : 0));
  if (line.size() > 2 && has(std::string_view("\"'"), line.front()))
    line = line.substr(1, line.size() - 2);
  return contains(line, "://") ? "" : line;
}

/// `read` has the files so far. Each counts once, so that two may name each other.
void add_requirements(std::string& text, const Path& file, std::vector<Path>& read) {
  const std::string content = read_text_file(file);
  const Path identity = std::filesystem::weakly_canonical(file);
  if (has(read, identity)) return;
  read.push_back(identity);
  for (int number = 1; const std::string_view line : lines(content)) {
    const std::string place = fmt::format("{}, line {}", file.string(), number++);
    if (has(trim(line), '\r'))
      throw Error(Fault::usage, place + " holds a carriage return",
                  "End the lines with LF or CRLF.");
    if (!file_named(line, "-c", "--constraint").empty()) {
      throw Error(Fault::usage, place + " names a file of constraints, which xpk does not send",
                  "Put that in the script directory, and pass --env PIP_CONSTRAINT=FILE.");
    }
    if (const std::string_view other = file_named(line, "-r", "--requirement"); !other.empty()) {
      add_requirements(text, file.parent_path() / other, read);
    } else if (!trim(line).empty() && !trim(line).starts_with('#')) {
      text += fmt::format("{}\n", trim(line));
    }
    if (text.size() >= limits::argument_bytes)
      throw Error(Fault::usage, file.string() + " is over the limit of 128 KiB",
                  "Install them in an image.");
  }
}

}  // namespace

std::string read_requirements(Problems& problems, const Path& file) {
  std::string text;
  std::vector<Path> read;
  try {
    add_requirements(text, file, read);
    if (text.empty()) problems.note(file.string() + " names no package.");
  } catch (const Error& error) {
    problems.add(error);
  }
  return text;
}

}  // namespace xpk::workload
