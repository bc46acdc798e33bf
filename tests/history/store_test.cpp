#include "xpk/history/store.hpp"

#include "support/support.hpp"

namespace xpk::history {
namespace {

using namespace std::chrono_literals;
using enum kube::WorkloadState;
using testing::ElementsAre;
using testing::HasSubstr;

struct Keeping : testing::Test {
  TemporaryFolder folder;
  Strings complaints;
  Store store{folder.path() / "history",
              [this](const Error& error) { complaints.emplace_back(error.what()); }};
  Place place{.cluster = "demo", .space = "default", .context = {.name = "mine"}};
  WallTime start = *parse_time("2026-01-31T00:00:00Z");

  void add(const std::string& name, std::chrono::seconds after = 0s) {
    store.add({.name = name,
               .submitted = "",
               .place = place,
               .jobs = {{.name = name, .uid = "uid-" + name}}},
              start + after);
  }
  void see(kube::WorkloadState state, bool is_active = true) const {
    store.learn(
        place,
        std::array{kube::Workload{
            .name = "train", .owner_uid = "uid-train", .is_active = is_active, .state = state}});
  }
  Job job() const { return store.named("train", place).at(0).jobs.at(0); }
  Path file() const {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      if (entry.path().extension() == ".json") return entry.path();
    }
    return {};
  }
};

TEST_F(Keeping, AnOutcomeIsUnknownUntilAnEndIsSeenAndThenStays) {
  add("train");
  see(running);
  EXPECT_EQ(job().outcome, "unknown");
  see(succeeded);
  see(running);
  store.learn(place, {}, start + 24h);
  EXPECT_EQ(job().outcome, "succeeded");
  EXPECT_EQ(std::filesystem::status(file()).permissions(), std::filesystem::perms(0600));
}

TEST_F(Keeping, OneThatWasPastItsTimeLimitCanStillSucceed) {
  add("train");
  see(failed, /*is_active=*/false);
  EXPECT_EQ(job().outcome, "failed");
  see(succeeded);
  EXPECT_EQ(job().outcome, "succeeded");
}

TEST_F(Keeping, AListWithoutAWorkloadSettlesItOnlyOnceKueueHasHadTime) {
  add("train");
  store.learn(place, {}, start + 1min);
  EXPECT_FALSE(job().is_settled);
  store.learn(place, {}, start + 1h);
  EXPECT_TRUE(job().is_settled);
  EXPECT_EQ(job().outcome, "unknown");
}

TEST_F(Keeping, RunsAreFoundByTimeAndByExactNameAndPlace) {
  add("train");
  add("train-1", 1h);
  EXPECT_EQ(store.since(start).size(), 2U);
  EXPECT_EQ(store.since(start + 1s).at(0).name, "train-1");
  EXPECT_EQ(store.named("train", std::nullopt).size(), 1U);
  place.space = "vision";
  EXPECT_TRUE(store.named("train", place).empty());
}

TEST_F(Keeping, AFileThatCannotBeReadIsNamedAndLeftAsItIs) {
  add("train");
  for (const char* text : {R"({"format": 2})", "{"}) {
    write_file(file(), text);
    see(succeeded);
    EXPECT_EQ(read_file(file()), text);
  }
  EXPECT_THAT(complaints, ElementsAre(HasSubstr("has format 2"), HasSubstr("is damaged")));
}

/// This text stays as it is: every later release has to open it.
TEST(HistoryFormat, OneOpensWhole) {
  const std::string text = R"({
    "format": 1, "name": "lr", "submitted": "2026-01-31T00:00:00Z", "hardware": "1 slice of v5p-8",
    "place": {"cluster": "demo", "namespace": "vision", "team": "vision", "context": "gke_p_us-east5_demo",
              "kubeconfig": "/k", "project": "p", "location": "us-east5", "zone": "us-east5-a"},
    "ran": {"spec": "xpk: workload create\n", "withheld": ["HF_TOKEN"], "image": "i@sha256:00", "files": "a.tar",
            "commit": "abc", "dirty": true},
    "workloads": [{"name": "lr-0", "uid": "u", "outcome": "failed", "message": "m", "ended": "2026-01-31T01:00:00Z",
                   "settled": true, "sweep": {"name": "lr", "index": 0, "size": 2, "values": ["LR=1"], "digest": "d",
                                              "run": "r"}}]})";
  EXPECT_EQ(Json::parse(Entry::parse(text, "the test").text()), Json::parse(text));
}

}  // namespace
}  // namespace xpk::history
