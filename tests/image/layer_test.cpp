#include "xpk/image/layer.hpp"

#include <sys/stat.h>

#include <fstream>

#include "support/support.hpp"

namespace xpk::image {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

struct Pack : testing::Test {
  TemporaryFolder source;
  TemporaryFolder scratch;
  Path tar_file = scratch.path() / "layer.tar";

  void add(const Path& name, std::string_view content = "", int permissions = 0644) const {
    const Path path = source.path() / name;
    fs::create_directories(path.parent_path());
    write_file(path, content);
    fs::permissions(path, static_cast<fs::perms>(permissions));
  }

  Packed pack_with(std::string_view rules = "") const {
    Problems problems;
    return pack(source.path(), IgnoreRules::parse(problems, rules, "rules"), tar_file);
  }

  std::string bytes() const {
    std::ifstream file(tar_file, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  /// What the system's tar prints of the layer.
  Strings tar(Strings arguments) const {
    const auto runner = process::make_system_runner(Environment::of_this_process());
    arguments.insert(arguments.begin(), {"tar", "--file=" + tar_file.string()});
    runner->start({.argv = arguments, .time_limit = std::chrono::minutes(1)});
    const process::Result result = runner->wait(process::Time::max()).value().result;
    EXPECT_TRUE(result.succeeded()) << result.err;
    const std::vector<std::string_view> printed = lines(result.out);
    return {printed.begin(), printed.end()};
  }
};

TEST_F(Pack, WithholdsCredentialsUnlessARuleNamesThem) {
  const std::string key = "-----BEGIN OPENSSH PRIVATE KEY-----\nabc";
  for (const char* name :
       {".env.local", ".git/HEAD", "src/.ssh/config", "src/.ssh/hosts", "src/.NETRC"})
    add(name);
  add("deploy", key);
  add("account.json", R"({"type": "service_account", "private_key": "abc"})");
  add("src/test.py", "KEY = '''\n" + key);

  EXPECT_THAT(
      pack_with("!src\n!**\n!*.json\n!.*").withheld,
      ElementsAre(".env.local", ".git", "account.json", "deploy", "src/.NETRC", "src/.ssh"));
  EXPECT_THAT(tar({"--list"}), ElementsAre("app/", "app/src/", "app/src/test.py"));
  pack_with("!.env*\n!deploy\n!src/.ssh/hosts");
  EXPECT_THAT(tar({"--list"}),
              ElementsAre("app/", "app/.env.local", "app/deploy", "app/src/", "app/src/.ssh/",
                          "app/src/.ssh/hosts", "app/src/test.py"));
}

TEST_F(Pack, KeepsModesAndLinksAndMakesRootTheOwner) {
  add("run.sh", "true", 0755);
  fs::create_directory_symlink("/etc", source.path() / "link");
  ASSERT_EQ(::mkfifo((source.path() / "pipe").c_str(), 0600), 0);

  const Packed packed = pack_with();

  EXPECT_THAT(tar({"--list", "--verbose", "--utc", "--numeric-owner"}),
              ElementsAre(testing::MatchesRegex("drwxr-xr-x 0/0 +0 2000-01-01 00:00 app/"),
                          testing::MatchesRegex("l.* 0/0 .* app/link -> /etc"),
                          testing::MatchesRegex("-rwxr-xr-x 0/0 +4 2000-01-01 00:00 app/run.sh")));
  EXPECT_THAT(packed.left_out, ElementsAre("pipe"));
  EXPECT_EQ(packed.bytes, 4);
}

TEST_F(Pack, ContentAndNamesOfAnyLengthArriveIntact) {
  const std::string name = std::string(200, 'd') + "/é \xff" + std::string(200, 'f');
  const std::string content = std::string(300'000, 'x') + "end";
  add(name, content);
  pack_with();
  EXPECT_THAT(tar({"--extract", "--to-stdout", "app/" + name}), ElementsAre(content));
}

TEST_F(Pack, TheBytesDependOnNeitherTimesNorTheOrderOfCreation) {
  for (const char* name : {"a", "b/c", "d"}) add(name, name);
  pack_with();
  const std::string first = bytes();
  for (const char* name : {"a", "b", "d"}) fs::remove_all(source.path() / name);
  for (const char* name : {"d", "b/c", "a"}) add(name, name);
  fs::last_write_time(source.path() / "a", fs::file_time_type::clock::now() - std::chrono::days(9));
  pack_with();
  EXPECT_EQ(bytes(), first);
}

TEST_F(Pack, AnIgnoredFolderAppearsOnlyAboveWhatIsBroughtBack) {
  for (const char* name : {"data/a/big", "data/b/c/keep", "data/d/big", "z"}) add(name);
  pack_with("data\n!**/keep");
  EXPECT_THAT(tar({"--list"}), ElementsAre("app/", "app/data/", "app/data/b/", "app/data/b/c/",
                                           "app/data/b/c/keep", "app/z"));
}

TEST_F(Pack, LeavesItsOwnFileOut) {
  add("tmp/xpk/layer.tar");
  tar_file = source.path() / "tmp/xpk/layer.tar";
  pack_with();
  EXPECT_THAT(tar({"--list"}), ElementsAre("app/", "app/tmp/"));
}

TEST_F(Pack, NamesEveryFileThatWouldDeleteOneOfTheBase) {
  add(".wh.a");
  add("sub/.wh.b");
  EXPECT_THAT(test::error_of([&] { pack_with(); }),
              testing::AllOf(HasSubstr("/.wh.a: "), HasSubstr("/sub/.wh.b: ")));
}

TEST_F(Pack, AFullDiskIsAnError) {
  add("a", "text");
  tar_file = "/dev/full";
  EXPECT_THAT(test::error_of([&] { pack_with(); }), HasSubstr("No space left on device"));
}

TEST_F(Pack, IsUnpackedAsItWasButForALinkedFolderAndSetuid) {
  add("bin/tool", "text", 04755);
  add("venv/large");
  pack(source.path(), {}, tar_file, {source.path() / "venv"});
  const TemporaryFolder target;
  unpack(tar_file, target.path());
  EXPECT_EQ(read_file(target.path() / "app/bin/tool"), "text");
  EXPECT_EQ(fs::status(target.path() / "app/bin/tool").permissions(), static_cast<fs::perms>(0755));
  EXPECT_EQ(fs::read_symlink(target.path() / "app/venv"), source.path() / "venv");
}

TEST_F(Pack, NoArchiveIsUnpackedOutsideItsFolder) {
  add("file");
  fs::create_symlink(scratch.path(), source.path() / "link");
  const std::string from = "--directory=" + source.path().string();
  for (const char* escape : {"s,file,../escaped,", "s,file,link/escaped,"}) {
    tar({"--create", "--absolute-names", from, "--transform", escape, "link", "file"});
    const Path target = scratch.path() / "target";
    fs::create_directories(target);
    EXPECT_THAT(test::error_of([&] { unpack(tar_file, target); }), HasSubstr("cannot unpack"));
    EXPECT_FALSE(fs::exists(scratch.path() / "escaped")) << escape;
  }
}

}  // namespace
}  // namespace xpk::image
