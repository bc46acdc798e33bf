#include "xpk/base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "support/support.hpp"
#include "xpk/base/checks.hpp"

namespace xpk {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

struct Files : testing::Test {
  TemporaryFolder folder;
  Path file = folder.path() / "file";

  std::string error_of_reading(const std::string& content) const {
    write_file(file, content);
    return test::error_of([&] { read_text_file(file); });
  }
};

TEST_F(Files, ReadingDropsAByteOrderMark) {
  write_file(file, "\xef\xbb\xbfx\r\n");
  EXPECT_EQ(read_text_file(file), "x\r\n");
}

TEST_F(Files, ReadingNamesTheFileAndTheCause) {
  EXPECT_THAT(test::error_of([&] { read_text_file(file); }),
              HasSubstr(file.string() + ": No such file"));
  EXPECT_THAT(test::error_of([&] { read_text_file(folder.path()); }), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of_reading("\xff\xfex"), HasSubstr("is not UTF-8"));
  EXPECT_THAT(error_of_reading(std::string(limits::file_bytes + 1, 'x')), HasSubstr("16 MiB"));
}

TEST_F(Files, ReplacingKeepsLinksAndPermissionsAndLeavesNoDraft) {
  const Path link = folder.path() / "link";
  write_file(file, "old", 0600);
  fs::create_symlink(file, link);

  write_file(link, "new");

  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(read_text_file(file), "new");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms(0600));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
}

TEST_F(Files, AFailedWriteIsAnError) {
  EXPECT_THAT(test::error_of([&] { write_file(file / "below", "x"); }), HasSubstr("cannot write"));
  EXPECT_THAT(test::error_of([&] { write_file(folder.path(), "x"); }), HasSubstr("Is a directory"));
}

TEST_F(Files, APrivateFolderIsClosedToOthers) {
  make_private_folder(file / "a/b");
  make_private_folder(file / "a/b");
  EXPECT_EQ(fs::status(file / "a/b").permissions(), fs::perms::owner_all);
}

TEST_F(Files, ALockIsHeldUntilItIsClosed) {
  Descriptor lock = lock_file(file);
  const Descriptor rival(::open(file.c_str(), O_RDONLY));
  EXPECT_NE(::flock(rival.get(), LOCK_EX | LOCK_NB), 0);
  lock.close();
  EXPECT_EQ(::flock(rival.get(), LOCK_EX | LOCK_NB), 0);
}

TEST_F(Files, ATemporaryFolderGoesWithItsContent) {
  {
    const TemporaryFolder inner;
    file = inner.path() / "file";
    write_file(file, "x");
  }
  EXPECT_FALSE(fs::exists(file.parent_path()));
}

TEST(StateFolder, FollowsXdgOnlyIfThatIsAbsolute) {
  const auto folder = [](const char* xdg) {
    return Environment{{{"HOME", "/h"}, {"XDG_STATE_HOME", xdg}}}.state_folder();
  };
  EXPECT_EQ(folder("/s"), "/s/xpk");
  EXPECT_EQ(folder("relative"), "/h/.local/state/xpk");
  EXPECT_THAT(test::error_of([] { Environment().state_folder(); }), HasSubstr("HOME is not set"));
}

}  // namespace
}  // namespace xpk
