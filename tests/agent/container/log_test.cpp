#include "xpk/agent/container/log.hpp"

#include "support/support.hpp"

namespace xpk::agent {
namespace {

using namespace std::chrono_literals;

struct ContainerLog : testing::Test {
  std::string read(const LogQuery& query = {}) const {
    std::string text;
    read_log(path, query, [&](std::string_view lines) {
      text += lines;
      return true;
    });
    return text;
  }

  TemporaryFolder folder;
  Path path = folder.path() / "pod/main.log";
  Descriptor file = open_log(path);
};

TEST_F(ContainerLog, HasWholeLinesWithTheirTimes) {
  LogWriter writer(file.get());
  writer.write("one\n\ntw", WallTime(1s + 5ns));
  writer.write("o\nthr", WallTime(2s));
  writer.finish(WallTime(3s));
  const Strings lines = {
      "1970-01-01T00:00:01.000000005Z one\n", "1970-01-01T00:00:01.000000005Z \n",
      "1970-01-01T00:00:02.000000000Z two\n", "1970-01-01T00:00:03.000000000Z thr\n"};
  EXPECT_EQ(read(), join(lines, ""));
  EXPECT_EQ(read({.tail = 1}), lines[3]);
  EXPECT_EQ(read({.tail = 0}), "");
  EXPECT_EQ(read({.tail = 9}), read());
  EXPECT_EQ(read({.since = "1970-01-01T00:00:02.000000000Z"}), lines[2] + lines[3]);
}

TEST_F(ContainerLog, ShowsAProgressBarAsItMoves) {
  LogWriter writer(file.get());
  for (const char* output : {"\r1%", "\r2%", "\r3%\r", "\n"}) writer.write(output, {});
  EXPECT_EQ(replace_all(read(), "1970-01-01T00:00:00.000000000Z ", ""), "\r1%\n2%\n3%\r\n");
}

TEST_F(ContainerLog, IsFollowedUntilItsWriterHasGone) {
  LogWriter writer(file.get());
  writer.write("first\n", {});
  std::string text;
  read_log(path, {.follows = true}, [&](std::string_view lines) {
    if (text.empty()) writer.write("last\n", {});
    file.close();
    text += lines;
    return true;
  });
  EXPECT_TRUE(text.ends_with(" last\n")) << text;
}

TEST_F(ContainerLog, KeepsOnlyItsEndOnceItIsTooLong) {
  constexpr std::int64_t most = std::int64_t{128} * 1024;
  LogWriter writer(file.get(), most);
  for (int line = 0; line < 20'000; ++line) writer.write(std::to_string(line) + "\n", {});
  const std::string text = read();
  EXPECT_GE(std::ssize(text), most - 100);
  EXPECT_LT(std::ssize(text), 2 * most);
  EXPECT_TRUE(text.starts_with("1970-"));
  EXPECT_TRUE(text.ends_with(" 19999\n"));
  EXPECT_EQ(read({.tail = 1'000'000}), text);
}

}  // namespace
}  // namespace xpk::agent
