#include <fmt/format.h>

#include "xpk/argv/spec_file.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/manual/manual.hpp"

namespace xpk::manual {
namespace {

Json schema_of(const argv::Flag& flag) {
  // xpk reads any scalar as the text that it is written with.
  const Json scalar = {{"type", Json::array({"string", "number", "boolean"})}};
  Json schema = scalar;
  if (flag.items != nullptr) {
    Json item = {{"type", "object"}, {"additionalProperties", false}};
    for (const argv::Flag& key : flag.items->all()) {
      item["properties"][argv::spec_key(key)] = schema_of(key);
      for (const std::string& alias : key.aliases)
        item["properties"][alias.substr(2)] = schema_of(key);
    }
    schema = {{"type", Json::array({"array", "object"})},
              {"items", item},
              {"additionalProperties", item}};
  }
  if (flag.is_switch() || flag.placeholder == "true|false") {
    schema["type"] = "boolean";
  } else if (!flag.choices.empty()) {
    schema = {{"enum", flag.choices}};
  } else if (flag.is_list()) {
    schema = {{"type", Json::array({"array", "string"})}, {"items", scalar}};
  }
  if (argv::takes_a_map(flag)) {
    schema["type"].push_back("object");
    schema["additionalProperties"] = scalar;
    if (argv::takes_lists(flag)) schema["additionalProperties"]["type"].push_back("array");
  }
  if (!flag.suggestions.empty()) schema["examples"] = flag.suggestions;
  if (!flag.default_value.empty()) schema["default"] = flag.default_value;
  schema["description"] = flag.help;
  return schema;
}

/// With a line for each key, which keeps the file short and its changes legible.
std::string schema_of(const argv::Command& command) {
  commands::CommonOptions unused;
  const argv::Declaration declared = commands::declare_flags(command, unused);
  Strings keys = {fmt::format(R"("{}": {{"const": "{}"}})", argv::command_key, command.name)};
  for (const argv::Flag& flag : declared.flags.all()) {
    if (!flag.is_per_run)
      keys.push_back(fmt::format(R"("{}": {})", argv::spec_key(flag), schema_of(flag).dump()));
  }
  return fmt::format(R"(  {{"title": "xpk {}", "additionalProperties": false, "properties": {{
    {}
  }}}})",
                     command.name, join(keys, ",\n    "));
}

}  // namespace

std::string spec_schema() {
  Strings commands;
  for (const argv::Command& command : commands::all_commands()) {
    if (command.handler.kind == argv::Handler::Kind::creates && command.takes_specs_of.empty())
      commands.push_back(schema_of(command));
  }
  return fmt::format(
      R"({{"$schema": "http://json-schema.org/draft-07/schema#", "title": "A spec file of xpk", "type": "object", "anyOf": [
{}
]}}
)",
      join(commands, ",\n"));
}

}  // namespace xpk::manual
