#pragma once

#include "xpk/cli/session.hpp"

namespace xpk::cli {

/// The first argument with which the scripts of data/completion/ call xpk.
inline constexpr auto completion_request = "__complete";

/// The answer for the last of `words`, which may be empty or "--flag=START". It is the line "files"
/// or "folders", for the shell to list those. Or it is the line "words", and then a line for each
/// word or value that fits, with perhaps a tab and its meaning. It never fails.
std::string complete(Strings words, Session& session);

/// What the placeholder of `flag` says that its value can be. `typed` has the flags before it.
Strings values_for(const Flag& flag, std::string_view start, std::span<const Setting> typed,
                   Session& session);

}  // namespace xpk::cli
