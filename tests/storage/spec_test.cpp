#include "examples.hpp"

namespace xpk::storage {
namespace {

std::string refusal_of(const Options& options) {
  return test::error_of([&] { spec_of(options); });
}

TEST(StorageSpec, TakesOnlyTrueAndFalseInAnyCase) {
  Options options = options_of_type("gcsfuse");
  options.readonly = " TRUE";
  options.auto_mount = "False";
  EXPECT_TRUE(spec_of(options).record.readonly);
  EXPECT_FALSE(spec_of(options).record.auto_mount);

  options.readonly = "1";
  options.auto_mount = "yes";
  EXPECT_THAT(refusal_of(options),
              testing::AllOf(testing::HasSubstr("--readonly cannot be '1'"),
                             testing::HasSubstr("--auto-mount cannot be 'yes'")));
}

TEST(StorageSpec, SendsABucketWithAnUnderscoreToItsFlag) {
  Options options = options_of_type("gcsfuse");
  options.name = "my_bucket";
  EXPECT_THAT(refusal_of(options), testing::HasSubstr("--bucket"));
  options.name = "data";
  options.bucket = "gs://my_bucket/";
  EXPECT_EQ(spec_of(options).bucket, "my_bucket");
}

TEST(StorageSpec, ReadsSizesWithUnitsAndHoldsThemAgainstTheTier) {
  Options options = options_of_type("gcpfilestore");
  options.creates = true;
  options.share = "vol";
  for (const auto& [size, gibibytes] : std::map<std::string, int>{
           {"1024", 1024}, {"1TB", 1024}, {"2.5 tb", 2560}, {"100GiB", 100}}) {
    options.size = size;
    EXPECT_EQ(spec_of(options).gibibytes, gibibytes) << size;
  }
  for (const char* size : {"0", "-1", "1.5", "1PB", "1e3", "TB"}) {
    options.size = size;
    EXPECT_THAT(refusal_of(options), testing::HasSubstr("--size cannot be")) << size;
  }
  options.size = "1TB";
  options.tier = "BASIC_SSD";
  EXPECT_THAT(refusal_of(options), testing::HasSubstr("--size 2560 or more"));
}

TEST(StorageSpec, OnlyABucketHasMountOptionsByDefault) {
  EXPECT_EQ(spec_of(options_of_type("gcsfuse")).mount_options, Strings{"implicit-dirs"});
  Options options = options_of_type("gcpfilestore");
  EXPECT_EQ(spec_of(options).mount_options, Strings());
  options.mount_options = "nconnect=4, hard";
  EXPECT_EQ(spec_of(options).mount_options, (Strings{"nconnect=4", "hard"}));
}

TEST(StorageSpec, NamesTheFlagsThatTheTypeHasNoUseFor) {
  Options options = options_of_type("gcsfuse");
  options.share = "vol";
  options.legacy_lustre_port = true;
  Problems problems;
  make_spec(problems, options);
  EXPECT_THAT(problems.notes(),
              testing::ElementsAre(testing::HasSubstr("--vol, --enable-legacy-lustre-port")));
}

}  // namespace
}  // namespace xpk::storage
