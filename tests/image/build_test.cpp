#include "xpk/image/build.hpp"

#include "support/support.hpp"
#include "xpk/image/reference.hpp"

namespace xpk::image {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Reference, OnlyAnImagesNameIsAccepted) {
  const auto is_accepted = [](std::string_view image) {
    Problems problems;
    check_image(problems, "--docker-image", image);
    return problems.all().empty();
  };
  for (const char* image : {"local_base", "python:3.10", "localhost:5000/a/b:V1", "a/b@sha256:0f",
                            "gcr.io/example.com/p/a:1@sha256:0f"}) {
    EXPECT_TRUE(is_accepted(image)) << image;
  }
  for (const char* image :
       {"", "-x", "a b", "a:", ":1", "gcr.io//a", "gcr.io/p/John", "https://a.io/b"}) {
    EXPECT_FALSE(is_accepted(image)) << image;
  }
}

TEST(Reference, TheHostAloneDecidesWhetherGoogleHostsAnImage) {
  EXPECT_TRUE(is_google_hosted("eu.gcr.io/p/a"));
  EXPECT_TRUE(is_google_hosted("us-east5-docker.pkg.dev/p/r/a"));
  EXPECT_FALSE(is_google_hosted("mirror.example.com/gcr.io/p/a"));
  EXPECT_FALSE(is_google_hosted("nvgcr.io/p/a"));
}

TEST(Reference, AnyUsersNameMakesAValidImage) {
  EXPECT_EQ(runner_image("gcr.io/p", "John.Doe"), "gcr.io/p/john-doe-runner");
  EXPECT_EQ(runner_image("gcr.io/p/", "_CORP\\\\jd$"), "gcr.io/p/corp-jd-runner");
  EXPECT_EQ(runner_image("gcr.io/p", "李"), "gcr.io/p/unknown-runner");
}

TEST(MakeBuild, AnIgnoreFileThatCannotBeReadIsAProblem) {
  const TemporaryFolder folder;
  std::filesystem::create_symlink("absent", folder.path() / ".dockerignore");
  Problems problems;
  make_build(problems, {.folder = folder.path()});
  EXPECT_THAT(test::texts_of(problems), testing::ElementsAre(HasSubstr("cannot read")));
}

struct FindBase : test::Rig {
  Build build{.base = "base", .folder = "."};
};

TEST_F(FindBase, DockerIsNotAskedForWhatARegistryHas) {
  runner.expect("crane config").prints(R"({"os": "linux", "architecture": "amd64"})");
  EXPECT_EQ(find_base(executor, build).docker_id, "");
}

TEST_F(FindBase, GivesTheWordsOfBothIfNeitherHasIt) {
  runner.expect("crane config").fails("2026/01/01 retrying\nError: UNAUTHORIZED: who are you\n");
  runner.expect("docker image inspect").fails("No such image: base");
  EXPECT_THAT(test::error_of([&] { find_base(executor, build); }),
              AllOf(HasSubstr("Its registry: UNAUTHORIZED"), HasSubstr("Docker: No such image"),
                    HasSubstr("gcloud auth configure-docker")));
}

TEST_F(FindBase, RefusesALocalImageForAnotherProcessor) {
  runner.expect("crane config").fails("Error: MANIFEST_UNKNOWN");
  runner.expect("docker").prints(R"([{"Id": "sha256:1", "Os": "linux", "Architecture": "arm64"}])");
  EXPECT_THAT(test::error_of([&] { find_base(executor, build); }), HasSubstr("is for linux/arm64"));
}

TEST_F(FindBase, SaysHowToInstallCrane) {
  runner.expect("crane").ends({.end = process::Result::End::not_started, .code = ENOENT});
  EXPECT_THAT(test::error_of([&] { find_base(executor, build); }), HasSubstr("Install it from"));
}

using Push = FindBase;

TEST_F(Push, NoWorkloadGetsAnImageThatCraneDidNotName) {
  runner.expect("crane mutate").prints("done\n");
  EXPECT_THAT(test::error_of([&] { push(executor, plan_push(build, {}, "layer", "gcr.io/p/a")); }),
              HasSubstr("did not say which image"));
}

}  // namespace
}  // namespace xpk::image
