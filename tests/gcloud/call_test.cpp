#include "xpk/gcloud/call.hpp"

#include "support/support.hpp"
#include "xpk/gcloud/compute.hpp"
#include "xpk/gcloud/place.hpp"

namespace xpk::gcloud {
namespace {

using plan::ErrorKind;
using testing::ElementsAre;
using testing::HasSubstr;

plan::Failure failure_of(const std::string& err) {
  return plan::diagnose(query({"anything"}, "p"), {.code = 1, .err = err});
}

TEST(GcloudCall, NamesTheProjectAsksForJsonAndPutsTheUsersFlagsLast) {
  EXPECT_THAT(
      query({"a", "list"}, "p", {"--x=1"}).argv,
      ElementsAre("gcloud", "a", "list", "--project=p", "--format=json", "--quiet", "--x=1"));
}

TEST(GcloudCall, UsesTheBetaTrackOnlyForAFlagThatNeedsIt) {
  EXPECT_EQ(change({"a"}, "p", {"--host-maintenance-interval=PERIODIC"}).argv[1], "beta");
  EXPECT_EQ(change({"a"}, "p", {"--spot"}).argv[1], "a");
}

TEST(GcloudCall, SortsErrorsByTheirRemedy) {
  const std::map<std::string, ErrorKind> kinds = {
      {"ResponseError: code=400, message=Cluster is running incompatible operation op-1.",
       ErrorKind::busy},
      {"ResponseError: code=429, message=Too many requests.", ErrorKind::rate_limited},
      {"ResponseError: code=403, message=Quota exceeded for quota metric 'Requests'",
       ErrorKind::rate_limited},
      {"ResponseError: code=403, message=Insufficient regional quota to satisfy request",
       ErrorKind::no_quota},
      {"ResponseError: code=403, message=Required \"container.clusters.get\"", ErrorKind::denied},
      {"ResponseError: code=404, message=Not found: projects/p.", ErrorKind::not_found},
      {"The resource 'projects/p/resourcePolicies/x' was not found", ErrorKind::not_found},
      {"ResponseError: code=409, message=Already exists: projects/p.", ErrorKind::already_exists},
      {"ResponseError: code=503, message=Try again.", ErrorKind::unavailable},
      {"No active account. Please run:\n  $ gcloud auth login", ErrorKind::unauthenticated},
      {"unrecognized arguments: --new", ErrorKind::other},
  };
  for (const auto& [message, kind] : kinds) {
    EXPECT_EQ(failure_of("ERROR: (gcloud.container.x) " + message).kind, kind) << message;
  }
}

TEST(GcloudCall, TheCauseLeavesOutNotesAndTheDumpOfTheOperation) {
  const plan::Failure failure = failure_of(
      "Note: code=404 is only mentioned here.\nERROR: (gcloud.container.clusters.create) Operation "
      "[<Operation\n name: 'op'>] finished with error: [GCE_STOCKOUT]: None left.\n");
  EXPECT_EQ(failure.cause, "[GCE_STOCKOUT]: None left.");
  EXPECT_EQ(failure.kind, ErrorKind::stock_out);
  EXPECT_THAT(failure.hint, HasSubstr("another zone"));
}

TEST(GcloudCall, OneThatStopsWaitingSaysHowToFinish) {
  const plan::Failure failure = failure_of(
      "ERROR: (gcloud.container.clusters.resize) Operation [<Operation\n detail: 'Internal "
      "error'>] "
      "is still running, check its status via 'gcloud container operations describe op'");
  EXPECT_EQ(failure.kind, ErrorKind::other);
  EXPECT_THAT(failure.hint, HasSubstr("Run the same command again"));
}

TEST(Reservations, HaveTheirPolicyUnderAnyKey) {
  EXPECT_EQ(Reservation::parse(R"({"resourcePolicies": {"mine": "regions/r/close"}})"_json).policy,
            "close");
  EXPECT_EQ(Reservation::parse(Json::object()).policy, "");
  EXPECT_THROW(ReservationPart::parse_all(test::printed("{}")), Error);
}

using GcloudDefaults = test::Rig;

TEST_F(GcloudDefaults, TakeOneCallAndMayBeMissing) {
  runner.expect("gcloud config list").prints(R"({"core": {"project": "p"}})");
  const Defaults defaults = read_defaults(executor);
  EXPECT_EQ(defaults.project, "p");
  EXPECT_EQ(defaults.zone, "");
}

TEST(GcloudCall, AReplyOfAnotherShapeIsNoEmptyList) {
  EXPECT_TRUE(list_of(test::printed("[]")).empty());
  for (const char* reply : {"{}", R"([{"name": 7}])"}) {
    EXPECT_THAT(test::error_of([&] { list_of(test::printed(reply)); }),
                testing::HasSubstr("did not answer with a list"));
  }
}

TEST(Places, AZoneImpliesItsRegion) {
  EXPECT_THAT(Place::at("p", "us-central1-a").locations(),
              ElementsAre("us-central1-a", "us-central1"));
  EXPECT_THAT(Place::at("p", "us-south1-ai1b").locations(),
              ElementsAre("us-south1-ai1b", "us-south1"));
  EXPECT_THAT(Place::at("p", "europe-west12").locations(), ElementsAre("europe-west12"));
}

TEST(Places, AMistypedZoneIsMendedInTheHint) {
  const std::map<std::string, std::string> examples = {{"us-east5a", "us-east5-a"},
                                                       {"US_EAST5_B", "us-east5-b"},
                                                       {"uscentral1", "us-central1-a"},
                                                       {"us-east5-", "us-central1-a"},
                                                       {"", "us-central1-a"}};
  for (const auto& [typed, example] : examples) {
    Problems problems;
    check_location(problems, "--zone", typed);
    EXPECT_THAT(test::texts_of(problems), ElementsAre(HasSubstr("such as " + example))) << typed;
  }
}

TEST(Places, AProjectIsAnIdWithOrWithoutADomain) {
  Problems problems;
  for (const char* id : {"my-project-1", "example.com:old", "My Project"}) {
    check_project(problems, "--project", id);
  }
  EXPECT_THAT(test::texts_of(problems), ElementsAre(HasSubstr("'My Project'")));
}

TEST(Places, LinksAreEncoded) {
  EXPECT_EQ(url_encode("a-b_c.d~ /\u00e9"), "a-b_c.d~%20%2F%C3%A9");
  EXPECT_EQ(console_url("a.com:p", "x/y"),
            "https://console.cloud.google.com/x/y?project=a.com%3Ap");
}

}  // namespace
}  // namespace xpk::gcloud
