#include "xpk/base/yaml.hpp"

#include <array>
#include <cctype>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/text.hpp"

namespace xpk {
namespace {

/// Whether every YAML reader takes `text`, unquoted, as that string.
bool is_safely_plain(std::string_view text) {
  static constexpr auto keywords = std::to_array<std::string_view>(
      {"y", "n", "yes", "no", "on", "off", "true", "false", "null"});
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '/' || c == '-';
  };
  return !text.empty() &&
         (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '/') &&
         std::ranges::all_of(text, is_safe) && !has(keywords, lower(text));
}

/// Whether a literal block without indicators holds `text` exactly.
bool suits_literal_block(std::string_view text) {
  return text.ends_with('\n') && !text.ends_with("\n\n") && text[0] != ' ' && text[0] != '\n' &&
         std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
}

void emit_line(YAML::Emitter& out, const std::string& text) {
  if (!is_safely_plain(text)) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Json& value) {
  if (value.is_object()) {
    out << (value.empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& [key, item] : value.items()) {
      emit_line(out, key);
      emit(out, item);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    const bool only_numbers = std::ranges::all_of(value, &Json::is_number);
    out << (only_numbers ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Json& item : value) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    if (suits_literal_block(text)) {
      out << YAML::Literal << text.substr(0, text.size() - 1);  // The block's end is the newline.
    } else {
      emit_line(out, text);
    }
  } else if (value.is_number_integer()) {
    out << value.get<std::int64_t>();
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << value.dump();
  }
}

/// Turns YAML nodes into JSON within the limits, counting each use of an alias in full.
class Converter {
 public:
  Json convert(const YAML::Node& node, int depth) {
    if (depth > limits::file_depth) {
      throw YAML::Exception(node.Mark(), fmt::format("over {} levels deep", limits::file_depth));
    }
    constexpr std::size_t cost_of_a_node = 8;
    size_ += cost_of_a_node + (node.IsScalar() ? node.Scalar().size() : 0);
    if (size_ > limits::file_bytes) {
      throw YAML::Exception(node.Mark(), "over 16 MiB once its aliases are expanded");
    }
    if (node.IsMap()) return convert_map(node, depth);
    if (node.IsScalar()) return convert_scalar(node);
    if (!node.IsSequence()) return nullptr;
    Json list = Json::array();
    for (const YAML::Node& item : node) list.push_back(convert(item, depth + 1));
    return list;
  }

 private:
  Json convert_map(const YAML::Node& node, int depth) {
    Json map = Json::object();
    for (const auto& entry : node) {
      if (!entry.first.IsScalar()) throw YAML::Exception(entry.first.Mark(), "a key is not text");
      const std::string& key = entry.first.Scalar();
      if (map.contains(key)) throw YAML::Exception(entry.first.Mark(), key + " is given twice");
      size_ += key.size();
      map[key] = convert(entry.second, depth + 1);
    }
    return map;
  }

  static Json convert_scalar(const YAML::Node& node) {
    const std::string& text = node.Scalar();
    if (node.Tag() == "?") {  // Not quoted.
      if (const std::string word = lower(text); word == "true" || word == "false")
        return word == "true";
      Json number = Json::parse(text, nullptr, /*allow_exceptions=*/false);
      if (number.is_number() && number.dump() == text) return number;
    }
    return text;
  }

  std::size_t size_ = 0;
};

std::vector<Json> parse_documents(const std::string& text, std::string_view source, bool is_one) {
  try {
    Converter converter;
    std::vector<Json> documents;
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (document.IsNull()) continue;
      if (is_one && !documents.empty()) throw YAML::Exception(document.Mark(), "a second document");
      documents.push_back(converter.convert(document, 1));
    }
    return documents;
  } catch (const YAML::Exception& error) {
    throw Error(Fault::failure,
                fmt::format("{}, line {}: {}", source, error.mark.line + 1, error.msg),
                fmt::format("The file must hold {}, with plain spaces (no tabs or no-break "
                            "spaces), LF or CRLF line ends, and no ``` around it.",
                            is_one ? "one YAML document" : "YAML"));
  }
}

}  // namespace

std::string to_yaml(const Json& value) {
  YAML::Emitter out;
  out.SetOutputCharset(YAML::EscapeNonAscii);
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

std::string to_yaml_stream(std::span<const Json> documents) {
  Strings texts;
  std::ranges::transform(documents, std::back_inserter(texts), to_yaml);
  return join(texts, "---\n");
}

Json parse_yaml(const std::string& text, std::string_view source) {
  std::vector<Json> documents = parse_documents(text, source, /*is_one=*/true);
  return documents.empty() ? Json() : std::move(documents.front());
}

std::vector<Json> parse_yaml_stream(const std::string& text, std::string_view source) {
  return parse_documents(text, source, /*is_one=*/false);
}

}  // namespace xpk
