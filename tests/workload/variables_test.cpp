#include <random>

#include "examples.hpp"

namespace xpk::workload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Variables parse_env_flags(Problems& problems, const Strings& assignments) {
  VariableCollector collector(problems);
  for (const std::string& assignment : assignments) collector.add_flag(assignment);
  return std::move(collector).take();
}

Variables parse_env_file(Problems& problems, std::string_view text, std::string_view name,
                         const Environment& local) {
  VariableCollector collector(problems);
  collector.add_file(text, name, local);
  return std::move(collector).take();
}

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
              ElementsAre(HasSubstr("Give NAME=VALUE"), HasSubstr("not a variable's name"),
                          HasSubstr("not a variable's name"), HasSubstr("not UTF-8"),
                          HasSubstr("128 KiB")));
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
                (Variables{{"A", value, value == "local"}}))
          << line;
      EXPECT_TRUE(problems.all().empty()) << line;
    }
  }
}

TEST(EnvFile, OneSavedOnWindowsLosesNoLine) {
  const TemporaryFolder folder;
  Options options = options_for("v5p-8");
  options.env_files = {folder.path() / "env"};
  write_file(options.env_files[0], "\ufeffA=1\r\nB=\"2\"\r\n");
  EXPECT_EQ(spec_of(options).variables, (Variables{{"A", "1"}, {"B", "2"}}));
}

TEST(EnvFile, NamesEveryBadLineAndShowsNoValue) {
  Problems problems;
  parse_env_file(problems,
                 "UNSET\nhunter2\nhunter2/x==\nB=hunter2\rC=2\nD: hunter2\nA=\"hunter2\nhunter2\n",
                 "f", {});
  EXPECT_THAT(test::texts_of(problems),
              ElementsAre(HasSubstr("f, line 1: UNSET has no value"),
                          HasSubstr("f, line 2: the variable has no value"), HasSubstr("f, line 3"),
                          HasSubstr("f, line 4 holds a carriage return"), HasSubstr("f, line 5"),
                          HasSubstr("f, line 6: the quote of A")));
  EXPECT_THAT(test::texts_of(problems), testing::Each(testing::Not(HasSubstr("hunter2"))));
}

TEST(EnvFile, SaysSoWhenItTakesPartOfAValueForAComment) {
  Problems problems;
  parse_env_file(problems, "A=1\nCOLOUR= #fff\n", "f", {});
  EXPECT_THAT(problems.notes(), ElementsAre(HasSubstr("f, line 2")));
}

TEST(EnvFile, PutsInTheValuesOfItsOwnVariablesAndOfNoOthers) {
  const std::map<std::string, std::string> values = {
      {"${A}/run", "x/run"},      {"\"$A:$A\"", "x:x"}, {"'$A'", "$A"},
      {"$AB $HOME", "$AB $HOME"}, {"$(A)", "$(A)"},     {"pa$$A$", "pa$$A$"},
      {"${B:-1}", "${B:-1}"}};
  for (const auto& [text, value] : values) {
    Problems problems;
    EXPECT_EQ(parse_env_file(problems, "A=x\nOUT=" + text, "f", {{{"HOME", "/"}}}).back().value,
              value);
    EXPECT_TRUE(problems.all().empty()) << text;
  }
  Problems problems;
  EXPECT_TRUE(parse_env_file(problems, "T\nURL=a/$T", "f", {{{"T", "t"}}}).back().is_private);
  parse_env_file(problems, "PATH=$PATH:/opt\nA=$B\nB=1\nC=${B:-2}", "f", {});
  EXPECT_THAT(test::texts_of(problems),
              ElementsAre(HasSubstr("line 1: PATH is used before"),
                          HasSubstr("line 2: B is used before"), HasSubstr("line 4: only a }")));
}

TEST(EnvFile, StopsAtTheLimits) {
  std::string many;
  std::string doubling = "A=x\n";
  for (int line = 0; line < 20'000; ++line) many += "V" + std::to_string(line) + "=1\n";
  for (int line = 0; line < 60; ++line) doubling += "A=$A$A\n";
  for (const std::string& text : {many, doubling}) {
    Problems problems;
    parse_env_file(problems, text, "f", {});
    EXPECT_THAT(test::texts_of(problems), testing::Contains(HasSubstr("over the limit")));
  }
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
