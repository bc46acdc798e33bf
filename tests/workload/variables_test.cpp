#include <random>

#include "examples.hpp"

namespace xpk::workload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Kubernetes' expansion of a command or a value, in a container that defines only A.
std::string expanded(std::string_view text, bool keep_doubled_dollars = false) {
  std::string result;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("$$")) length = 2;
    if (text.starts_with("$(") && has(text, ')')) length = text.find(')') + 1;
    const std::string_view token = text.substr(0, length);
    if (token == "$(A)") {
      result += "value";
    } else {
      result += token == "$$" && !keep_doubled_dollars ? "$" : token;
    }
    text.remove_prefix(length);
  }
  return result;
}

TEST(EnvFlags, SplitAtTheFirstEqualsAndTheLastValueWins) {
  Problems problems;
  EXPECT_EQ(parse_env_flags(problems, {"B=old", "A=x=y", "EMPTY=", R"(B= say "hi" # C:\temp)"}),
            (Variables{{"B", R"( say "hi" # C:\temp)"}, {"A", "x=y"}, {"EMPTY", ""}}));
  EXPECT_TRUE(problems.all().empty());
}

TEST(EnvFlags, EachBadOneIsAProblem) {
  Problems problems;
  parse_env_flags(problems, {"FOO", "1A=x", "=x", "A=\xff", "B=" + std::string(131'072, 'x')});
  EXPECT_THAT(test::texts_of(problems),
              ElementsAre(HasSubstr("Give NAME=VALUE"), HasSubstr("'1A' is not"),
                          HasSubstr("'' is not"), HasSubstr("not UTF-8"), HasSubstr("128 KiB")));
}

TEST(EnvFile, TakesTheUsualWaysToWriteALine) {
  const std::map<std::string, std::string> values = {
      {"A=1", "1"},
      {"export A=1", "1"},
      {"\t A = 1 ", "1"},
      {"A=", ""},
      {"A=x=y", "x=y"},
      {R"(A="x y")", "x y"},
      {"A=' q '", " q "},
      {R"(A='"both"')", R"("both")"},
      {R"(A="a # b" # comment)", "a # b"},
      {"A=a#b", "a#b"},
      {"A=1 # comment", "1"},
      {R"(A=C:\temp\n)", R"(C:\temp\n)"},
      {R"(A={"k": "v"})", R"({"k": "v"})"},
      {R"(A="a" b)", R"("a" b)"},
      {"A", "local"},
      {"export A # a=b", "local"},
      {"A=old\nA=new", "new"},
  };
  for (const auto& [line, value] : values) {
    for (const char* ending : {"", "\n", "\r\n"}) {
      Problems problems;
      EXPECT_EQ(parse_env_file(problems, "# B=2\n\n" + line + ending, "f", {{{"A", "local"}}}),
                (Variables{{"A", value}}))
          << line;
      EXPECT_TRUE(problems.all().empty()) << line;
    }
  }
}

TEST(EnvFile, OneSavedOnWindowsLosesNoLine) {
  const TemporaryFolder folder;
  Options options = options_for("v5p-8");
  options.env_file = folder.path() / "env";
  write_file(options.env_file, "\ufeffA=1\r\nB=\"2\"\r\n");
  EXPECT_EQ(spec_of(options).variables, (Variables{{"A", "1"}, {"B", "2"}}));
}

TEST(EnvFile, NamesEveryBadLineAndShowsNoValue) {
  Problems problems;
  parse_env_file(problems, "UNSET\nA=\"hunter2\nmy-name=hunter2\nB=hunter2\rC=2\nD: hunter2\n", "f",
                 {});
  EXPECT_THAT(test::texts_of(problems),
              ElementsAre(HasSubstr("f, line 1: UNSET has no value"),
                          HasSubstr("f, line 2: the quote of A"), HasSubstr("f, line 3: 'my-name'"),
                          HasSubstr("f, line 4 holds a carriage return"), HasSubstr("f, line 5")));
  EXPECT_THAT(test::texts_of(problems), testing::Each(testing::Not(HasSubstr("hunter2"))));
}

TEST(EnvFile, SaysSoWhenItTakesPartOfAValueForAComment) {
  Problems problems;
  parse_env_file(problems, "A=1\nCOLOUR= #fff\n", "f", {});
  EXPECT_THAT(problems.notes(), ElementsAre(HasSubstr("f, line 2")));
}

TEST(Escaping, KubernetesChangesNothingButReferencesToVariables) {
  EXPECT_EQ(expanded(escape_for_kubernetes("$$ $(A) $(date $$) $$(A) $((1))")),
            "$$ value $(date $$) $$(A) $((1))");
  const Strings pieces = {"$", "$", "(", ")", "A", "$(A)", " "};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (auto count = random() % 10; count > 0; --count) text += pieces[random() % pieces.size()];
    ASSERT_EQ(expanded(escape_for_kubernetes(text)), expanded(text, true)) << text;
  }
}

}  // namespace
}  // namespace xpk::workload
