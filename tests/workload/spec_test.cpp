#include "examples.hpp"
#include "xpk/base/checks.hpp"

namespace xpk::workload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Problems problems_of(const Options& options) {
  Problems problems;
  make_spec(problems, options, {});
  return problems;
}

TEST(WorkloadSpec, EachBadValueIsOneProblemThatNamesItsFlag) {
  const std::vector<std::pair<void (*)(Options&), std::string>> cases = {
      {[](Options& o) { o.name = "Train"; }, "--workload cannot be 'Train'"},
      {[](Options& o) { o.command = " \n"; }, "--command is empty"},
      {[](Options& o) { o.command = "\xff"; }, "--command is not UTF-8"},
      {[](Options& o) { o.command = std::string(limits::argument_bytes, 'x'); }, "128 KiB"},
      {[](Options& o) { o.image = ""; }, "--docker-image cannot be ''"},
      {[](Options& o) { o.image = "https://a.io/b"; }, "--docker-image cannot be"},
      {[](Options& o) { o.num_slices = "0"; }, "--num-slices cannot be '0'"},
      {[](Options& o) { o.num_slices = "4097"; }, "from 1 to 4096"},
      {[](Options& o) { o.num_slices = "4096"; }, "Pass --num-slices=4062 or fewer"},
      {[](Options& o) { o.max_restarts = "abc"; }, "--max-restarts cannot be"},
      {[](Options& o) { o.grace_seconds = "-1"; }, "--termination-grace-period-seconds"},
      {[](Options& o) { o.restart_on_exit_codes = "1,x"; }, "cannot hold 'x'"},
      {[](Options& o) { o.restart_on_exit_codes = "1-300"; }, "cannot hold '1-300'"},
      {[](Options& o) { o.restart_on_exit_codes = "0"; }, "cannot hold '0'"},
      {[](Options& o) { o.restart_on_exit_codes = "5-3"; }, "cannot hold '5-3'"},
      {[](Options& o) { o.container_name = "My_Img"; }, "--docker-name cannot be"},
      {[](Options& o) { o.container_name = std::string(62, 'a'); }, "at most 61"},
      {[](Options& o) { o.pull_secret = "a b"; }, "--docker-image-pull-secret cannot be"},
      {[](Options& o) { o.env_files = {"/no/such/file"}; }, "cannot read /no/such/file"},
      {[](Options& o) { o.debug.dump_url = "bucket"; }, "Give gs://BUCKET/PATH"},
      {[](Options& o) { o.debug.dump_url = "gs://"; }, "Give gs://BUCKET/PATH"},
  };
  for (const auto& [spoil, text] : cases) {
    Options options = options_for("tpu7x-128");
    spoil(options);
    EXPECT_THAT(test::texts_of(problems_of(options)), ElementsAre(HasSubstr(text)));
  }
}

TEST(WorkloadSpec, EverythingThatIsMissingIsReportedAtOnce) {
  EXPECT_THAT(test::texts_of(problems_of({})),
              testing::IsSupersetOf({HasSubstr("--workload is required"), HasSubstr("no hardware"),
                                     HasSubstr("--command is required")}));
}

TEST(WorkloadSpec, ContradictingVariablesAreRefused) {
  Options options = options_for("v5p-8");
  options.env = {"XLA_FLAGS=--x"};
  options.debug.dump_url = "gs://b";
  EXPECT_THAT(test::texts_of(problems_of(options)), ElementsAre(HasSubstr("sets XLA_FLAGS")));
}

TEST(WorkloadSpec, TheNameMustLeaveRoomForThePodsNumbers) {
  Options options = options_for("v5p-1024");  // 128 VMs.
  options.name = std::string(40, 'a');
  options.num_slices = "100";
  EXPECT_TRUE(problems_of(options).all().empty());
  options.num_slices = "101";
  EXPECT_THAT(test::texts_of(problems_of(options)), ElementsAre(HasSubstr("--workload to 39")));
}

TEST(WorkloadSpec, RestartCodesAreMergedWithTheBuiltInOnesInRisingOrder) {
  Options options = options_for("v5p-8");
  options.restart_on_exit_codes = "50, 3-5,42,4,200,";
  const std::vector<int> codes = spec_of(options).restart_exit_codes;
  EXPECT_THAT(std::vector(codes.begin(), codes.begin() + 6), ElementsAre(3, 4, 5, 42, 50, 127));
  EXPECT_EQ(codes.size(), 5U + 129U);
}

TEST(WorkloadSpec, FlagsThatCannotApplyGetANote) {
  Options options = options_for("n2-standard-32-1");
  options.num_nodes = "2";
  options.debug.stacktrace_sidecar = true;
  options.restart_on_exit_codes = "1";
  EXPECT_THAT(problems_of(options).notes(),
              ElementsAre(HasSubstr("--num-nodes"), HasSubstr("--deploy-stacktrace-sidecar"),
                          HasSubstr("--max-restarts is 0")));
  EXPECT_FALSE(spec_of(options).debug.stacktrace_sidecar);
}

}  // namespace
}  // namespace xpk::workload
