#pragma once

#include "xpk/argv/command.hpp"

namespace xpk::argv {

/// What a flag's value can be, given its start and the flags before it.
using ValuesFor = std::function<Strings(const Flag&, std::string_view, std::span<const Setting>)>;

/// The answer for the last of `words`, which may be empty or "--flag=START". It is the line "files"
/// or "folders", for the shell to list those. Or it is the line "words", and then a line for each
/// word or value that fits, with perhaps a tab and its meaning. It never fails.
std::string complete(Strings words, const Menu& menu, const ValuesFor& values_for);

}  // namespace xpk::argv
