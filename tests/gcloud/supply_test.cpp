#include "support/support.hpp"
#include "xpk/gcloud/advice.hpp"
#include "xpk/gcloud/quotas.hpp"

namespace xpk::gcloud {
namespace {

plan::Outcome printed(std::string text) { return {.out = std::move(text)}; }

TEST(Quotas, TheFirstEntryThatFitsTheFamilyAndTheRegionCounts) {
  const Allowances found = allowances_of_quota(printed(R"({"dimensionsInfos": [
      {"dimensions": {"region": "a", "tpu_family": "tpu7x"}, "details": {"value": "8"},
       "applicableLocations": ["a"]},
      {"dimensions": {"region": "a", "tpu_family": "CT6E"}, "details": {"value": "64"},
       "applicableLocations": ["a"]},
      {"dimensions": {"region": "b"}, "details": {"value": "-1"}, "applicableLocations": ["b"]},
      {"details": {}, "applicableLocations": ["a", "b", "c"]}]})"),
                                               {{"tpu_family", "CT6E"}});
  EXPECT_TRUE(found.at("a").covers(64));
  EXPECT_FALSE(found.at("a").covers(65));
  EXPECT_TRUE(found.at("b").covers(1'000'000));
  EXPECT_FALSE(found.at("c").covers(1));
}

TEST(Quotas, AReplyOfAnotherShapeIsAnErrorAndNoFigure) {
  for (const char* text : {"", "<html>", "[]", "{}", R"({"dimensionsInfos": 7})",
                           R"({"dimensionsInfos": [{"details": {"value": "many"}}]})"})
    EXPECT_THROW(allowances_of_quota(printed(text), Json::object()), Error) << text;
  for (const char* text : {"", "{}", R"([{"name": "a"}])",
                           R"([{"name": "a", "quotas": [{"metric": "M", "limit": "8"}]}])"})
    EXPECT_THROW(allowances_of_metric(printed(text), "M"), Error) << text;
}

TEST(Advice, TheNewestSpotPriceCounts) {
  const SpotPrice price = spot_price_in(printed(R"({"priceHistory": [
      {"interval": {"startTime": "2026-09-02T00:00:00Z"},
       "listPrice": {"currencyCode": "USD", "units": "5", "nanos": 250000000}},
      {"interval": {"startTime": "2026-08-01T00:00:00Z"},
       "listPrice": {"currencyCode": "USD", "units": "9"}}]})"))
                              .value();
  EXPECT_EQ(price.usd_per_vm_hour, 5.25);
  EXPECT_EQ(price.date, "2026-09-02");
  EXPECT_FALSE(spot_price_in(printed("{}")));
}

TEST(Advice, AReplyOfAnotherShapeIsAnErrorAndNoFigure) {
  for (const char* text :
       {"[]", R"({"priceHistory": {}})", R"({"priceHistory": [{"listPrice": 3}]})",
        R"({"priceHistory": [{"interval": {"startTime": "2026-09-02T00:00:00Z"},
                              "listPrice": {"currencyCode": "EUR", "units": "5"}}]})"})
    EXPECT_THROW(spot_price_in(printed(text)), Error) << text;
  for (const char* text : {"<html>", R"({"recommendations": [{}]})",
                           R"({"recommendations": [{"scores": {"obtainability": 70}}]})"})
    EXPECT_THROW(odds_in(printed(text)), Error) << text;
}

TEST(Advice, OddsThatGoogleLeavesOutAreZero) {
  EXPECT_EQ(odds_in(printed(R"({"recommendations": [{"scores": {}}]})")), 0);
  EXPECT_EQ(odds_in(printed("{}")), std::nullopt);
}

}  // namespace
}  // namespace xpk::gcloud
