#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/support.hpp"
#include "xpk/board/view.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/quota.hpp"

namespace xpk::board {
namespace {

using Key = process::Screen::Key;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Slices of one VM. Team t0 runs on the first, the second is cordoned, and the last has no node.
Snapshot snapshot_of(int slices, int teams, int waiting) {
  const hardware::Device device = hardware::find_device("v5p-8").value();
  Snapshot snapshot{.pools = {{.name = "v5p-8", .device = device, .vms = slices}}};
  for (int index = 0; index < slices - 1; ++index) {
    snapshot.nodes.push_back({.name = fmt::format("n{}", index),
                              .pool = fmt::format("demo-np-{}", index),
                              .machine_type = device.machine_type,
                              .is_cordoned = index == 1});
  }
  snapshot.pods = {{.node = "n0", .tenant = "t0/train", .space = "t0"},
                   {.node = "n2", .tenant = "", .space = "kube-system"}};
  for (int index = 0; index < teams; ++index) {
    const queueing::Team team{.name = fmt::format("t{}", index)};
    Json& queue = snapshot.cluster_queues.emplace_back(
        kube::object("", "ClusterQueue", team.queue().cluster_queue));
    team.mark(queue);
    queue["spec"]["resourceGroups"] = queueing::with_quotas({}, "4xv5p-8", {{"google.com/tpu", 4}});
    queue["status"]["flavorsReservation"] =
        R"([{"name": "4xv5p-8", "resources": [{"name": "google.com/tpu", "total": "12"}]}])"_json;
  }
  for (int index = 0; index < waiting; ++index) {
    snapshot.waiting.push_back(
        {.name = fmt::format("job-{:04}", index),
         .space = "t0",
         .created = "2026-01-01T00:00:00Z",
         .rank = index == 2 ? 1000 : 500,
         .message = "couldn't assign flavors to pod set a: insufficient unused quota for x"});
  }
  return snapshot;
}

std::string text_of(const std::vector<process::Line>& lines) {
  std::string text;
  for (const process::Line& line : lines) {
    for (const process::Span& span : line) text += span.text;
    text += "\n";
  }
  return text;
}

TEST(Board, TellsBusyBrokenIdleAndAbsentSlicesApart) {
  const Board board = Board::of("demo", snapshot_of(4, 1, 3));
  const std::string text = as_text(board, {});
  EXPECT_THAT(text,
              HasSubstr("v5p-8  1 busy, 1 idle, 1 broken, 1 with no nodes\n A   !   .   _\n"));
  EXPECT_THAT(text, testing::ContainsRegex("A t0 +v5p-8 +=+[+]+ +12/4"));
  const Json document = json_of(board);
  EXPECT_EQ(
      at(document, "/pools/0/slices/0"),
      R"({"name": "demo-np-0", "state": "busy", "teams": ["t0"], "workloads": ["t0/train"]})"_json);
  EXPECT_EQ(at(document, "/teams/0/pools/0/borrowed"), 8);
}

TEST(Board, TheQueueIsByPriorityAndSaysWhatEachWaitsFor) {
  const Board board = Board::of("demo", snapshot_of(4, 1, 3));
  Strings names;
  for (const Board::Waiter& waiter : board.queue) names.push_back(waiter.workload.name);
  EXPECT_THAT(names, ElementsAre("job-0002", "job-0000", "job-0001"));
  EXPECT_EQ(board.queue.front().cause, "quota_in_use");
}

TEST(Board, AMemberIsNotToldThatOthersSlicesAreIdle) {
  Snapshot snapshot = snapshot_of(4, 1, 0);
  snapshot.only_space = "t0";
  EXPECT_THAT(as_text(Board::of("demo", snapshot), {}),
              HasSubstr("1 busy, 1 broken, 1 with no nodes\n A   !   ?   _\n"));
}

TEST(View, FitsEveryScreenAndKeepsOutWhatCouldDriveIt) {
  Snapshot snapshot = snapshot_of(256, 50, 500);
  snapshot.waiting[2].name = "\x1b[2J\u202eright to left\u202c" + std::string(300, 'x');
  const Board board = Board::of("demo", snapshot);
  for (const auto& [columns, rows] :
       {std::pair(80, 24), {200, 50}, {159, 10}, {160, 60}, {1, 1}, {20, 3}}) {
    const std::vector<process::Line> drawn = View().draw(board, columns, rows, {});
    EXPECT_EQ(std::ssize(drawn), rows);
    const std::string text = text_of(drawn);
    EXPECT_TRUE(
        std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
    for (const std::string_view line : lines(text))
      EXPECT_LE(std::ssize(line), std::max(columns, 80)) << line;
  }
}

TEST(View, TheArrowsScrollThePanelThatTabHasChosen) {
  const Board board = Board::of("demo", snapshot_of(256, 50, 500));
  View view;
  const auto after = [&](Key key) {
    view.press(key);
    return text_of(view.draw(board, 80, 24, {}));
  };
  EXPECT_THAT(after(Key::up), HasSubstr("job-0002"));
  EXPECT_THAT(after(Key::down), Not(HasSubstr("job-0002")));
  after(Key::tab);
  EXPECT_THAT(after(Key::tab), testing::AllOf(HasSubstr("> Teams"), HasSubstr("A t0 ")));
  EXPECT_THAT(after(Key::page_down), Not(HasSubstr("A t0 ")));
}

}  // namespace
}  // namespace xpk::board
