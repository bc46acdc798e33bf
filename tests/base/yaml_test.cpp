#include "xpk/base/yaml.hpp"

#include <random>

#include "support/support.hpp"

namespace xpk {
namespace {

using testing::HasSubstr;

/// Up to five pieces that mean something to a YAML reader.
std::string tricky_text(std::mt19937& random) {
  static const Strings pieces = {
      "a",    "on",   "No",     "null",   "~",      "007",    "1e3",    "0x1F",      "1.10",
      " ",    "\n",   "\n",     "\r",     "\t",     ": ",     " #",     "- ",        "---",
      "...",  "'",    "\"",     "\\",     "|",      ">",      "&",      "*",         "!",
      "%",    "{",    "[",      ",",      "?",      "<<",     "=",      "/",         "\x01",
      "\x1b", "\x7f", "\u0085", "\u00a0", "\u00e9", "\u2028", "\ufeff", "\U0001F600"};
  std::string text;
  for (auto count = random() % 6; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(Yaml, TrickyStringsComeBackUnchangedWhereverTheyStand) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = tricky_text(random) + (round % 3 == 0 ? "\n" : "");
    const Json value = {{"list", Json::array({text, Json::array({text})})},
                        {"map", Json::object({{text, text}})},
                        {"z", text}};
    ASSERT_EQ(parse_yaml(to_yaml(value), "test"), value) << to_yaml(value);
  }
}

TEST(Yaml, QuotesWhatAYaml11ReaderWouldRetype) {
  for (const std::string text : {"y", "N", "yes", "On", "OFF", "null", "~", "007", "1_000", "1e3",
                                 ".5", ".inf", "1:30", "2026-01-01", ""}) {
    EXPECT_EQ(to_yaml({{"k", text}}), "k: \"" + text + "\"\n");
  }
}

TEST(Yaml, IsWrittenForPeopleToRead) {
  const Json value = R"({"codes": [1, 2], "empty": {}, "flag": true, "image": "a.io/b-c",
                         "none": [], "script": "a\n  b\n", "words": ["x", "y z"]})"_json;
  EXPECT_EQ(to_yaml(value), R"(codes: [1, 2]
empty: {}
flag: true
image: a.io/b-c
none: []
script: |
  a
    b
words:
  - x
  - "y z"
)");
  EXPECT_EQ(to_yaml_stream(std::vector<Json>{{{"a", 1}}, {{"b", 2}}}), "a: 1\n---\nb: 2\n");
}

TEST(Yaml, ReadsAScalarAsANumberOnlyIfJsonWould) {
  EXPECT_EQ(parse_yaml("[7, True, 1.5, 007, 1.10, no, '7']", "test"),
            R"([7, true, 1.5, "007", "1.10", "no", "7"])"_json);
  EXPECT_TRUE(parse_yaml("# nothing\n", "test").is_null());
}

TEST(Yaml, RefusesMalformedAndOversizedFilesByLine) {
  std::string aliases = "a0: &a0 " + std::string(100'000, 'x') + "\n";
  aliases += "a1: &a1 [*a0, *a0, *a0, *a0, *a0, *a0, *a0, *a0]\n";
  aliases += "a2: &a2 [*a1, *a1, *a1, *a1, *a1, *a1, *a1, *a1]\n";
  aliases += "a3: [*a2, *a2, *a2]\n";
  const std::map<std::string, std::string> errors = {
      {"a: 1\nb: [", "my.yaml, line 2"},
      {"a: 1\na: 2", "line 2: a is given twice"},
      {"a: 1\n---\nb: 2", "a second document"},
      {", a: 1", "line 1: a value cannot start here"},
      {"[a]: 1", "a key is not text"},
      {std::string(65, '[') + std::string(65, ']'), "over 64 levels"},
      {"&a [*a]", "an alias is inside what it names"},
      {aliases, "once its aliases are expanded"},
  };
  for (const auto& entry : errors) {
    EXPECT_THAT(test::error_of([&] { parse_yaml(entry.first, "my.yaml"); }),
                HasSubstr(entry.second));
  }
}

TEST(Yaml, AMergeKeyFillsInWhatAMapLacks) {
  EXPECT_EQ(parse_yaml("a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}", "file").at("b"),
            R"({"x": 1, "y": 2})"_json);
}

}  // namespace
}  // namespace xpk
