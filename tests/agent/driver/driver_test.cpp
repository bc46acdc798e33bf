#include <random>

#include "agent/examples.hpp"
#include "xpk/agent/driver/round.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::agent {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The driver's parts over objects in memory, in a cluster with a quota of 16 chips.
struct DriverRig : testing::Test {
  DriverRig() {
    store(resource::cluster_queues, parse_yaml(R"(
        metadata: {name: cluster-queue}
        spec: {resourceGroups: [{flavors: [{name: 2xv5p-16, resources: [{name: google.com/tpu, nominalQuota: 16}]}]}]})",
                                               "queue"));
    store(resource::local_queues,
          {{"metadata", {{"name", "multislice-queue"}, {"namespace", "default"}}},
           {"spec", {{"clusterQueue", "cluster-queue"}}}});
    for (const auto& [name, value] : {std::pair("medium", 500), {"high", 750}})
      store(resource::priority_classes, {{"metadata", {{"name", name}}}, {"value", value}});
  }

  void store(Resource kind, Json object) {
    object["metadata"]["resourceVersion"] = std::to_string(++version);
    object["metadata"].emplace("uid", "uid-" + std::to_string(version));
    if (Objects* objects = cluster.of(kind)) (*objects)[key_of(object)] = object;
  }

  /// Lets the driver work until it has nothing to write.
  void settle() {
    alarm = {};
    for (int passes = 0; passes < 1000; ++passes) {
      cluster.note_failures(now);
      Round round{.cluster = cluster, .now = now, .alarm = alarm};
      for (const auto part : driver_parts) {
        if (round.writes.empty()) part(round);
      }
      if (round.writes.empty()) return;
      for (const auto& [verb, kind, object] : round.writes) {
        if (verb == Write::Verb::remove) {
          cluster.of(kind)->erase(key_of(object));
        } else {
          store(kind, object);
        }
      }
    }
    FAIL() << "the driver does not come to rest";
  }

  void submit(const Json& jobset) {
    store(resource::jobsets, jobset);
    settle();
  }
  void pass(std::chrono::milliseconds time) {
    now += time;
    settle();
  }

  Json& jobset(const std::string& name) { return cluster.jobsets.at("default/" + name); }
  Json& job(const std::string& name) { return cluster.jobs.at("default/" + name); }
  Json& record(const std::string& name) {
    return cluster.workloads.at("default/" +
                                kube::workload_name_for("JobSet", name, "uid-of-" + name));
  }
  std::string state(const std::string& name) {
    return std::string(kube::name_of(kube::Workload::parse(record(name)).state));
  }
  std::string message(const std::string& name) {
    return kube::Workload::parse(record(name)).message;
  }

  void end_job(const std::string& name, const char* type, const char* reason = "") {
    job(name)["status"] = {
        {"conditions", Json::array({{{"type", type}, {"status", "True"}, {"reason", reason}}})}};
    settle();
  }
  Strings running_jobs() const {
    Strings names;
    for (const auto& [key, one] : cluster.jobs) {
      if (!flag_at(one, "/spec/suspend") && at(one, "/status/conditions").empty())
        names.push_back(kube::name_of(one));
    }
    return names;
  }

  static Json restartable(const std::string& name) {
    return examples::jobset(name, "v5p-16", 2, [](auto& options) { options.max_restarts = "1"; });
  }

  Snapshot cluster;
  WallTime now = WallTime(1000h);
  Alarm alarm;
  int version = 0;
};

TEST_F(DriverRig, PodsAreKeptToTheNodesOfTheirFlavor) {
  store(resource::flavors,
        parse_yaml("{metadata: {name: 2xv5p-16}, spec: {nodeLabels: {rack: one}}}", "flavor"));
  submit(examples::jobset("a", "v5p-16", 2));
  submit(examples::jobset("b", "v5p-16", 1));
  end_job("a-slice-job-0", "Complete");
  end_job("a-slice-job-1", "Complete");
  for (const char* name : {"a-slice-job-0", "b-slice-job-0"})
    EXPECT_EQ(text_at(job(name), "/spec/template/spec/nodeSelector/rack"), "one") << name;
}

TEST_F(DriverRig, AnAdmittedJobSetGetsItsJobsAndSetsNoAlarm) {
  submit(examples::jobset("a", "v5p-16", 2));
  EXPECT_THAT(running_jobs(), ElementsAre("a-slice-job-0", "a-slice-job-1"));
  EXPECT_EQ(state("a"), "running");
  EXPECT_EQ(alarm.time(), std::nullopt);
  EXPECT_EQ(
      at(cluster.cluster_queues.begin()->second, "/status/flavorsReservation/0/resources/0/total"),
      "16");
}

TEST_F(DriverRig, ASmallerWorkloadPassesOneThatDoesNotFitAndNothingIsPreempted) {
  submit(examples::jobset("a", "v5p-16", 1));
  submit(examples::jobset("big", "v5p-16", 2, [](auto& options) { options.priority = "high"; }));
  submit(examples::jobset("small", "v5p-16", 1));
  EXPECT_THAT(running_jobs(), ElementsAre("a-slice-job-0", "small-slice-job-0"));
  EXPECT_THAT(message("big"), HasSubstr("in flavor 2xv5p-16, 16 more needed"));
}

TEST_F(DriverRig, SaysWhyAWorkloadCanNeverBeAdmitted) {
  submit(examples::jobset("huge", "v5p-16", 5));
  submit(examples::jobset("cpus", "n2-standard-32-1", 1));
  submit(
      examples::jobset("lost", "v5p-16", 1, [](auto& options) { options.queue.name = "other"; }));
  EXPECT_THAT(message("huge"), HasSubstr("(40) > maximum capacity (16)"));
  EXPECT_THAT(message("cpus"), HasSubstr("resource cpu unavailable in ClusterQueue"));
  EXPECT_EQ(message("lost"), "LocalQueue other doesn't exist");
  EXPECT_THAT(running_jobs(), IsEmpty());
}

TEST_F(DriverRig, AStoppedQueueAdmitsNothing) {
  cluster.cluster_queues.begin()->second["spec"]["stopPolicy"] = "Hold";
  submit(examples::jobset("a", "v5p-16", 1));
  EXPECT_EQ(message("a"), "ClusterQueue cluster-queue is inactive");
  EXPECT_FALSE(kube::condition_holds(cluster.local_queues.begin()->second, "Active"));
}

TEST_F(DriverRig, AsInKueueWorkUnderARenamedFlavorStopsCounting) {
  submit(examples::jobset("a", "v5p-16", 2));
  Json& flavor = cluster.cluster_queues.begin()->second["spec"]["resourceGroups"][0]["flavors"][0];
  flavor["name"] = "3xv5p-16";
  flavor["resources"][0]["nominalQuota"] = 24;
  submit(examples::jobset("b", "v5p-16", 2));
  EXPECT_EQ(state("b"), "running");
}

TEST_F(DriverRig, AllWorkloadsTogetherStayWithinTheLimitOnContainers) {
  cluster.cluster_queues.begin()
      ->second["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0]["nominalQuota"] = 4096;
  submit(examples::jobset("a", "v5p-16", 60));
  submit(examples::jobset("b", "v5p-16", 5));
  EXPECT_THAT(message("b"), HasSubstr("containers in flavor this-machine, 2 more needed"));
}

TEST_F(DriverRig, SucceedsOnceAllJobsHaveAndGoesAfterItsTtl) {
  submit(examples::jobset("a", "v5p-16", 2, [](auto& options) { options.ttl_seconds = "60"; }));
  end_job("a-slice-job-0", "Complete");
  EXPECT_EQ(state("a"), "running");
  end_job("a-slice-job-1", "Complete");
  EXPECT_EQ(state("a"), "succeeded");
  EXPECT_EQ(alarm.time(), now + 60s);
  pass(60s);
  EXPECT_THAT(cluster.jobsets, IsEmpty());
}

TEST_F(DriverRig, AnySuccessStopsTheOtherJobs) {
  Json any = examples::jobset("a", "v5p-16", 2);
  any["spec"]["successPolicy"]["operator"] = "Any";
  submit(any);
  end_job("a-slice-job-1", "Complete");
  EXPECT_EQ(state("a"), "succeeded");
  EXPECT_THAT(running_jobs(), IsEmpty());
}

TEST_F(DriverRig, RestartsAllJobsUntilItHasNoRestartsLeft) {
  submit(restartable("a"));
  end_job("a-slice-job-1", "FailureTarget", "BackoffLimitExceeded");
  pass(1s);
  EXPECT_THAT(running_jobs(), ElementsAre("a-slice-job-0", "a-slice-job-1"));
  EXPECT_EQ(entry_at(job("a-slice-job-0"), "/metadata/labels", kube::label::attempt), "1");

  end_job("a-slice-job-1", "Failed", "BackoffLimitExceeded");
  pass(1s);
  EXPECT_EQ(
      message("a"),
      "jobset failed due to reaching max number of restarts (first failed job: a-slice-job-1)");
  EXPECT_EQ(cluster.jobs.size(), 1) << "the failed Job stays, for its pods";
}

TEST_F(DriverRig, TheUsersErrorCountsEvenIfAPeersAbortIsRecordedJustBefore) {
  submit(restartable("a"));
  end_job("a-slice-job-1", "FailureTarget", "BackoffLimitExceeded");
  pass(100ms);
  end_job("a-slice-job-0", "FailureTarget", "PodFailurePolicy");
  EXPECT_EQ(message("a"),
            "applying FailJobSet failure policy action (first failed job: a-slice-job-0)");
  EXPECT_EQ(at(jobset("a"), "/status/restarts"), 0);
}

TEST_F(DriverRig, ARuleCanRestartWithoutCounting) {
  Json patient = examples::jobset("a", "v5p-16", 1);
  patient["spec"]["failurePolicy"]["rules"][0]["action"] = "RestartJobSetAndIgnoreMaxRestarts";
  submit(patient);
  for (int round = 0; round < 3; ++round) end_job("a-slice-job-0", "Failed", "PodFailurePolicy");
  EXPECT_EQ(at(jobset("a"), "/status/restarts"), 3);
  EXPECT_EQ(state("a"), "running");
}

TEST_F(DriverRig, WithoutAPolicyOrAQueueItRunsAtOnceAndFailsAtOnce) {
  Json plain = examples::jobset("a", "v5p-16", 1);
  plain["metadata"].erase("labels");
  plain["spec"].erase("failurePolicy");
  submit(plain);
  EXPECT_THAT(cluster.workloads, IsEmpty());
  end_job("a-slice-job-0", "Failed");
  EXPECT_EQ(at(kube::find_condition(jobset("a"), "Failed"), "/reason"), "FailedJobs");
}

TEST_F(DriverRig, JobsThatFollowOthersWaitForThem) {
  Json chain = examples::jobset("a", "v5p-8", 1);
  Json& jobs = chain["spec"]["replicatedJobs"];
  for (const char* name : {"second", "third"}) jobs.emplace_back(Json(jobs[0]))["name"] = name;
  jobs[2]["dependsOn"][0] = {{"name", "slice-job"}, {"status", "Complete"}};
  chain["spec"]["startupPolicy"]["startupPolicyOrder"] = "InOrder";
  submit(chain);
  EXPECT_THAT(running_jobs(), ElementsAre("a-slice-job-0"));
  for (const char* name : {"a-slice-job-0", "a-second-0"}) job(name)["status"]["ready"] = 1;
  settle();
  EXPECT_THAT(running_jobs(), ElementsAre("a-second-0", "a-slice-job-0"));
  end_job("a-slice-job-0", "Complete");
  EXPECT_THAT(running_jobs(), ElementsAre("a-second-0", "a-third-0"));
}

TEST_F(DriverRig, ASuspendedWorkloadKeepsItsQuotaUntilItsPodsAreGone) {
  submit(examples::jobset("a", "v5p-16", 2));
  submit(examples::jobset("b", "v5p-16", 2));
  job("a-slice-job-0")["status"]["active"] = 2;
  settle();
  record("a")["spec"]["active"] = false;
  settle();
  EXPECT_EQ(state("a"), "suspended");
  EXPECT_THAT(running_jobs(), IsEmpty());

  job("a-slice-job-0")["status"]["active"] = 0;
  settle();
  EXPECT_THAT(running_jobs(), ElementsAre("b-slice-job-0", "b-slice-job-1"));
}

TEST_F(DriverRig, ATimeLimitCountsOnlyAdmittedTimeAndStartsOverOnResume) {
  Json limited = examples::jobset("a", "v5p-16", 1);
  limited["metadata"]["labels"]["kueue.x-k8s.io/max-exec-time-seconds"] = "100";
  submit(limited);
  const auto switch_to = [&](bool is_active) {
    record("a")["spec"]["active"] = is_active;
    settle();
  };
  pass(70s);
  switch_to(false);
  pass(1h);
  switch_to(true);
  EXPECT_EQ(alarm.time(), now + 30s);
  pass(30s);
  EXPECT_EQ(state("a"), "failed");
  EXPECT_THAT(running_jobs(), IsEmpty());

  switch_to(true);
  EXPECT_EQ(state("a"), "running");
  EXPECT_EQ(alarm.time(), now + 100s);
}

TEST_F(DriverRig, ABatchJobIsQueuedLikeAJobSet) {
  submit(examples::jobset("a", "v5p-16", 2));
  Json batch = at(jobset("a"), "/spec/replicatedJobs/0/template");
  batch["metadata"] = {{"name", "batch"},
                       {"namespace", "default"},
                       {"labels", {{kube::label::queue, "multislice-queue"}}}};
  store(resource::jobs, batch);
  settle();
  EXPECT_TRUE(flag_at(job("batch"), "/spec/suspend"));
  end_job("a-slice-job-0", "Failed", "PodFailurePolicy");
  EXPECT_THAT(running_jobs(), ElementsAre("batch"));
}

TEST_F(DriverRig, WhateverHappensWhatRunsIsWholeAndFitsAndNothingThatFitsWaits) {
  std::mt19937 random(15);  // NOLINT(cert-*): the test is to be repeatable.
  const std::vector<Json> shapes = {examples::jobset("w", "v5p-16", 1), restartable("w")};
  Strings names;
  for (int step = 0; step < 40; ++step) {
    const Strings running = running_jobs();
    if (const auto choice = random() % 4; choice == 0 || names.empty()) {
      Json next = shapes[random() % 2];
      names.push_back("w" + std::to_string(step));
      next["metadata"].update({{"name", names.back()}, {"uid", "uid-of-" + names.back()}});
      submit(next);
    } else if (choice == 1 || running.empty()) {
      Json& active = record(names[random() % names.size()])["spec"]["active"];
      active = active == false;
    } else {
      end_job(running[random() % running.size()], choice == 2 ? "Complete" : "Failed");
    }
    pass(1s);
    std::int64_t used = 0;
    std::int64_t least_wanted = 3;
    for (const std::string& name : names) {
      const std::int64_t slices = number_at(jobset(name), "/spec/replicatedJobs/0/replicas");
      if (state(name) == "running") used += slices;
      if (state(name) == "queued" || state(name) == "evicted")
        least_wanted = std::min(least_wanted, slices);
    }
    ASSERT_LE(used, 2) << step;
    ASSERT_LE(std::ssize(running_jobs()), used) << step;
    ASSERT_GT(used + least_wanted, 2) << step;
  }
}

}  // namespace
}  // namespace xpk::agent
