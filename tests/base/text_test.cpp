#include "xpk/base/text.hpp"

#include "support/support.hpp"
#include "xpk/base/suggestions.hpp"
#include "xpk/base/table.hpp"

namespace xpk {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Text, SplitKeepsEmptyParts) {
  EXPECT_THAT(split("a,,b,", ','), ElementsAre("a", "", "b", ""));
  EXPECT_THAT(split("", ','), ElementsAre(""));
}

TEST(Text, LinesEndInLfOrCrlfOrNothing) {
  EXPECT_THAT(lines("a\r\n\nb\nc"), ElementsAre("a", "", "b", "c"));
  EXPECT_THAT(lines("a\n"), ElementsAre("a"));
  EXPECT_THAT(lines(""), IsEmpty());
}

TEST(Text, TrimRemovesOnlyOuterBlanks) {
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
}

TEST(Text, ReplaceAllDoesNotRescanWhatItInserts) {
  EXPECT_EQ(replace_all("aba", "a", "aa"), "aabaa");
}

TEST(Text, AnIntegerIsDecimalAndWhole) {
  EXPECT_EQ(parse_integer("010"), 10);
  EXPECT_EQ(parse_integer("-3"), -3);
  for (const char* text : {"", " 1", "1 ", "1.0", "0x10", "1e3", "9223372036854775808"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Text, OnlyUtf8WithoutNulIsText) {
  EXPECT_TRUE(is_text("na\u00efve \U0001F600"));
  for (const std::string& bytes :
       Strings{"\xff", "\xc3", "\xc0\x80", "\xed\xa0\x80", {'a', '\0'}}) {
    EXPECT_FALSE(is_text(bytes)) << testing::PrintToString(bytes);
  }
}

TEST(Text, PrintableDropsWhatCouldDriveATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\r\b\x7f\xc2\x9b\tz\u00e9\u00a0\n"), "a[2J\tz\u00e9\u00a0\n");
  EXPECT_EQ(printable("a\x9bz"), "a\ufffdz");
  EXPECT_EQ(one_line(" a\nb\tc\n"), "a b c");
}

TEST(Text, ShellWordsAreQuotedOnlyWhereNeeded) {
  EXPECT_EQ(shell_join(Strings{"a/b:1", "", "x y", "it's", "--flag=a b", "--a b=c", "$HOME"}),
            R"(a/b:1 '' 'x y' 'it'\''s' --flag='a b' '--a b=c' '$HOME')");
}

TEST(Text, CountsAndDurationsReadWell) {
  EXPECT_EQ(count_of(1, "slice"), "1 slice");
  EXPECT_EQ(count_of(0, "slice"), "0 slices");
  EXPECT_EQ(some_of(Strings{"a", "b", "c"}, 3), "a, b, c");
  EXPECT_EQ(some_of(Strings{"a", "b", "c"}, 2), "a, b and 1 more");
  EXPECT_EQ(describe(59s), "59s");
  EXPECT_EQ(describe(125s), "2m05s");
  EXPECT_EQ(describe(72min), "1h12m");
}

TEST(Text, SuggestsOnlyTheClosestNearMisses) {
  const Strings commands = {"cluster", "config", "workload", "version"};
  EXPECT_THAT(nearest("clsuter", commands), ElementsAre("cluster"));
  EXPECT_THAT(nearest("WORK", commands), ElementsAre("workload"));
  EXPECT_THAT(nearest("storage", commands), IsEmpty());
  EXPECT_EQ(did_you_mean(Strings{"a", "b"}), "Did you mean a or b?");
  EXPECT_EQ(did_you_mean(Strings{"a"}, "See --help."), "Did you mean a? See --help.");
  EXPECT_EQ(did_you_mean({}, "See --help."), "See --help.");
}

TEST(Table, CountsTheColumnsThatCharactersTake) {
  EXPECT_EQ(format_table({{"\u65e5\u672c", "wide"}, {"e\u0301", "joined"}}, {}, 1),
            "\u65e5\u672c wide\ne\u0301    joined\n");
}

TEST(Table, AlignsColumnsThreeSpacesApartWithoutControlCharacters) {
  EXPECT_EQ(format_table({{"Name", "State"}, {"train-10", "a\nb\x1b"}, {"x", ""}}),
            "Name       State\n"
            "train-10   a b\n"
            "x\n");
}

TEST(Text, ANoncharacterIsNoneButItsNeighboursAre) {
  for (const char* text : {"\xef\xb7\x90", "a\xef\xbf\xbe", "\xf0\x9f\xbf\xbf", "\xf4\x8f\xbf\xbf"})
    EXPECT_FALSE(is_text(text));
  for (const char* text : {"\xef\xb7\x8f", "\xef\xbf\xbd", "\xe1\xbf\xbf", "\xf0\x9e\xbf\xbf"})
    EXPECT_TRUE(is_text(text));
}

}  // namespace
}  // namespace xpk
