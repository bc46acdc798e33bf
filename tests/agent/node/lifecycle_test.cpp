#include "xpk/agent/node/lifecycle.hpp"

#include "support/support.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::agent {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

struct PodLife : testing::Test {
  void begin(const std::string& spec) {
    Json pod = {{"spec", {{"restartPolicy", "Never"}, {"terminationGracePeriodSeconds", 30}}}};
    pod["spec"].update(parse_yaml(spec, "pod"));
    life.emplace(pod, now);
  }

  /// Such as "start main".
  Strings orders(std::chrono::seconds later = {}) {
    constexpr auto verbs = std::to_array({"start ", "terminate ", "kill "});
    now += later;
    alarm = {};
    Strings words;
    for (const auto& [kind, container] : life->advance(now, alarm))
      words.push_back(verbs.at(static_cast<std::size_t>(kind)) + container);
    return words;
  }
  Strings after_exit(const std::string& container, int code) {
    life->exited(container, code, now);
    return orders();
  }
  Json status(const char* path) const { return at(life->status(), path); }

  std::optional<Lifecycle> life;
  WallTime now = WallTime(1000h);
  Alarm alarm;
};

constexpr auto with_helpers = R"(
    initContainers: [{name: first}, {name: sidecar, restartPolicy: Always}, {name: second}]
    containers: [{name: a}, {name: b}])";

TEST_F(PodLife, InitContainersGoInOrderAndSidecarsStopLast) {
  begin(with_helpers);
  EXPECT_THAT(orders(), ElementsAre("start first"));
  EXPECT_EQ(status("/containerStatuses/0/state/waiting/reason"), "PodInitializing");
  EXPECT_THAT(after_exit("first", 0), ElementsAre("start sidecar", "start second"));
  EXPECT_THAT(after_exit("second", 0), ElementsAre("start a", "start b"));
  EXPECT_TRUE(kube::condition_holds({{"status", life->status()}}, "Ready"));
  EXPECT_EQ(alarm.time(), std::nullopt);

  EXPECT_THAT(after_exit("a", 0), IsEmpty());
  EXPECT_THAT(after_exit("b", 0), ElementsAre("terminate sidecar"));
  EXPECT_EQ(status("/phase"), "Running");
  EXPECT_THAT(after_exit("sidecar", 143), IsEmpty());
  EXPECT_EQ(status("/phase"), "Succeeded");
}

TEST_F(PodLife, AFailedInitContainerFailsThePod) {
  begin(with_helpers);
  orders();
  EXPECT_THAT(after_exit("first", 3), IsEmpty());
  EXPECT_TRUE(life->has_ended());
  EXPECT_EQ(status("/phase"), "Failed");
  EXPECT_EQ(status("/initContainerStatuses/0/state/terminated/exitCode"), 3);
}

TEST_F(PodLife, StoppingSendsSigtermOnceAndSigkillAtTheDeadline) {
  begin("{initContainers: [{name: sidecar, restartPolicy: Always}], containers: [{name: a}]}");
  orders();
  life->stop(now + 10s);
  EXPECT_THAT(orders(), ElementsAre("terminate a"));
  life->stop(now + 20s);
  EXPECT_THAT(orders(9s), IsEmpty());
  EXPECT_THAT(orders(1s), ElementsAre("kill sidecar", "kill a"));
  after_exit("a", 137);
  after_exit("sidecar", 137);
  EXPECT_EQ(status("/phase"), "Failed");
}

TEST_F(PodLife, OnFailureRestartsAContainerAfterAGrowingPause) {
  begin("{restartPolicy: OnFailure, containers: [{name: a}]}");
  orders();
  EXPECT_THAT(after_exit("a", 1), IsEmpty());
  EXPECT_EQ(status("/containerStatuses/0/state/waiting/reason"), "CrashLoopBackOff");
  EXPECT_THAT(orders(1s), ElementsAre("start a"));
  after_exit("a", 1);
  EXPECT_EQ(alarm.time(), now + 2s);
  orders(2s);
  after_exit("a", 0);
  EXPECT_EQ(status("/phase"), "Succeeded");
  EXPECT_EQ(status("/containerStatuses/0/restartCount"), 2);
}

TEST_F(PodLife, AContainerThatCannotStartSaysWhyAndIsTriedAgain) {
  begin("containers: [{name: a}]");
  orders();
  life->hold_back("a", "secret not found", now);
  EXPECT_EQ(status("/containerStatuses/0/state/waiting/message"), "secret not found");
  EXPECT_EQ(status("/phase"), "Pending");
  EXPECT_THAT(orders(1s), ElementsAre("start a"));
}

TEST_F(PodLife, ItsOwnDeadlineFailsItWhateverItExitsWith) {
  begin("{activeDeadlineSeconds: 5, containers: [{name: a}]}");
  orders();
  EXPECT_THAT(orders(5s), ElementsAre("terminate a"));
  after_exit("a", 0);
  EXPECT_EQ(status("/phase"), "Failed");
  EXPECT_EQ(status("/reason"), "DeadlineExceeded");
}

TEST_F(PodLife, LosingItsNodeIsADisruption) {
  begin("containers: [{name: a}]");
  orders();
  life->lose_node(now);
  EXPECT_THAT(orders(), ElementsAre("terminate a"));
  EXPECT_TRUE(kube::condition_holds({{"status", life->status()}}, "DisruptionTarget"));
}

TEST_F(PodLife, OnlyAPodThatHadStartedIsLostWithItsAgent) {
  begin("containers: [{name: a}, {name: b}]");
  EXPECT_EQ(status_of_lost_pod({{"status", life->status()}}, now), Json());
  orders();
  after_exit("a", 0);
  const Json lost = status_of_lost_pod({{"status", life->status()}}, now);
  EXPECT_EQ(lost["phase"], "Failed");
  EXPECT_EQ(at(lost, "/containerStatuses/0/state/terminated/exitCode"), 0);
  EXPECT_EQ(at(lost, "/containerStatuses/1/state/terminated/exitCode"), 137);
}

}  // namespace
}  // namespace xpk::agent
