#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xpk/base/json.hpp"

namespace xpk {

/// One document, ending in a newline. Readers of YAML 1.1, such as kubectl, get `value` back, if
/// `is_text` holds for its strings.
std::string to_yaml(const Json& value);
/// Documents separated by "---".
std::string to_yaml_stream(std::span<const Json> documents);

/// What a file is for. Some scalars would mean other things to kubectl, or to the writer.
enum class YamlUse : std::uint8_t {
  data,
  manifest,  ///< Refuses a plain scalar that YAML 1.1 reads in another way, such as no and 0400.
  patch,     ///< Also refuses a key with nothing after it, which would remove what it names.
};

/// Reads one document, or null from an empty file. A plain scalar is a boolean only if it is true
/// or false, in any letter case, and a number only if JSON spells it the same way, so "no" and
/// "007" stay text. Throws Error, naming `source`, if the text is malformed or past the limits on
/// size and depth.
Json parse_yaml(const std::string& text, std::string_view source, YamlUse use = YamlUse::data);
/// The same for any number of documents.
std::vector<Json> parse_yaml_stream(const std::string& text, std::string_view source,
                                    YamlUse use = YamlUse::data);

/// A key of a flat file, with its text as it was written.
struct YamlEntry {
  enum class Shape : std::uint8_t { scalar, list, map, map_of_lists, items };

  std::string key;
  int line = 0;
  Shape shape = Shape::scalar;
  /// Those of a map are "KEY=VALUE". A list in a map is joined by commas, and its own are "\,".
  std::vector<std::string> values{};
  /// Of a list of maps. In a map of maps, each key counts as the `name` of its item.
  std::vector<std::vector<YamlEntry>> items{};
};

/// Reads a map of scalars, of lists and maps of scalars, and of items that are such maps in turn,
/// all in the order of the file.
std::vector<YamlEntry> parse_yaml_entries(const std::string& text, std::string_view source);

}  // namespace xpk
