#include "xpk/commands/settings.hpp"

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"
#include "xpk/base/yaml.hpp"

namespace xpk::commands {
namespace {

[[noreturn]] void refuse_config(std::string_view file_name, std::string_view cause) {
  throw Error(Fault::failure, fmt::format("cannot use {}: {}", file_name, cause),
              "It should hold `version: v1`, then `configs:` with one indented `key: value` a "
              "line. Mend it, or remove it.");
}

/// The map with its keys in lower case.
Json with_plain_keys(const Json& map, std::string_view what, std::string_view file_name) {
  if (!map.is_null() && !map.is_object())
    refuse_config(file_name, fmt::format("{} is not a map", what));
  Json plain = Json::object();
  for (const auto& [typed, value] : map.items()) {
    const std::string key = lower(trim(typed));
    if (!plain.emplace(key, value).second) refuse_config(file_name, key + " is there twice");
  }
  return plain;
}

}  // namespace

Path Config::path(const Environment& environment) {
  return environment.home() / ".config/xpk/config.yaml";
}

Config Config::read(const Path& file) {
  return std::filesystem::exists(file) ? parse(read_text_file(file), file.string()) : Config();
}

Config Config::parse(const std::string& text, std::string_view file_name) {
  Config config;
  Json& document = config.document_;
  document.update(with_plain_keys(parse_yaml(text, file_name), "its content", file_name));
  document["configs"] = with_plain_keys(document["configs"], "`configs`", file_name);
  if (lower(text_at(document, "/version")) != "v1") {
    refuse_config(file_name, "its version is " + document["version"].dump());
  }
  for (const auto& [key, value] : document.items()) {
    // Most likely a setting that lost its indent. Passing over it could aim at another project.
    if (key != "version" && key != "configs")
      refuse_config(file_name, key + " is outside `configs`");
  }
  return config;
}

std::optional<std::string> Config::find(const std::string& key) const {
  const Values all = values();
  const auto found = all.find(key);
  return found == all.end() ? std::nullopt : std::optional(found->second);
}

Config::Values Config::values() const {
  Values all;
  for (const auto& [key, value] : at(document_, "/configs").items()) {
    if (!value.is_null()) all[key] = value.is_string() ? text_at(value, "") : value.dump();
  }
  return all;
}

void Config::set(const std::string& key, const std::string& value) {
  document_["configs"][key] = value;
}

void Config::unset(const std::string& key) { document_["configs"].erase(key); }

std::string Config::text() const { return to_yaml(document_); }

}  // namespace xpk::commands
