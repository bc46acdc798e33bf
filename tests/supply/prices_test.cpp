#include "xpk/supply/prices.hpp"

#include "support/support.hpp"

namespace xpk::supply {
namespace {

Cost cost_with(gcloud::NodePool pool, const std::map<std::string, int>& counts = {}) {
  pool.zones = {"us-east5-a"};
  pool.machine_type = "ct5p-hightpu-4t";
  return Cost::of(
      {.ref = {.project = "p", .location = "us-east5", .name = "demo"}, .pools = {pool}}, counts);
}

TEST(Cost, OfAnEmptyPoolIsNothingUnlessItIsReserved) {
  EXPECT_EQ(cost_with({.name = "np"}).json()["usd_per_hour"], 0);
  const Cost reserved = cost_with({.name = "np", .reservation = "r"});
  EXPECT_FALSE(reserved.total());
  EXPECT_THAT(reserved.text(), testing::EndsWith("is billed whether it is used or not."));
}

TEST(Cost, OfAPoolThatScalesIsThatOfTheNodesThatWereCounted) {
  const gcloud::NodePool pool{.name = "np", .nodes_per_zone = 16, .autoscales = true};
  EXPECT_FALSE(cost_with(pool).total());
  EXPECT_EQ(cost_with(pool, {{"np", 2}}).json()["usd_per_hour"], 33.6);
}

TEST(Cost, IsWrittenInDollarsAndCents) {
  EXPECT_EQ(dollars(1075.2), "$1,075.20");
  EXPECT_EQ(dollars(0.999), "$1.00");
}

}  // namespace
}  // namespace xpk::supply
