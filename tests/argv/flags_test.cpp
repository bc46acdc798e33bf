#include "xpk/argv/flags.hpp"

#include "support/support.hpp"

namespace xpk::argv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Reading : testing::Test {
  bool is_dry = false;
  std::string command = "usual";
  std::string level;
  std::optional<std::string> timeout;
  Strings variables;
  Strings rest;
  Flags flags;
  Problems problems;

  Reading() {
    flags.add("--dry-run", is_dry, "").is_negatable = true;
    flags.add("--command TEXT", command, "").aliases = {"-c"};
    flags.add("--color LEVEL", level, "").choices = {"low", "high"};
    flags.add("--timeout N", timeout, "");
    flags.add("--env PAIR", variables, "");
    flags.add("WORD", rest, "").is_trailing = true;
  }

  void read(const Strings& words) { store(flags, read_arguments(flags, words, problems).value()); }
  std::string refusal(const Strings& words) {
    return test::error_of([&] { read(words); });
  }
};

TEST_F(Reading, AnEmptyValueDoesNotSwallowTheNextFlag) {
  read({"--command=", "--timeout=", "--dry-run"});
  EXPECT_EQ(command, "");
  EXPECT_EQ(timeout, "");
  EXPECT_TRUE(is_dry);
  EXPECT_THAT(refusal({"--command", "--dry-run"}), HasSubstr("--command needs a value"));
}

TEST_F(Reading, TheLastValueWinsAndAListGrows) {
  read({"--command", "a", "-cb", "--env", "A", "--env=B", "--dry-run", "--no-dry-run"});
  EXPECT_EQ(command, "b");
  EXPECT_THAT(variables, ElementsAre("A", "B"));
  EXPECT_FALSE(is_dry);
}

TEST_F(Reading, TextIsStoredAsItWasTyped) {
  for (const char* text : {"[a,b]", "{}", "%%", "010", " a b ", "'q'", "--x y", "-1", "++"}) {
    read({"--command", text, "--env", text, "--timeout", text, "--", text});
    EXPECT_EQ(command, text);
    EXPECT_EQ(timeout, text);
    EXPECT_THAT(variables, ElementsAre(text));
    EXPECT_THAT(rest, ElementsAre(text));
  }
}

TEST_F(Reading, APrefixMustBeOfOneFlag) {
  read({"--comm=x", "--col", "HIGH"});
  EXPECT_EQ(command, "x");
  EXPECT_EQ(level, "high");
  EXPECT_THAT(refusal({"--co=x"}), HasSubstr("is ambiguous"));
  EXPECT_THAT(refusal({"--time=5"}), HasSubstr("unknown flag --time"));
}

TEST_F(Reading, AWrongChoiceIsOnlyOneOfTheProblems) {
  read({"--color=mid", "--command=x"});
  EXPECT_THAT(test::texts_of(problems), ElementsAre(HasSubstr("Give one of low, high")));
  EXPECT_EQ(command, "x");
}

TEST_F(Reading, WhatFollowsTwoDashesIsAnotherProgramsOwn) {
  read({"--", "ls", "--dry-run", "--help"});
  EXPECT_THAT(rest, ElementsAre("ls", "--dry-run", "--help"));
  EXPECT_FALSE(is_dry);
}

}  // namespace
}  // namespace xpk::argv
