#include "xpk/image/ignore.hpp"

#include <random>
#include <regex>

#include "support/support.hpp"

namespace xpk::image {
namespace {

/// Judges each folder on the way, as the packer does.
bool ignores(std::string_view text, std::string_view path) {
  Problems problems;
  const IgnoreRules rules = IgnoreRules::parse(problems, text, ".dockerignore");
  problems.raise(Fault::usage);
  IgnoreRules::Verdict verdict;
  for (std::size_t end = 1; end <= path.size(); ++end) {
    if (end == path.size() || path[end] == '/') verdict = rules.judge(path.substr(0, end), verdict);
  }
  return verdict.is_ignored;
}

TEST(IgnoreRules, AreDockers) {
  struct Case {
    const char* rules;
    Strings ignored;
    Strings kept;
  };
  for (const auto& [rules, ignored, kept] : std::vector<Case>{
           {"*.log", {"x.log", ".log", "a.log/b"}, {"sub/y.log", "x.logs"}},
           {"**/*.log", {"x.log", "a/b/y.log"}, {"a/log"}},
           {"**.log", {"x.log", "a/b/y.log"}, {"a/log"}},
           {"a/**/z", {"a/z", "a/b/c/z"}, {"az", "a/bz"}},
           {"a/**", {"a/b", "a/b/c"}, {"a", "ab"}},
           {"*/temp*", {"a/temp1", "a/temp/x"}, {"temp", "a/b/temp"}},
           {"temp?", {"temp1", "tempé"}, {"temp", "temp12", "temp/1"}},
           {"[a-cé]x\n[^a]y", {"bx", "éx", "by"}, {"dx", "ay"}},
           {"\\*\na+(b).c", {"*", "a+(b).c"}, {"a", "aa(b)xc"}},
           {"/a/\n./b\nc//d/../e", {"a", "a/x", "b", "c/e"}, {"x/a", "c/d"}},
           {"*.md\n!README*.md\nREADME-secret.md", {"a.md", "README-secret.md"}, {"README.md"}},
           {"*\n!src\nsrc/big", {"a", "src/big/x"}, {"src", "src/a"}},
           {"!a/keep\na", {"a/keep"}, {}},
           {"# a\n #b\n\n  c \t\r\n! c/d", {"#b", "c"}, {"# a", "a", "c/d"}},
           {".\n/", {}, {"a", ".git"}},
       }) {
    for (const std::string& path : ignored) EXPECT_TRUE(ignores(rules, path)) << rules << path;
    for (const std::string& path : kept) EXPECT_FALSE(ignores(rules, path)) << rules << path;
  }
}

TEST(IgnoreRules, AMalformedLineIsNamed) {
  for (const std::string line : {"[a", "[]", "[z-a]", "[a-]", "!", "a\\", "a\rb"}) {
    EXPECT_THAT(test::error_of([&] { ignores("fine\n" + line, "x"); }),
                testing::HasSubstr(".dockerignore, line 2"))
        << line;
  }
}

TEST(Glob, AgreesWithARegularExpressionAndNeverPrunesAMatch) {
  const std::vector<std::pair<std::string, std::string>> pieces = {
      {"a", "a"},    {"b", "b"},          {"/", "/"},      {"*a", "[^/]*a"},
      {"?", "[^/]"}, {"**/a", "(.*/)?a"}, {"[^a]", "[^a]"}};
  std::mt19937 random(1);  // NOLINT(*-msc51-cpp): a failure must be repeatable.
  for (int round = 0; round < 300; ++round) {
    std::string pattern;
    std::string expression;
    for (auto count = 1 + random() % 4; count > 0; --count) {
      const auto& [piece, meaning] = pieces[random() % pieces.size()];
      pattern += piece;
      expression += meaning;
    }
    const Glob glob = Glob::parse(pattern).value();
    const std::regex regex(expression);
    for (int trial = 0; trial < 40; ++trial) {
      std::string path(1 + random() % 6, ' ');
      for (char& c : path) c = "ab/"[random() % 3];
      const bool matches = std::regex_match(path, regex);
      ASSERT_EQ(glob.matches(path), matches) << pattern << " " << path;
      if (!matches || !has(path, '/')) continue;
      ASSERT_TRUE(glob.may_match_within(path.substr(0, path.rfind('/')))) << pattern << " " << path;
    }
  }
}

TEST(Glob, ManyStarsDoNotMakeItBacktrack) {
  std::string pattern;
  for (int star = 0; star < 50; ++star) pattern += "*a";
  EXPECT_FALSE(Glob::parse(pattern + "b*").value().matches(std::string(200, 'a')));
}

}  // namespace
}  // namespace xpk::image
