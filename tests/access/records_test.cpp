#include "xpk/access/records.hpp"

#include "support/support.hpp"
#include "xpk/access/controllers.hpp"
#include "xpk/hardware/catalog.hpp"

namespace xpk::access {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

Capacity capacity_of(const CapacityOptions& options) {
  Problems problems;
  const auto capacity = check_capacity(problems, options);
  problems.raise(Fault::usage);
  return capacity.value();
}

TEST(Reservations, EveryFormReadsBackAsTyped) {
  for (const char* text :
       {"r", "projects", "r/reservationBlocks/b", "projects/example.com:p/reservations/r",
        "projects/p/reservations/r/reservationBlocks/b/reservationSubBlocks/s"}) {
    EXPECT_EQ(ReservationPath::parse(text).value().text(), text);
  }
}

TEST(Reservations, AMalformedPathIsRefused) {
  for (const char* text : {"", "r/", "My_Res", "projects/p", "projects//reservations/r",
                           "r/reservationBlocks", "r/reservationSubBlocks/s", "r/blocks/b"}) {
    EXPECT_FALSE(ReservationPath::parse(text)) << text;
  }
}

TEST(Reservations, OneCoversItsOwnBlocksOnly) {
  const ReservationPath whole{.name = "r"};
  const ReservationPath block{.project = "p", .name = "r", .block = "b"};
  EXPECT_TRUE(whole.covers(block.relative_to("p")));
  EXPECT_FALSE(whole.covers(block.relative_to("other")));
  EXPECT_FALSE(block.relative_to("p").covers(whole));
}

TEST(CapacityFlags, ABlankReservationIsNotGivenAndARepeatedOneCountsOnce) {
  EXPECT_EQ(capacity_of({.spot = true, .reservation = " "}).kind, Capacity::Kind::spot);
  EXPECT_THAT(capacity_of({.reservation = "a, b,a"}).reservations,
              ElementsAre(ReservationPath{.name = "a"}, ReservationPath{.name = "b"}));
  Problems problems;
  EXPECT_FALSE(check_capacity(problems, {}));
}

TEST(CapacityFlags, ContradictionsAndBadEntriesAreAllReported) {
  Problems problems;
  check_capacity(problems, {.spot = true, .reservation = "a,B"});
  EXPECT_THAT(
      test::texts_of(problems),
      ElementsAre(HasSubstr("--spot and --reservation contradict"), HasSubstr("cannot hold 'B'")));
}

TEST(ClusterRecords, AreReadBackFromTheirConfigMaps) {
  Records written;
  written.set_devices(hardware::find_device("v5p-4x4x4").value(), 32);
  written.set_capacity(capacity_of({.reservation = "a,b"}));
  written.set_writer("v1.2.3");

  const Records read = Records::among(written.objects("demo"), "demo");

  EXPECT_THAT(read.resources.value(), ElementsAre(Pair("v5p-128", "32")));
  EXPECT_THAT(read.metadata,
              ElementsAre(Pair("capacity_type", "RESERVATION"), Pair("reservation_id", "a,b"),
                          Pair("xpk_version", "v1.2.3")));
  EXPECT_EQ(read.devices().at(0).second, 32);
  EXPECT_EQ(read.capacity().value().reservations.size(), 2U);
  EXPECT_FALSE(Records::among(written.objects("demo-2"), "demo").resources);
}

TEST(ClusterRecords, AutoprovisioningIsALimitAndNoDevice) {
  Records records;
  records.set_autoprovisioned("tpu-v6e-slice", 0, 128);
  EXPECT_EQ(records.autoprovisioned_chips("tpu-v6e-slice"), 128);
  EXPECT_FALSE(records.autoprovisioned_chips("tpu-v5p-slice"));
  EXPECT_TRUE(records.devices().empty());
}

TEST(ClusterRecords, ARecordedCapacityStandsUntilAnotherReplacesIt) {
  Records records{.metadata = {{"capacity_type", "reservation"}, {"reservation_id", "r"}}};
  records.set_capacity(std::nullopt);
  EXPECT_EQ(records.capacity().value().kind, Capacity::Kind::reservation);
  records.set_capacity(capacity_of({.flex = true}));
  EXPECT_THAT(records.metadata, ElementsAre(Pair("capacity_type", "FLEX_START")));
  records.metadata["capacity_type"] = "UNKNOWN";
  EXPECT_FALSE(records.capacity());
}

TEST(Controllers, TheVersionIsTheImagesTag) {
  const std::map<std::string, std::string> versions = {
      {"host:5000/kueue:v0.17.1", "v0.17.1"}, {"host:5000/kueue", ""}, {"kueue@sha256:abc", ""}};
  for (const auto& [image, version] : versions) {
    Json deployment;
    deployment["spec"]["template"]["spec"]["containers"][0]["image"] = image;
    EXPECT_EQ(installed_version(deployment), version);
  }
}

TEST(Controllers, KueuesApiIsTheNewestThatIsServed) {
  const auto api_of = [](const Strings& served) {
    Json group = Json::object();
    for (const std::string& version : served) group["versions"].push_back({{"version", version}});
    const KueueApi api = KueueApi::parse(test::printed(group.dump()));
    return replace_all(api.version + " " + api.topology_version, "kueue.x-k8s.io/", "");
  };
  EXPECT_EQ(api_of({"v1beta1", "v1beta2"}), "v1beta2 v1beta2");
  EXPECT_EQ(api_of({"v1beta1"}), "v1beta1 v1beta1");
  EXPECT_EQ(api_of({"v1alpha1", "v1beta1"}), "v1beta1 v1alpha1");
  EXPECT_EQ(KueueApi::parse({.status = plan::Outcome::Status::tolerated}).version, "");
}

}  // namespace
}  // namespace xpk::access
