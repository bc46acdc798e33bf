#include "xpk/cluster/health.hpp"

#include "cluster/world.hpp"

namespace xpk::cluster {
namespace {

struct Health : testing::Test {
  World world = World::after(options_for("v5p-8", 2));

  Json& object_of(std::string_view kind) {
    return *std::ranges::find(world.contents.objects, kind,
                              [](const Json& object) { return text_at(object, "/kind"); });
  }

  Finding finding(std::string_view subject) const {
    const auto list = [&](std::initializer_list<std::string_view> kinds) {
      Json items = Json::array();
      for (const Json& object : world.contents.objects) {
        if (std::ranges::count(kinds, text_at(object, "/kind")) > 0) items.push_back(object);
      }
      return test::printed(Json{{"items", items}}.dump());
    };
    const std::vector replies = {list({"ConfigMap"}), list({"ClusterQueue"}), list({"LocalQueue"}),
                                 list({}), list({"Deployment"})};
    const std::vector<Finding> findings =
        judge_health({.cluster = "demo", .context = {"c"}}, replies);
    return *std::ranges::find(findings, subject, &Finding::subject);
  }

  std::string repair_after(const Options& options) {
    world = World::after(options);
    std::erase(world.contents.objects, Json(object_of("LocalQueue")));
    return finding("queues").remedy;
  }
};

TEST_F(Health, AControllerWithoutAReadyPodFails) {
  EXPECT_EQ(finding("Kueue").grade, Finding::Grade::failed);
  EXPECT_THAT(finding("Kueue").remedy, HasSubstr("describe pods --namespace=kueue-system"));
}

TEST_F(Health, AnInactiveOrMissingQueueFails) {
  EXPECT_THAT(finding("queues").detail, HasSubstr("with 8 google.com/tpu"));
  object_of("ClusterQueue")["status"]["conditions"][0] = {
      {"type", "Active"}, {"status", "False"}, {"reason", "Stopped"}, {"message", "On hold"}};
  EXPECT_EQ(finding("queues").detail, "cluster-queue is inactive: Stopped: On hold");
  std::erase(world.contents.objects, Json(object_of("ClusterQueue")));
  EXPECT_EQ(finding("queues").detail, "ClusterQueue cluster-queue is missing");
}

TEST_F(Health, WithoutRecordsOfTheHardwareTheRepairIsLookedUp) {
  std::erase_if(world.contents.objects, [](const Json& object) {
    return text_at(object, "/kind") == "ConfigMap" || text_at(object, "/kind") == "LocalQueue";
  });
  EXPECT_EQ(finding("queues").remedy, "xpk cluster adapt --help");
}

TEST_F(Health, TheRepairKeepsTheSizeAndTheLimitsOfTheCluster) {
  EXPECT_EQ(repair_after(gpu_options("l4-1", 5)),
            "xpk cluster adapt --cluster=demo --context=c --device-type=l4-1 --num-nodes=5");
  Options limited = options_for("v5p-8", 2);
  limited.cpu_limit = "100";
  limited.memory_limit = "200Gi";
  EXPECT_THAT(repair_after(limited),
              AllOf(HasSubstr("--num-slices=2"), HasSubstr("--cpu-limit=100"),
                    HasSubstr("--memory-limit=200Gi")));
}

}  // namespace
}  // namespace xpk::cluster
