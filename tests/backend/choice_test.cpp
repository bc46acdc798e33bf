#include "xpk/backend/choice.hpp"

#include "flow/stage.hpp"
#include "xpk/flow/clusters.hpp"

namespace xpk::backend {
namespace {

using namespace test;

struct Choosing : Stage {
  Problems problems;
  std::map<std::string, std::string> settings = {{"cluster-name", "stored"}};

  std::unique_ptr<flow::Backend> choose(Choice choice) {
    return Chooser{problems, std::move(choice), environment, settings}.choose();
  }
};

TEST_F(Choosing, TheFlagBeatsTheVariableAndThatTheSetting) {
  EXPECT_EQ(choose({})->target().cluster, "stored");
  environment.variables["XPK_CLUSTER"] = "exported";
  EXPECT_EQ(choose({})->target().cluster, "exported");
  EXPECT_EQ(choose({.cluster = "typed"})->target().cluster, "typed");
}

TEST_F(Choosing, ADeleteTakesOnlyTheFlag) {
  choose({.flag_only = true});
  EXPECT_THAT(texts_of(problems), ElementsAre(HasSubstr("--cluster is required")));
}

TEST_F(Choosing, TwoKindsOfClusterAreAProblem) {
  choose({.context = "mine", .is_local = true});
  EXPECT_THAT(texts_of(problems), ElementsAre(HasSubstr("contradict each other")));
}

TEST_F(Choosing, ALocalClusterIsOneByItsContextToo) {
  EXPECT_FALSE(choose({.context = "xpk-local-demo"})->abilities().has_real_nodes);
  EXPECT_TRUE(choose({.context = "other"})->abilities().has_real_nodes);
}

TEST_F(Choosing, AdaptingAKindClusterMakesNone) {
  xpk::cluster::Spec spec = slices_of_v5p(1);
  spec.scope = xpk::cluster::Scope::adapt;
  const plan::Plan plan = plan_of(
      flow::Mode::dry_run, [&] { flow::create_cluster(run(), *choose({.is_kind = true}), spec); });
  EXPECT_THAT(titles(plan).front(), HasSubstr("Install JobSet"));
}

}  // namespace
}  // namespace xpk::backend
