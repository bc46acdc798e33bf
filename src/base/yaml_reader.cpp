#include <map>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/text.hpp"
#include "xpk/base/yaml.hpp"

namespace xpk {
namespace {

using YAML::anchor_t;
using YAML::Mark;

[[noreturn]] void refuse_depth(const Mark& mark) {
  throw YAML::Exception(mark, fmt::format("over {} levels deep", limits::file_depth));
}

Json plain_scalar(const std::string& text) {
  if (const std::string word = lower(text); word == "true" || word == "false")
    return word == "true";
  if (text.find_first_not_of("0123456789+-.e") != std::string::npos) return text;
  Json number = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return number.is_number() && number.dump() == text ? number : Json(text);
}

/// Valid YAML that is most likely not what its writer meant.
struct Misreading : YAML::Exception {
  Misreading(const Mark& place, const std::string& what, const char* remedy)
      : YAML::Exception(place, what), hint(remedy) {}

  const char* hint;
};

void refuse_two_meanings(const Mark& mark, const std::string& text) {
  if (has(std::array{"yes", "no", "on", "off"}, lower(text))) {
    throw Misreading(mark, text + " could be a boolean or text",
                     "Write true or false, or put it in quotes.");
  }
  if (text.size() > 1 && text[0] == '0' && has(std::string_view("0123456789xo"), text[1]) &&
      text.find_first_not_of(text[1] == 'x' ? "0123456789abcdefABCDEF" : "0123456789", 2) ==
          std::string::npos) {
    throw Misreading(mark, text + " could be a number or text",
                     "Write a number in decimal (the mode 0400 is 256), or put text in quotes.");
  }
}

/// Builds JSON from the parser's events, and so can stop at a limit before the file is in memory.
/// Each use of an alias counts in full.
class JsonBuilder final : public YAML::EventHandler {
 public:
  std::vector<Json> documents;

  JsonBuilder(std::string_view text, YamlUse use, bool takes_one)
      : text_(text), use_(use), takes_one_(takes_one) {}

  void OnDocumentStart(const Mark& mark) override {
    // At a stray comma, yaml-cpp reports empty documents for ever.
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::Exception(mark, "a value cannot start here");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const Mark& mark, anchor_t anchor) override {
    const std::string_view word = word_at(mark);
    if (use_ == YamlUse::patch && !open_.empty() && open_.back().key && word != "~" &&
        lower(word) != "null") {
      throw Misreading(last_key_, *open_.back().key + " has nothing after it",
                       "Take the key out. To remove what it names, write null.");
    }
    open(mark, anchor, nullptr);
    close();
  }
  void OnScalar(const Mark& mark, const std::string& tag, anchor_t anchor,
                const std::string& text) override {
    if (!is_text(text))
      throw YAML::Exception(mark, "an escape gives a character that xpk cannot pass on");
    const bool is_plain = tag == "?" && !awaits_key();
    if (word_at(mark).starts_with('!') && !tag.starts_with("tag:yaml.org,")) {
      throw Misreading(mark, "YAML would drop the first word, which starts with !",
                       "Put the whole value in quotes.");
    }
    if (is_plain && use_ != YamlUse::data) refuse_two_meanings(mark, text);
    open(mark, anchor, is_plain ? plain_scalar(text) : Json(text));
    charge(mark, text.size());
    close();
  }
  void OnAlias(const Mark& mark, anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::Exception(mark, "an alias is inside what it names");
    const Node& named = found->second;
    charge(mark, named.size - node_size);
    open(mark, YAML::NullAnchor, named.value, named.height);
    open_.back().size -= named.size - node_size;
    close();
  }
  void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::array());
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::object());
  }
  void OnMapEnd() override { close(); }

 private:
  static constexpr std::size_t node_size = 16;

  struct Node {
    Json value;
    Mark mark;
    anchor_t anchor;
    std::size_t size;  ///< While it is open, that of all before it. Then its own.
    std::size_t height;
    std::optional<std::string> key{};  ///< Of a map, the one whose value comes next.
  };

  /// As it is written. Of a value that is left out, the mark is that of what follows.
  std::string_view word_at(const Mark& mark) const {
    const std::string_view rest = text_.substr(std::min<std::size_t>(mark.pos, text_.size()));
    return rest.substr(0, rest.substr(0, sizeof("null")).find_first_of(" \t\r\n,]}"));
  }

  bool awaits_key() const {
    return !open_.empty() && open_.back().value.is_object() && !open_.back().key;
  }

  void charge(const Mark& mark, std::size_t size) {
    size_ += size;
    if (size_ > limits::file_bytes)
      throw YAML::Exception(mark, "over 16 MiB once its aliases are expanded");
  }

  void open(const Mark& mark, anchor_t anchor, Json value, std::size_t height = 1) {
    if (open_.size() + height > limits::file_depth) refuse_depth(mark);
    if (open_.empty() && takes_one_ && !documents.empty() && !value.is_null())
      throw YAML::Exception(mark, "a second document");
    open_.push_back({std::move(value), mark, anchor, size_, height});
    charge(mark, node_size);
  }

  void close() {
    Node node = std::move(open_.back());
    open_.pop_back();
    node.size = size_ - node.size;
    if (node.value.is_object()) merge_in(node.value);
    if (node.anchor != YAML::NullAnchor) {
      charge(node.mark, node.size);  // It is kept twice.
      anchors_.insert_or_assign(node.anchor, node);
    }
    if (open_.empty()) {
      if (!node.value.is_null()) documents.push_back(std::move(node.value));
      return;
    }
    Node& parent = open_.back();
    parent.height = std::max(parent.height, node.height + 1);
    if (parent.value.is_array()) {
      parent.value.push_back(std::move(node.value));
    } else if (parent.key) {
      parent.value[*std::exchange(parent.key, std::nullopt)] = std::move(node.value);
    } else {
      if (!node.value.is_string()) throw YAML::Exception(node.mark, "a key is not text");
      parent.key = node.value.get<std::string>();
      last_key_ = node.mark;
      if (parent.value.contains(*parent.key))
        throw YAML::Exception(node.mark, *parent.key + " is given twice");
    }
  }

  /// The key "<<" names maps whose entries the map takes where it has none of its own.
  static void merge_in(Json& map) {
    const auto found = map.find("<<");
    if (found == map.end()) return;
    const Json sources = found->is_array() ? *found : Json::array({*found});
    if (!std::ranges::all_of(sources, &Json::is_object)) return;
    map.erase(found);
    for (const Json& source : sources) map.insert(source.begin(), source.end());
  }

  std::string_view text_;
  YamlUse use_;
  bool takes_one_;
  Mark last_key_;
  int last_start_ = -1;
  std::vector<Node> open_;
  std::map<anchor_t, Node> anchors_;
  std::size_t size_ = 0;
};

Error error_at(std::string_view source, const Mark& mark, std::string_view what, std::string hint) {
  return {Fault::failure, fmt::format("{}, line {}: {}", source, mark.line + 1, what),
          std::move(hint)};
}

/// yaml-cpp holds every token of an open bracket before it reports the first. Strings and comments
/// may have stray brackets too, so this stops only what is far past the limit.
void refuse_endless_brackets(std::string_view text) {
  constexpr int far_too_deep = 10'000;
  Mark mark;
  int depth = 0;
  for (const char c : text) {
    if (c == '\n') ++mark.line;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if ((c == '[' || c == '{') && ++depth > far_too_deep) refuse_depth(mark);
  }
}

std::vector<Json> parse_documents(const std::string& text, std::string_view source, YamlUse use,
                                  bool is_one) {
  try {
    refuse_endless_brackets(text);
    std::istringstream input(text);
    YAML::Parser parser(input);
    JsonBuilder builder(text, use, is_one);
    while (parser.HandleNextDocument(builder)) {
    }
    return std::move(builder.documents);
  } catch (const Misreading& error) {
    throw error_at(source, error.mark, error.msg, error.hint);
  } catch (const YAML::Exception& error) {
    throw error_at(source, error.mark, error.msg,
                   fmt::format("The file must hold {}, with plain spaces (no tabs or no-break "
                               "spaces), LF or CRLF line ends, and no ``` around it.",
                               is_one ? "one YAML document" : "YAML"));
  }
}

// Whether it is a list or a map whose values are all maps.
bool holds_items(const YAML::Node& node) {
  for (const auto& item : node) {
    if (node.IsMap() ? !item.second.IsMap() : !item.IsMap()) return false;
  }
  return node.size() > 0;
}

std::string text_of(const YAML::Node& node, const YAML::Node& key, std::string_view source) {
  if (node.IsScalar()) return node.Scalar();
  throw error_at(source, key.Mark(),
                 key.Scalar() + (node.IsNull() ? " lacks a value" : " is nested too deeply"),
                 "Put text in quotes if it is empty, is null or ~, or has ': ' in it.");
}

// A list becomes its items with commas between them, as a flag takes them.
std::string value_in_map(const YAML::Node& node, const YAML::Node& key, std::string_view source) {
  if (!node.IsSequence()) return text_of(node, key, source);
  Strings parts;
  for (const YAML::Node& part : node)
    parts.push_back(replace_all(text_of(part, key, source), ",", "\\,"));
  return join(parts, ",");
}

YamlEntry entry_of(const YAML::Node& key, const YAML::Node& value, std::string_view source) {
  YamlEntry entry{.key = key.Scalar(), .line = key.Mark().line + 1};
  if (holds_items(value)) {
    entry.shape = YamlEntry::Shape::items;
    for (const auto& item : value) {
      std::vector<YamlEntry>& fields = entry.items.emplace_back();
      if (value.IsMap())
        fields.push_back(
            {.key = "name", .line = item.first.Mark().line + 1, .values = {item.first.Scalar()}});
      for (const auto& field : value.IsMap() ? item.second : YAML::Node(item))
        fields.push_back(entry_of(field.first, field.second, source));
    }
  } else if (value.IsMap()) {
    entry.shape = YamlEntry::Shape::map;
    for (const auto& item : value) {
      if (item.second.IsSequence()) entry.shape = YamlEntry::Shape::map_of_lists;
      entry.values.push_back(item.first.Scalar() + "=" + value_in_map(item.second, key, source));
    }
  } else if (value.IsSequence()) {
    entry.shape = YamlEntry::Shape::list;
    for (const YAML::Node& item : value) entry.values.push_back(text_of(item, key, source));
  } else {
    entry.values = {text_of(value, key, source)};
  }
  return entry;
}

}  // namespace

Json parse_yaml(const std::string& text, std::string_view source, YamlUse use) {
  std::vector<Json> documents = parse_documents(text, source, use, /*is_one=*/true);
  return documents.empty() ? Json() : std::move(documents.front());
}

std::vector<Json> parse_yaml_stream(const std::string& text, std::string_view source, YamlUse use) {
  return parse_documents(text, source, use, /*is_one=*/false);
}

std::vector<YamlEntry> parse_yaml_entries(const std::string& text, std::string_view source) {
  // This also holds the text against the limits, which yaml-cpp's own nodes do not have.
  if (!parse_yaml(text, source).is_object()) {
    throw Error(Fault::failure, fmt::format("{} has no keys", source),
                "Write each on a line, as KEY: VALUE. End the lines with LF or CRLF.");
  }
  std::vector<YamlEntry> entries;
  for (const YAML::Node& document : YAML::LoadAll(text)) {
    for (const auto& item : document) entries.push_back(entry_of(item.first, item.second, source));
  }
  return entries;
}

}  // namespace xpk
