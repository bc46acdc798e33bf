// Writes the C++ source that holds data/. Usage: xpk_embed_data OUTPUT ROOT FILE...
//
// YAML is stored as JSON, which parses ten times faster. Scripts lose their comment lines, because
// they end up in users' manifests.

#include <iostream>
#include <span>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "xpk/base/files.hpp"
#include "xpk/base/text.hpp"
#include "xpk/base/yaml.hpp"

namespace {

std::string content_of(const std::filesystem::path& file) {
  std::string text = xpk::read_text_file(file);
  if (file.extension() == ".yaml") return xpk::parse_yaml(text, file.string()).dump();
  if (file.extension() != ".sh") return text;
  std::string script;
  for (const std::string_view line : xpk::lines(text)) {
    const std::string_view code = xpk::trim(line);
    if (!code.empty() && !code.starts_with('#')) script.append(line).push_back('\n');
  }
  return script;
}

std::string source_of(const std::filesystem::path& root, std::span<char*> files) {
  std::string entries;
  for (const std::filesystem::path file : files) {
    entries += fmt::format("    {{\"{}\", R\"xpk({})xpk\"}},\n",
                           file.lexically_relative(root).string(), content_of(file));
  }
  return fmt::format(R"(#include "xpk/base/data.hpp"

std::span<const xpk::data::File> xpk::data::files() {{
  static constexpr File all[] = {{
{}  }};
  return all;
}}
)",
                     entries);
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  try {
    xpk::write_file(arguments[1], source_of(arguments[2], arguments.subspan(3)));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
