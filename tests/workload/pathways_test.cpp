#include "examples.hpp"
#include "xpk/workload/create.hpp"
#include "xpk/workload/delete.hpp"

namespace xpk::workload {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto head_pod = "/spec/replicatedJobs/0/template/spec/template/spec";
constexpr auto worker_pod = "/spec/replicatedJobs/1/template/spec/template/spec";

Options pathways_options() {
  Options options = options_for("v5p-16");
  options.num_slices = "2";
  options.pathways.is_wanted = true;
  return options;
}

Json pathways_jobset(const Options& options) {
  return plan_create(spec_of(options), {}, example_link()).jobsets.front();
}

TEST(Pathways, HonoursRestartsTtlAndThePullSecret) {
  Options options = pathways_options();
  options.max_restarts = "3";
  options.ttl_seconds = "60";
  options.pull_secret = "key";
  const Json jobset = pathways_jobset(options);
  EXPECT_EQ(at(jobset, "/spec/failurePolicy/maxRestarts"), 3);
  EXPECT_EQ(at(jobset, "/spec/ttlSecondsAfterFinished"), 60);
  for (const char* pod : {head_pod, worker_pod}) {
    EXPECT_EQ(at(at(jobset, pod), "/imagePullSecrets/0/name"), "key");
  }
}

TEST(Pathways, KeepsTheCommandAndTheServersArgumentsIntact) {
  Options options = pathways_options();
  options.command = "echo env: x\necho y";
  options.pathways.proxy_arguments = " --a=1  --b=${NAME}\n";
  const Json head = at(pathways_jobset(options), head_pod);
  EXPECT_THAT(each(at(head, "/containers/0/command"), ""), Contains(*options.command));
  const Strings arguments = each(at(head, "/initContainers/0/args"), "");
  EXPECT_THAT(std::span(arguments).last(2), ElementsAre("--a=1", "--b=${NAME}"));
}

TEST(Pathways, WithoutAHeadNeedsNoCommandAndBuildsNoImage) {
  Options options = pathways_options();
  options.command.reset();
  options.image.reset();
  EXPECT_THAT(test::error_of([&] { spec_of(options); }), HasSubstr("--command is required"));
  options.pathways.headless = true;
  EXPECT_FALSE(spec_of(options).build);
  const Json jobset = pathways_jobset(options);
  EXPECT_THAT(each(at(jobset, head_pod)["containers"], "/name"),
              ElementsAre("pathways-proxy", "pathways-rm"));
  EXPECT_FALSE(jobset["spec"].contains("successPolicy"));
}

TEST(Pathways, LetsElasticSlicesRestartAsOftenAsAsked) {
  Options options = pathways_options();
  constexpr auto limit = "/spec/replicatedJobs/1/template/spec/backoffLimit";
  EXPECT_EQ(at(pathways_jobset(options), limit), 4 * 2);
  options.pathways.elastic_slices = "1";
  options.pathways.max_slice_restarts = "10";
  EXPECT_EQ(at(pathways_jobset(options), limit), 10 * 2);
  options.pathways.elastic_slices = "3";
  EXPECT_THAT(test::error_of([&] { spec_of(options); }), HasSubstr("--elastic-slices"));
}

TEST(Pathways, RefusesANameOver22Characters) {
  Options options = pathways_options();
  options.name = std::string(22, 'a');
  EXPECT_EQ(spec_of(options).name.size(), 22);
  options.name = std::string(23, 'a');
  EXPECT_THAT(test::error_of([&] { spec_of(options); }), HasSubstr("to 22 characters"));
}

TEST(Pathways, NeedsItsPool) {
  const State state{.lacks_pathways_pool = true};
  EXPECT_THAT(
      test::error_of([&] { plan_create(spec_of(pathways_options()), state, example_link()); }),
      HasSubstr("with create-pathways"));
}

TEST(PathwaysJobs, GoBeforeTheJobSetsThatTheyWouldMakeAgain) {
  const std::vector<Stored> jobsets = {{.name = "old", .uid = "1", .pathways_job = "2"}};
  EXPECT_TRUE(test::follows(plan_delete({.name = "test"}, "default", jobsets),
                            "Delete workload old", "Delete PathwaysJob old"));
  const State state{.existing = jobsets};
  Spec old = spec_for("v5p-8");
  old.name = "old";
  EXPECT_TRUE(test::follows(plan_create(old, state, example_link()).changes,
                            "Delete the old workload old", "Delete PathwaysJob old"));
}

}  // namespace
}  // namespace xpk::workload
