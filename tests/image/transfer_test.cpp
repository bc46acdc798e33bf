#include "xpk/image/transfer.hpp"

#include <fmt/format.h>

#include "support/support.hpp"

namespace xpk::image {
namespace {

namespace fs = std::filesystem;

/// An entry of a tar file, which may be one that no tar would write.
struct Sent {
  std::string name;
  char type = '0';  ///< 0 a file, 1 a hard link, 2 a link, 5 a folder, 6 a pipe.
  std::string link{};
};

std::string header_of(const Sent& sent) {
  std::string block(512, '\0');
  const auto put = [&](std::size_t offset, const std::string& text) {
    block.replace(offset, text.size(), text);
  };
  put(0, sent.name);
  put(100, "0004777");
  put(148, std::string(8, ' ') + sent.type + sent.link);
  put(257, "ustar");
  put(263, "00");
  int sum = 0;
  for (const unsigned char byte : block) sum += byte;
  put(148, fmt::format("{:07o}", sum));
  return block;
}

struct Receiving : testing::Test {
  TemporaryFolder folder;
  Path target = folder.path() / "out";

  Delivery receive(const std::vector<Sent>& entries) const {
    std::string tar;
    for (const Sent& sent : entries) tar += header_of(sent);
    write_file(folder.path() / "sent.tar", tar + std::string(1024, '\0'));
    return {folder.path() / "sent.tar", folder.path(), "out"};
  }
};

TEST_F(Receiving, NothingCanLandOutsideTheTarget) {
  const Sent top = {"./", '5'};
  const std::vector<std::vector<Sent>> archives = {
      {top, {"../a"}},
      {top, {"/tmp/a"}},
      {top, {"./d/", '5'}, {"./d/../../a"}},
      {top, {"./l", '2', ".."}, {"./l/a"}},
      {top, {"./l", '2', "."}, {"./l/a"}},
      {top, {"./l", '2', "/tmp"}, {"./l/", '5'}},
      {top, {"./h", '1', "../sent.tar"}},
      {top, {"./l", '2', "x"}, {"./h", '1', "./l"}},
      {{"./a"}, {"./b"}},
      {{".", '2', "/tmp"}},
      {},
  };
  for (const std::vector<Sent>& entries : archives) {
    EXPECT_THAT(test::error_of([&] { receive(entries); }), testing::HasSubstr("the worker sent"));
    EXPECT_FALSE(fs::exists(target));
  }
}

TEST_F(Receiving, ALinkThatIsThereIsNotWrittenThrough) {
  fs::create_directory(target);
  fs::create_directory_symlink("..", target / "d");
  EXPECT_THAT(test::error_of([&] { receive({{"./", '5'}, {"./d/", '5'}, {"./d/a"}}); }),
              testing::HasSubstr("of another kind"));
  write_file(folder.path() / "mine", "kept");
  fs::create_symlink("../mine", target / "f");
  receive({{"./", '5'}, {"./f"}}).unpack();
  EXPECT_EQ(read_file(folder.path() / "mine"), "kept");
}

TEST_F(Receiving, OneFileGetsTheTargetsNameAndNoSpecialRights) {
  receive({{"./.bashrc"}}).unpack();
  EXPECT_TRUE(fs::is_regular_file(target));
  EXPECT_EQ(fs::status(target).permissions() & fs::perms::set_uid, fs::perms::none);
}

TEST_F(Receiving, OnlyLinksThatStayInsideAreKept) {
  const Delivery delivery = receive({{"./", '5'},
                                     {"./a"},
                                     {"./hard", '1', "./a"},
                                     {"./in", '2', "a"},
                                     {"./up", '2', "../a"},
                                     {"./root", '2', "/etc"},
                                     {"./pipe", '6'}});
  delivery.unpack();
  EXPECT_THAT(delivery.left_out(), testing::ElementsAre("up", "root", "pipe"));
  EXPECT_EQ(std::distance(fs::directory_iterator(target), {}), 3);
}

}  // namespace
}  // namespace xpk::image
