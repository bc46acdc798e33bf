#include "xpk/base/table.hpp"

#include <random>

#include "support/support.hpp"

namespace xpk {
namespace {

TEST(FittedTable, WrapsBetweenWordsAndKeepsNamesWhole) {
  const std::vector<Strings> rows = {{"NAME", "USD_PER_HOUR", "WHY"},
                                     {"a-long-name", "1.5", "waits for some quota"}};
  EXPECT_EQ(format_table(rows, 80), format_table(rows));
  EXPECT_EQ(format_table(rows, 32),
            "NAME         USD_PER_   WHY\n"
            "             HOUR\n"
            "a-long-name  1.5        waits\n"
            "                        for some\n"
            "                        quota\n");
}

TEST(FittedTable, ACommandCanStillBePasted) {
  EXPECT_EQ(format_table({{"Log:", "xpk workload logs train --cluster demo"}}, 32),
            "Log:  xpk workload logs train \\\n      --cluster demo\n");
}

TEST(FittedTable, AnyCellsFitAndLoseNothing) {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const Strings atoms = {"a", "word", " ", "-", "_", "/", "é", "漢", std::string(90, 'x')};
  const auto ink_of = [](std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    std::ranges::sort(text);
    return text;
  };
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Strings> rows(1 + random() % 3, Strings(1 + random() % 12));
    for (Strings& row : rows) {
      for (std::string& cell : row) {
        for (auto count = random() % 8; count > 0; --count) cell += atoms[random() % atoms.size()];
      }
    }
    const std::string table = format_table(rows, 80);
    for (const std::string_view line : lines(table)) ASSERT_LE(display_width(line), 80U) << table;
    ASSERT_EQ(ink_of(table), ink_of(format_table(rows)));
  }
}

}  // namespace
}  // namespace xpk
