#pragma once

#include "xpk/argv/flags.hpp"
#include "xpk/base/files.hpp"
#include "xpk/base/json.hpp"

/// A command's options as a YAML file. docs/spec-files.md has the format.
namespace xpk::argv {

/// The key that names the command.
inline constexpr auto command_key = "xpk";

/// The flag's key: "num-slices", or "name" for the operand NAME.
std::string spec_key(const Flag& flag);
/// Whether a spec may also give the flag a map, whose entries are NAME=VALUE.
bool takes_a_map(const Flag& flag);

/// Whether the values of that map may be lists, which stand for NAME=A,B.
bool takes_lists(const Flag& flag);

/// The settings in `text`, which `file` holds. Throws Error with all that is wrong in it.
std::vector<Setting> parse_spec(const std::string& text, const Path& file, std::string_view command,
                                const Flags& flags);

/// Stores one item of a key such as `pools` in the targets of `flags`.
void store_item(const Flags& flags, const Json& item);

/// Those of the spec that the command line leaves standing, and then its own.
std::vector<Setting> override_spec(std::vector<Setting> spec, std::vector<Setting> typed);

using SpecEntries = std::vector<std::pair<std::string, Json>>;

/// The keys and values of a spec that gives these settings, in the order of the help. Lists that
/// are neighbours there keep the order in which they were given, since the later can override the
/// earlier.
SpecEntries spec_entries(std::string_view command, const Flags& flags,
                         std::span<const Setting> settings);

std::string spec_text(const SpecEntries& entries);

}  // namespace xpk::argv
