#pragma once

#include "xpk/batch/options.hpp"

namespace xpk::batch {

/// A ConfigMap holds 1 MiB, and the script shares it with the entry point and its variables.
inline constexpr std::size_t most_script_bytes = std::size_t{768} * 1024;

struct Script {
  std::string path;
  std::string text;     ///< As the user wrote it, with LF for CRLF.
  Strings interpreter;  ///< What its #! line names, else bash.
  std::vector<Choice> directives{};

  /// With `is_lenient`, what xpk does not support gets a note in place of a problem.
  static Script parse(Problems& problems, std::string path, std::string_view text, bool is_lenient);
  bool is_for_a_shell() const;
};

/// A place where a shell script starts a program.
struct Call {
  std::size_t line;
  std::string_view program;
  std::string_view rest;  ///< Of its line, and of those that a backslash joins to it.
};

/// Passes over comments, strings and here-documents. It may miss a call in unusual syntax.
std::vector<Call> calls_in(std::string_view script);

}  // namespace xpk::batch
