#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cluster/shared_world.hpp"
#include "xpk/cluster/teams/members.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

struct Teams : SharedWorld {
  std::string refusal_of(const TeamOptions& options) {
    return test::error_of([&] { set(options); });
  }

  /// Takes the steps one object at a time, as kubectl does.
  void apply_watching_the_sum(const plan::Plan& plan) {
    for (const plan::Step& step : plan.steps()) {
      for (const Json& object : plan::stored_objects(
               plan::Plan({{.title = "", .action = step.action, .effect = step.effect}}))) {
        const std::int64_t before = tpus_in_queues();
        world.contents.overlay({&object, 1});
        std::int64_t recorded = 0;
        for (const access::Pool& pool : records().pools()) recorded += pool.chips();
        ASSERT_LE(tpus_in_queues(), std::max(recorded, before)) << step.title;
      }
    }
  }

  std::int64_t tpus_in_queues() const {
    double sum = 0;
    for (const Json& queue : world.contents.all("ClusterQueue")) {
      for (const queueing::Quota& quota : queueing::quotas_of(queue))
        sum += queueing::amount_of(quota.nominal) / 1000;
    }
    return static_cast<std::int64_t>(sum);
  }
};

TEST_F(Teams, TheDefaultQueueKeepsWhatNoTeamHasAndAllLendToEachOther) {
  set({.name = "vision", .quotas = {"V5P-16=8"}, .borrow = "16"});
  EXPECT_THAT(quotas(), ElementsAre("vision v5p-16 8", "default v5p-16 24"));
  for (const char* queue : {"team-vision", "cluster-queue"}) {
    EXPECT_EQ(at(spec_at("ClusterQueue", queue), "/cohortName"), "xpk-teams");
    EXPECT_EQ(at(spec_at("ClusterQueue", queue), "/preemption/reclaimWithinCohort"), "Any");
  }
  EXPECT_EQ(at(spec_at("ClusterQueue", "team-vision"),
               "/resourceGroups/0/flavors/0/resources/0/borrowingLimit"),
            16);
  EXPECT_THAT(test::titles(world.plan(options_for("v5p-16", 4))), IsEmpty());
}

TEST_F(Teams, AFlagThatIsLeftOutKeepsWhatTheTeamHas) {
  set({.name = "vision",
       .quotas = {"v5p-16=8"},
       .borrow = "0",
       .max_time = "24h",
       .members = {"user:a@example.com"}});
  EXPECT_THAT(test::titles(plan_of({.set = {team_of({.name = "vision"})}})), IsEmpty());
  set({.name = "vision", .borrow = "unlimited", .members = {"Group: g@example.com"}});
  const queueing::Team team = queueing::Team::among(world.contents.objects).at(0);
  EXPECT_EQ(team.max_time, std::chrono::hours(24));
  EXPECT_EQ(team.quota.at("v5p-16"), 8);
  EXPECT_THAT(spec_at("ClusterQueue", "team-vision").dump(), Not(HasSubstr("borrowingLimit")));
  EXPECT_THAT(members_of("vision", world.contents.objects),
              ElementsAre("user:a@example.com", "group:g@example.com"));
  set({.name = "vision", .removed_members = {"user:a@example.com", "group:g@example.com"}});
  EXPECT_THAT(members_of("vision", world.contents.objects), IsEmpty());
}

TEST_F(Teams, BadInputGetsItsCause) {
  EXPECT_THAT(
      refusal_of({.name = "a", .quotas = {"v5p-16=12"}}),
      HasSubstr("no whole number of slices of v5p-16\nOne has 8 chips. Give team a 8 or 16."));
  EXPECT_THAT(refusal_of({.name = "a", .quotas = {"v6e-16=16"}}),
              HasSubstr("has no pool v6e-16\nIt has v5p-16."));
  EXPECT_THAT(refusal_of({.name = "a", .quotas = {"v5p-16=40"}}),
              HasSubstr("would have 40 chips of v5p-16, and the cluster has 32"));
  EXPECT_THAT(refusal_of({.name = "a", .quotas = {"v5p-16"}}), HasSubstr("--quota cannot be"));
  EXPECT_THAT(refusal_of({.name = "a", .members = {"a@example.com"}}), HasSubstr("user:ADDRESS"));
  EXPECT_THAT(refusal_of({.name = "a", .members = {"group:system:authenticated"}}),
              HasSubstr("anyone with a Google account"));
  for (const char* name : {"default", "kube-system", "kueue-system"})
    EXPECT_THAT(refusal_of({.name = name}), HasSubstr("cannot be a team"));
  world.put(kube::object("v1", "Namespace", "theirs"));
  EXPECT_THAT(refusal_of({.name = "theirs"}), HasSubstr("xpk did not make it for a team"));
}

TEST_F(Teams, AShrinkBelowTheirQuotasIsRefusedWithTheFigures) {
  create(added(options_for("v6e-16", 2)));
  set({.name = "speech", .quotas = {"v5p-16=16", "v6e-16=16"}});
  set({.name = "vision", .quotas = {"v5p-16=8"}});
  const auto refusal = [&](const Spec& spec) { return test::error_of([&] { world.plan(spec); }); };
  EXPECT_THAT(refusal(spec_of(options_for("v5p-16", 2))),
              HasSubstr("the teams have 24 chips of v5p-16, and the cluster would have 16\nTheir "
                        "quotas: speech 16, vision 8."));
  EXPECT_THAT(refusal(spec_of(options_for("v4-16", 9))), HasSubstr("would have 0"));
  EXPECT_THAT(refusal(removal("v6e-16")), HasSubstr("16 chips of v6e-16-spot"));
  create(options_for("v5p-16", 3));
  EXPECT_THAT(quotas(), ElementsAre("speech v5p-16 16", "speech v6e-16-spot 16", "vision v5p-16 8",
                                    "default v6e-16-spot 16"));
}

TEST_F(Teams, WhileSlicesAreMissingTheLastTeamGetsLess) {
  set({.name = "a", .quotas = {"v5p-16=16"}});
  set({.name = "b", .quotas = {"v5p-16=16"}});
  world.cluster().pools.pop_back();
  const Spec spec = spec_of(options_for("v5p-16", 4));
  const plan::Plan plan = plan_settlement(spec, world.cloud, world.contents, link.context);
  EXPECT_THAT(plan.notes(), ElementsAre(HasSubstr("less than their quota: b")));
  apply_watching_the_sum(plan);
  EXPECT_THAT(quotas(), ElementsAre("a v5p-16 16", "b v5p-16 8"));
  create(spec);
  EXPECT_THAT(quotas(), ElementsAre("a v5p-16 16", "b v5p-16 16"));
}

TEST_F(Teams, TheQuotasNeverAddUpToMoreThanTheClusterHas) {
  std::mt19937 random(19);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int changes = 0;
  for (int round = 0; round < 40; ++round) {
    const auto slices = static_cast<int>(random() % 5);
    try {
      if (random() % 3 == 0) {
        const Options options = options_for("v5p-16", slices + 1);
        const World before = world;
        apply_watching_the_sum(world.plan(options));
        world = before;
        create(options);
      } else {
        apply_watching_the_sum(
            plan_of({.set = {team_of({.name = std::string(1, "abc"[random() % 3]),
                                      .quotas = {"v5p-16=" + std::to_string(slices / 2 * 8)}})}}));
      }
      ++changes;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("the teams"));
    }
    ASSERT_EQ(tpus_in_queues(), records().pools().front().chips());
  }
  EXPECT_GT(changes, 20);
}

TEST_F(Teams, TakingQuotaFromUnderRunningWorkIsAskedAbout) {
  Json queue = world.contents.find(kube::object("", "ClusterQueue", "cluster-queue"));
  queue["status"]["flavorsReservation"] =
      R"([{"name": "4xv5p-16", "resources": [{"name": "google.com/tpu", "total": "24"}]}])"_json;
  world.put(queue);
  const auto losses = [&](const char* quota) {
    return plan_of({.set = {team_of({.name = "a", .quotas = {quota}})}}).losses();
  };
  EXPECT_THAT(losses("v5p-16=8"), IsEmpty());
  EXPECT_THAT(losses("v5p-16=16"),
              ElementsAre(StartsWith(
                  "The quota of default in v5p-16 falls to 16, and its workloads hold 24.")));
  set({.name = "a", .quotas = {"v5p-16=8"}});
  EXPECT_THAT(world.plan(options_for("v5p-16", 3)).losses(),
              Contains(StartsWith("The quota of default in v5p-16 falls to 16")));
}

TEST_F(Teams, RemovalKeepsTheDataAndGivesTheQuotaBackOnceThePodsHaveStopped) {
  set({.name = "a", .quotas = {"v5p-16=8"}});
  Json volume = kube::object("v1", "PersistentVolume", "pvc-1");
  volume["spec"] = {{"persistentVolumeReclaimPolicy", "Delete"},
                    {"claimRef", {{"name", "scratch"}}}};
  const TeamState state{
      .contents = world.contents,
      .leaving = {
          {"a", {.names = {"a/train (running)"}, .volumes = std::vector<Json>(1, volume)}}}};
  const plan::Plan plan = plan_teams({.removed = {"a"}}, state, link);
  EXPECT_THAT(plan.losses(), ElementsAre(HasSubstr("a/train (running)")));
  EXPECT_THAT(plan.notes(), ElementsAre(HasSubstr("a/scratch stays, and is billed")));
  EXPECT_THAT(test::titles(plan),
              ElementsAre("Keep the data of volume pvc-1", "Delete the members of team a",
                          "Delete its jobs", "Delete its namespace", "Wait for its pods to stop",
                          "Lower the quotas that fall", "Share the quota out among the teams",
                          "Delete the queue of a"));
  apply_watching_the_sum(plan);
  EXPECT_THAT(quotas(), ElementsAre("default v5p-16 32"));
  EXPECT_FALSE(spec_at("ClusterQueue", "cluster-queue").contains("cohortName"));
}

TEST_F(Teams, JoinAnAdministratorsCohortAndOwnTheirShareOfTheHeads) {
  Options pathways = options_for("v5p-16", 4);
  pathways.features.pathways = true;
  create(pathways);
  Json queue = world.contents.find(kube::object("", "ClusterQueue", "cluster-queue"));
  queue["spec"]["cohortName"] = "theirs";
  world.put(queue);
  set({.name = "a", .quotas = {"v5p-16=8"}});
  const Json spec = spec_at("ClusterQueue", "team-a");
  EXPECT_EQ(spec["cohortName"], "theirs");
  EXPECT_EQ(at(spec, "/resourceGroups/1/flavors/0/resources/0"),
            R"({"name": "cpu", "nominalQuota": 480, "lendingLimit": 0, "borrowingLimit": 0})"_json);
}

TEST_F(Teams, ALimitOnCpusAndTheRightToReclaimOutliveOtherCommands) {
  Options cpus = added(options_for("n2-standard-32-1", 4));
  cpus.cpu_limit = "64";
  create(cpus);
  set({.name = "a", .quotas = {"n2-standard-32-1=32"}});
  Json queue = world.contents.find(kube::object("", "ClusterQueue", "cluster-queue"));
  queue["spec"]["preemption"]["reclaimWithinCohort"] = "Never";
  world.put(queue);
  create(options_for("v5p-16", 4));
  create(added(options_for("n2-standard-32-1", 4)));
  const Json spec = spec_at("ClusterQueue", "cluster-queue");
  EXPECT_EQ(at(spec, "/resourceGroups/1/flavors/0/resources/0/nominalQuota"), 64 - 30);
  EXPECT_EQ(at(spec, "/preemption/reclaimWithinCohort"), "Any");
  EXPECT_THAT(test::titles(world.plan(cpus)), IsEmpty());
}

}  // namespace
}  // namespace xpk::cluster
