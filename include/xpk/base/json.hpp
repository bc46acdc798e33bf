#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

namespace xpk {

using Json = nlohmann::json;

// Kubernetes and Google's APIs leave out whatever is empty, zero or false. These read a reply the
// same way: `path` is a JSON pointer, and what is missing or of another type counts as empty.

/// The value at `path`, or null. Iterating over null visits nothing.
const Json& at(const Json& root, std::string_view path);
std::string text_at(const Json& root, std::string_view path);
std::vector<std::string> texts_at(const Json& root, std::string_view path);
bool flag_at(const Json& root, std::string_view path);
/// Also reads a number written as a string, which is how Google's APIs send 64-bit ones.
std::int64_t number_at(const Json& root, std::string_view path);
/// The string under `key` in the map at `path`. Label keys hold slashes, so no pointer suits them.
std::string entry_at(const Json& root, std::string_view path, std::string_view key);

/// Parses what `program` printed. Throws Error if it is not JSON.
Json parse_reply(std::string_view text, std::string_view program);
/// Throws the Error that `program` did not answer in the `manner` expected, such as "with a list".
[[noreturn]] void refuse_reply(std::string_view text, std::string_view program,
                               std::string_view manner);

}  // namespace xpk
