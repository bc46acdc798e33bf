#include "xpk/monitor/watch.hpp"

#include "examples.hpp"
#include "xpk/monitor/stored_logs.hpp"

namespace xpk::monitor {
namespace {

using namespace std::chrono_literals;

constexpr auto refused = "The connection to the server was refused";

std::string list_of(const std::vector<Json>& items) {
  return Json{{"metadata", {{"resourceVersion", "7"}}}, {"items", items}}.dump();
}

std::string change(const char* type, const Json& object) {
  return Json{{"type", type}, {"object", object}}.dump() + "\n";
}

std::string stamped(int nanosecond, const char* text) {
  return fmt::format("2026-01-01T10:00:00.{:09}Z {}\n", nanosecond, text);
}

struct Watching : test::Rig {
  Strings said;
  Strings printed;
  LogReader reader{train, PodChoice::first_worker().within(kube::JobSet::parse(a_jobset())), 5,
                   [this](std::span<const LogLine> lines) {
                     for (const LogLine& line : lines) printed.emplace_back(line.text);
                     return true;
                   }};

  Ending wait(std::chrono::seconds timeout = 1h, LogReader* logs = nullptr) {
    const auto say = [this](const std::string& news) { said.push_back(news); };
    return watch(executor, train, {.jobset = kube::JobSet::parse(a_jobset())},
                 {.timeout = timeout, .say = say, .logs = logs});
  }
  test::FakeRunner::Reply& listing() { return runner.expect("jobsets?limit"); }
  test::FakeRunner::Reply& changes() { return runner.expect("%3Dtrain&watch=1"); }
};

TEST_F(Watching, SeesTheSuccessOfAJobSetThatIsDeletedAtOnce) {
  const Json completed = holding(a_jobset(), "Completed");
  listing().prints(list_of({a_jobset()}));
  changes().prints(change("MODIFIED", completed) + change("DELETED", completed));
  const Ending ending = wait();
  EXPECT_EQ(ending.kind, Ending::Kind::reached);
  EXPECT_EQ(ending.status.summary().state, kube::WorkloadState::succeeded);
  EXPECT_THAT(runner.lines().back(), testing::EndsWith("resourceVersion=7"));
}

TEST_F(Watching, JudgesOnlyAWholeListingAndStartsOverIfItExpires) {
  const Json first_page = {{"metadata", {{"continue", "more"}}}, {"items", Json::array()}};
  runner.expect("continue=more").fails("Error from server (Expired): too old");
  runner.expect("continue=more").prints(list_of({holding(a_jobset(), "Completed")}));
  listing().prints(first_page.dump()).times(2);
  EXPECT_EQ(wait().kind, Ending::Kind::reached);
}

TEST_F(Watching, OutlastsAnOutageOfHoursAndSaysSoOnce) {
  listing().fails(refused).times(1000);
  listing().prints(list_of({holding(a_jobset(), "Failed")}));
  EXPECT_EQ(wait(24h).kind, Ending::Kind::reached);
  EXPECT_THAT(said, ElementsAre(HasSubstr("is running"), HasSubstr("Lost the cluster"),
                                HasSubstr("answers again")));
}

TEST_F(Watching, OutlastsTheRefusalsOfAServerThatIsStartingAndNoOthers) {
  constexpr auto forbidden = "Error from server (Forbidden): no";
  listing().fails(refused);
  listing().fails(forbidden).times(3);
  listing().prints(list_of({holding(a_jobset(), "Completed")}));
  EXPECT_EQ(wait().kind, Ending::Kind::reached);
  listing().fails(refused);
  listing().fails(forbidden).repeatedly();
  EXPECT_THROW(wait(), Error);
}

TEST_F(Watching, AFailedReadIsNotADeletion) {
  listing().fails(refused).repeatedly();
  EXPECT_EQ(wait(60s).kind, Ending::Kind::timed_out);
  EXPECT_EQ(runner.now(), process::Time(60s));
}

TEST_F(Watching, AnotherJobSetOfTheNameMeansThatOursIsGone) {
  listing().prints(list_of({holding(with(a_jobset(), "metadata: {uid: u2}"), "Completed")}));
  EXPECT_EQ(wait().kind, Ending::Kind::deleted);
}

TEST_F(Watching, ListsAgainWhenTheWatchHasExpired) {
  listing().prints(list_of({a_jobset()}));
  changes().prints(change("ERROR", {{"code", 410}}));
  listing().prints(list_of({holding(a_jobset(), "Completed")}));
  EXPECT_EQ(wait().kind, Ending::Kind::reached);
}

TEST_F(Watching, DoesNotWaitForAPermission) {
  listing().fails("Error from server (Forbidden): no");
  EXPECT_THAT(test::error_of([&] { wait(); }), HasSubstr("could not read workload train"));
}

TEST_F(Watching, FollowsALogAcrossAStreamsEndAndReadsItsRestAtTheEnd) {
  runner.expect("%3D0&watch=1").takes(1h);
  runner.expect("pods?limit").prints(list_of({a_pod(0, 0)})).times(2);
  listing().prints(list_of({a_jobset()}));
  changes().prints(change("MODIFIED", holding(a_jobset(), "Completed"))).takes(10s);
  const std::string first = stamped(1, "a") + stamped(3, "b") + stamped(2, "late");
  runner.expect("--follow --tail=5").prints(first);
  runner.expect("--follow --since-time=2026-01-01T10:00:00.000000003Z").takes(1h);
  runner.expect("--timestamps --since-time").prints(first + stamped(3, "b") + stamped(4, "c"));

  wait(1h, &reader);

  EXPECT_THAT(printed, ElementsAre("a", "b", "late", "b", "c"));
}

using ReadingLogs = Watching;

TEST_F(ReadingLogs, ManyPodsAreReadAFewAtATimeAndOneFailureHidesNoOther) {
  std::vector<Json> pods;
  pods.reserve(50);
  for (int worker = 0; worker < 50; ++worker) pods.push_back(a_pod(0, worker));
  runner.expect("logs pod-0-1 ").fails("Error from server (BadRequest): no");
  runner.expect("logs pod-0-2 ").fails("Error from server (NotFound): gone");
  runner.expect("logs pod-0-3 ").fails(refused);
  runner.expect("logs").prints(stamped(1, "a")).takes(1s).times(48);

  EXPECT_THAT(test::error_of([&] { reader.read(executor, pods_of(pods)); }),
              HasSubstr("could not read the log of pod-0-1\n"));
  EXPECT_EQ(printed.size(), 48U);
  EXPECT_EQ(runner.most_at_once(), plan::Executor::most_programs);
}

TEST(PlainLogText, HasNothingThatDrivesATerminal) {
  EXPECT_EQ(plain_log_text("\x1b[1;31mred\x1b[0m\ta\x07\x1b"), "red\ta");
  EXPECT_EQ(plain_log_text("\r10%\r20%\r"), "10%\n20%");
}

TEST(StoredLogs, AreSoughtForThisRunOfExactlyThisPod) {
  const plan::Step read =
      get_stored_logs(train, PodChoice::first_worker().within(kube::JobSet::parse(a_jobset())),
                      "2026-01-01T10:00:00Z", 9);
  EXPECT_THAT(read.first_run()->argv,
              testing::Contains(testing::AllOf(HasSubstr(R"("^train-slice-job-0-0-[a-z0-9]+$")"),
                                               HasSubstr(R"(timestamp>="2026-01-01T10:00:00Z")"))));
}

TEST(StoredLogs, ComeOldestFirstWhateverTheirPayload) {
  Strings texts;
  pass_on_stored_logs(test::printed(R"([{"jsonPayload": {"loss": 1}},
                        {"jsonPayload": {"message": "b"}}, {"textPayload": "a\n"}])"),
                      [&](std::span<const LogLine> lines) {
                        texts.emplace_back(lines[0].text);
                        return true;
                      });
  EXPECT_THAT(texts, ElementsAre("a", "b", R"({"loss":1})"));
}

}  // namespace
}  // namespace xpk::monitor
