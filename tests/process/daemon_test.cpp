#include "xpk/process/daemon.hpp"

#include <sys/wait.h>

#include "support/support.hpp"

namespace xpk::process {
namespace {

struct Daemons : testing::Test {
  TemporaryFolder folder;
  Daemon daemon{.folder = folder.path(), .name = "sleeper"};

  void start(const std::string& script) const {
    daemon.start({"/bin/sh", "-c", script}, "/usr/bin:/bin");
  }
  void TearDown() override { daemon.stop(); }
};

TEST_F(Daemons, RunUntilStoppedAndOnlyOnce) {
  EXPECT_FALSE(daemon.is_running());
  start("exec sleep 600");
  EXPECT_TRUE(daemon.is_running());
  EXPECT_THAT(test::error_of([&] { start("true"); }), testing::HasSubstr("sleeper did not start"));
  daemon.stop();
  EXPECT_FALSE(daemon.is_running());
}

TEST_F(Daemons, ThatHaveEndedLeaveALogAndNothingToStop) {
  start("echo \"in ${PWD##*/} with [$HOME]\" >&2");
  while (daemon.is_running()) ASSERT_GT(::wait(nullptr), 0);
  EXPECT_EQ(read_text_file(daemon.log()), "in " + folder.path().filename().string() + " with []\n");

  const Daemon bystander{.folder = folder.path(), .name = "bystander"};
  bystander.start({"/bin/sleep", "600"}, "");
  daemon.stop();
  EXPECT_TRUE(bystander.is_running());
  bystander.stop();
}

TEST_F(Daemons, SayWhyTheyCannotStart) {
  EXPECT_THAT(test::error_of([&] { daemon.start({folder.path() / "absent"}, ""); }),
              testing::HasSubstr("No such file"));
}

}  // namespace
}  // namespace xpk::process
