#include "cluster/world.hpp"
#include "xpk/cluster/gke/arguments.hpp"

namespace xpk::cluster {
namespace {

Strings problems_with(const Options& options, const std::string& name = "demo") {
  Problems problems;
  make_spec(problems, name, options, {});
  return test::texts_of(problems);
}

TEST(ClusterSpec, ListsEveryProblemAtOnce) {
  Options options = options_for("v5p-129", 1, {});
  options.num_slices = "two";
  options.privacy.networks = {"10.0.0.0/33"};
  options.memory_limit = "448";
  EXPECT_THAT(problems_with(options),
              testing::UnorderedElementsAre(
                  HasSubstr("Did you mean v5p-128"), HasSubstr("--num-slices cannot be 'two'"),
                  HasSubstr("'10.0.0.0/33'"), HasSubstr("--memory-limit cannot be '448'")));
}

TEST(ClusterSpec, RefusesWhatCannotWork) {
  struct Case {
    const char* type;
    void (*change)(Options&);
    const char* complaint;
  };
  const std::vector<Case> cases = {
      {"v5p-8", [](Options& o) { o.capacity = {}; }, "no kind of capacity"},
      {"v5p-8", [](Options& o) { o.capacity.flex = true; }, "--spot and --flex contradict"},
      {"v5p-8", [](Options& o) { o.num_slices = "4097"; }, "from 0 to 4096"},
      {"v5p-8192", [](Options& o) { o.num_slices = "64"; }, "Pass --num-slices=63 or fewer"},
      {"v5p-128", [](Options& o) { o.scope = Scope::virtual_nodes, o.num_slices = "313"; },
       "a local cluster's limit of 5000"},
      {"v5p-8", [](Options& o) { o.num_cubes = "1"; }, "--num-cubes needs --super-slicing"},
      {"v6e-64", [](Options& o) { o.sub_slicing = true; }, "--sub-slicing needs a reservation"},
      {"v5p-8", [](Options& o) { o.sub_slicing = true, o.capacity = {.reservation = "r"}; },
       "It works with v6e-2x4"},
      {"tpu7x-256", [](Options& o) { o.super_slicing = true, o.capacity = {.reservation = "r"}; },
       "It works with tpu7x-4x4x4."},
      {"tpu7x-128",
       [](Options& o) {
         o.super_slicing = true, o.num_cubes = "2", o.capacity = {.reservation = "r"};
       },
       "differ"},
      {"n2-standard-32-1", [](Options& o) { o.autoprovisioning = true; },
       "does not work with a CPU type"},
      {"v5p-8", [](Options& o) { o.autoprovisioning = true, o.most_chips = "0"; },
       "from 0 to 0 chips"},
      {"v5p-8", [](Options& o) { o.autoprovisioning = true, o.least_chips = "4"; },
       "from 4 to 4 chips"},
      {"v5p-8", [](Options& o) { o.gke_version = "newest"; }, "--gke-version cannot be"},
      {"v5p-8", [](Options& o) { o.privacy.networks = {"10.1.2.3/8"}; },
       "Did you mean 10.0.0.0/8?"},
      {"v5p-8", [](Options& o) { o.pool_arguments = "--tags=$(id)"; }, "no command substitution"},
      {"v5p-8", [](Options& o) { o.pool_arguments = "--tags=a; true"; }, "Put quotes around"},
      {"v5p-8", [](Options& o) { o.pool_arguments = "--tags='a"; }, "not closed"},
      {"v5p-8", [](Options& o) { o.pool_arguments = "--tags=a b"; }, "stray word 'b'"},
      {"v5p-8", [](Options& o) { o.cluster_arguments = "--project other"; },
       "cannot hold --project"},
  };
  for (const Case& test_case : cases) {
    Options options = options_for(test_case.type, 1);
    test_case.change(options);
    EXPECT_THAT(problems_with(options), ElementsAre(HasSubstr(test_case.complaint)));
  }
}

TEST(ClusterSpec, RefusesANameThatLeavesNoRoomForItsPools) {
  EXPECT_THAT(problems_with(options_for("v5p-8", 10), std::string(35, 'a')), IsEmpty());
  EXPECT_THAT(problems_with(options_for("v5p-8", 11), std::string(35, 'a')),
              ElementsAre(HasSubstr("Shorten --cluster to 34")));
}

TEST(ClusterSpec, NeedsNoCapacityWhereItMakesNoPool) {
  EXPECT_THAT(problems_with(options_for("v5p-8", 0, {})), IsEmpty());
  for (const Scope scope : {Scope::adapt, Scope::toolkit, Scope::virtual_nodes}) {
    Options options = options_for("v5p-8", 1, {});
    options.scope = scope;
    EXPECT_THAT(problems_with(options), IsEmpty());
  }
}

TEST(ClusterSpec, NotesEachFlagThatHasNoEffect) {
  Options options = options_for("n2-standard-32-1", 1);
  options.num_nodes = "4";
  options.most_chips = "8";
  options.tpu_pool_arguments = "--tags=x";
  options.legacy_lustre_port = true;
  Problems problems;
  EXPECT_THAT(make_spec(problems, "demo", options, {}).pool_arguments, IsEmpty());
  EXPECT_THAT(problems.notes(), AllOf(testing::SizeIs(4), testing::Each(HasSubstr("no effect"))));
}

TEST(ClusterSpec, NotesWhatWorksButSurprises) {
  Options options = options_for("v5p-16", 1, {.reservation = "a,b"});
  options.autoprovisioning = true;
  options.most_chips = "4";
  options.pool_arguments = "--machine-type=ct6e-standard-4t";
  Problems problems;
  make_spec(problems, "demo", options, {});
  EXPECT_THAT(problems.notes(),
              ElementsAre(HasSubstr("no whole slice"), HasSubstr("one reservation"),
                          HasSubstr("change the hardware")));
}

TEST(CustomArguments, AreSplitAsAShellWould) {
  Problems problems;
  EXPECT_THAT(check_arguments(problems, "--custom",
                              "--network net \\\r\n --note='a b' --spot\n--x=${XPK_UNSET:-y}"),
              ElementsAre("--network=net", "--note=a b", "--spot", "--x=y"));
  EXPECT_THAT(problems.all(), IsEmpty());
}

TEST(CustomArguments, AreMergedWithOurListsAndOtherwiseComeLast) {
  const Strings custom = {"--labels=team=ml,a=2", "--num-nodes=3", "--spot", "--labels=b=1"};
  EXPECT_THAT(
      with_custom({"--labels=a=1,ours=x", "--num-nodes=1", "--spot"}, custom),
      ElementsAre("--labels=ours=x,team=ml,a=2,b=1", "--num-nodes=1", "--spot", "--num-nodes=3"));
}

TEST(CustomArguments, TheLastValueCounts) {
  const Strings flags = {"--size=1", "--size=2", "--spot", "--no-spot", "--fast"};
  EXPECT_EQ(value_of(flags, "--size"), "2");
  EXPECT_EQ(value_of(flags, "--spot"), std::nullopt);
  EXPECT_EQ(value_of(flags, "--fast"), "");
}

}  // namespace
}  // namespace xpk::cluster
