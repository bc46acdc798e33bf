#include "xpk/workload/placement.hpp"

#include "examples.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/workload/manifest.hpp"

namespace xpk::workload {
namespace {

using access::Slicing;
using testing::ElementsAre;
using testing::HasSubstr;
using Labels = std::map<std::string, std::string>;

State cluster_with(const Labels& resources, const Labels& metadata = {}) {
  const access::Records records{.resources = resources, .metadata = metadata};
  return {.records = records, .all_pools = records.pools()};
}

State sliced(const Labels& resources, Slicing slicing, const std::string& kueue = "v0.17.1") {
  State state = cluster_with(resources);
  state.slicing = slicing;
  state.kueue_version = kueue;
  return state;
}

State autoprovisioned(const Labels& metadata) {
  return cluster_with({{"tpu-v6e-slice", "AUTOPROVISION"}, {"maximum_chips", "32"}}, metadata);
}

/// The node selector, without the "cloud.google.com/" of its keys.
Labels selector_of(const Spec& spec, const State& state) {
  Labels selector;
  for (const auto& [key, value] : place(spec, state, "demo").pods.node_selector) {
    selector[replace_all(key, "cloud.google.com/", "")] = value;
  }
  return selector;
}

std::string refusal_of(const Spec& spec, const State& state) {
  return test::error_of([&] { place(spec, state, "demo"); });
}

TEST(PlaceWorkload, GivesEachSliceAPoolOfItsHardware) {
  const Spec spec = spec_for("v5p-4x4x4", 2);
  const State state = cluster_with({{"v5p-128", "32"}});
  EXPECT_EQ(selector_of(spec, state),
            (Labels{{"gke-tpu-accelerator", "tpu-v5p-slice"}, {"gke-tpu-topology", "4x4x4"}}));
  EXPECT_TRUE(place(spec, state, "demo").one_pool_per_slice);
}

TEST(PlaceWorkload, RefusesWhatTheClusterCanNeverRunAndSaysWhatItCan) {
  const State state = cluster_with({{"v5p-128", "32"}});
  EXPECT_EQ(refusal_of(spec_for("v5p-8"), state),
            "cluster demo has no v5p-8 nodes\nIt has v5p-128. Pass that as --device-type, or add a "
            "pool of v5p-8, as `xpk pool add --help` shows.");
  EXPECT_THAT(refusal_of(spec_for("v5p-128", 3), state), HasSubstr("Pass --num-slices=2, or grow"));
  EXPECT_THAT(refusal_of(spec_for("v5p-8"), autoprovisioned({})),
              HasSubstr("It has tpu-v6e-slice on demand."));
}

TEST(PlaceWorkload, AClusterWithoutRecordsIsNotChecked) {
  EXPECT_EQ(selector_of(spec_for("v6e-16", 100), {}).at("gke-tpu-topology"), "4x4");
  EXPECT_EQ(selector_of(spec_for("n2-standard-32-1"), {}), Labels());
}

TEST(PlaceWorkload, RefusesAnotherShapeOfTheSameSize) {
  State state = cluster_with({{"v5p-512", "64"}});
  state.node_labels = {{"cloud.google.com/gke-tpu-topology", "4x4x16"}};
  EXPECT_THAT(refusal_of(spec_for("v5p-512"), state), HasSubstr("Pass --tpu-type=v5p-4x4x16."));
  EXPECT_EQ(selector_of(spec_for("v5p-4x4x16"), state).at("gke-tpu-topology"), "4x4x16");
}

TEST(PlaceWorkload, SelectsThePolicyThatTheNodesShow) {
  const Spec spec = spec_for("tpu7x-16");
  State state = cluster_with({{"tpu7x-16", "2"}});
  EXPECT_EQ(selector_of(spec, state)["placement-policy-name"], "tpu7x-16-2x2x2-placement-policy");
  state.node_labels = {{"cloud.google.com/gke-tpu-topology", "2x2x2"}};
  EXPECT_FALSE(selector_of(spec, state).contains("placement-policy-name"));
  state.node_labels["cloud.google.com/placement-policy-name"] = "theirs";
  EXPECT_EQ(selector_of(spec, state)["placement-policy-name"], "theirs");
}

TEST(PlaceWorkload, NotesAnotherWriterAndAFlagWithNoEffect) {
  Spec spec = spec_for("v5p-8");
  spec.capacity = {.kind = access::Capacity::Kind::spot};
  EXPECT_THAT(
      place(spec, cluster_with({{"v5p-8", "1"}}, {{"xpk_version", "v0.12.0"}}), "demo").notes,
      ElementsAre(HasSubstr("set up by xpk v0.12.0"), HasSubstr("--spot has no effect")));
}

TEST(PlaceWorkload, AutoprovisionedNodesComeFromTheFlagOrElseTheRecord) {
  const std::vector<std::tuple<access::CapacityOptions, std::string, Labels>> cases = {
      {{}, "SPOT", {{"gke-spot", "true"}}},
      {{}, "FLEX_START", {{"gke-flex-start", "true"}}},
      {{.on_demand = true}, "SPOT", {}},
      {{.reservation = "team"}, "ON_DEMAND", {{"reservation-name", "team"}}},
      {{.reservation = "projects/p/reservations/r/reservationBlocks/b"},
       "SPOT",
       {{"reservation-project", "p"}, {"reservation-name", "r"}, {"reservation-blocks", "b"}}},
  };
  for (auto [flags, recorded, selector] : cases) {
    Options options = options_for("v6e-16");
    options.capacity = flags;
    selector.insert({{"gke-tpu-accelerator", "tpu-v6e-slice"}, {"gke-tpu-topology", "4x4"}});
    EXPECT_EQ(selector_of(spec_of(options), autoprovisioned({{"capacity_type", recorded}})),
              selector);
  }
}

TEST(PlaceWorkload, PodsTolerateTheTaintOfAutoprovisionedSpotNodes) {
  const auto tolerated = [](const char* recorded) {
    const Spec spec = spec_for("v6e-16");
    const Json jobset =
        make_jobset(spec, place(spec, autoprovisioned({{"capacity_type", recorded}}), "demo"));
    return each(at(jobset, "/spec/replicatedJobs/0/template/spec/template/spec/tolerations"),
                "/key");
  };
  EXPECT_EQ(tolerated("SPOT"), R"(["google.com/tpu", "cloud.google.com/gke-spot"])"_json);
  EXPECT_EQ(tolerated("ON_DEMAND"), R"(["google.com/tpu"])"_json);
}

TEST(PlaceWorkload, AutoprovisioningNeedsRoomAndOneSourceOfNodes) {
  const Spec spec = spec_for("v6e-16", 2);
  EXPECT_THAT(refusal_of(spec_for("v6e-16", 3), autoprovisioned({{"capacity_type", "SPOT"}})),
              HasSubstr("needs 48 chips, and cluster demo provisions at most 32"));
  EXPECT_THAT(refusal_of(spec, autoprovisioned({})), HasSubstr("Pass --on-demand"));
  EXPECT_THAT(refusal_of(spec, autoprovisioned(
                                   {{"capacity_type", "RESERVATION"}, {"reservation_id", "a,b"}})),
              HasSubstr("only one reservation"));
}

TEST(PlaceWorkload, ASubSliceSelectsTheClustersTopologyAndAsksKueueForItsOwn) {
  const State state = sliced({{"v6e-64", "16"}}, Slicing::sub);
  const Placement placement = place(spec_for("v6e-2x4"), state, "demo");
  EXPECT_EQ(placement.pods.node_selector.at("cloud.google.com/gke-tpu-topology"), "8x8");
  EXPECT_EQ(placement.pods.pod_annotations,
            (Labels{{"cloud.google.com/gke-tpu-slice-topology", "2x4"},
                    {"kueue.x-k8s.io/podset-slice-required-topology",
                     "cloud.google.com/gke-tpu-slice-2x4-id"},
                    {"kueue.x-k8s.io/podset-slice-size", "2"},
                    {"kueue.x-k8s.io/podset-unconstrained-topology", "true"}}));
  EXPECT_FALSE(placement.one_pool_per_slice);
  EXPECT_THAT(refusal_of(spec_for("v6e-2x2"), state), HasSubstr("has no v6e-2x2 nodes"));
  EXPECT_THAT(refusal_of(spec_for("v6e-2x4"), cluster_with({{"v6e-64", "16"}})),
              HasSubstr("has no v6e-2x4 nodes"));
}

TEST(PlaceWorkload, AWholeSliceBesidePartsAsksKueueForOneBlock) {
  const Labels annotations =
      place(spec_for("v6e-8x8"), sliced({{"v6e-64", "16"}}, Slicing::sub), "demo")
          .pods.pod_annotations;
  EXPECT_EQ(annotations.at("kueue.x-k8s.io/podset-slice-required-topology"),
            "cloud.google.com/gke-tpu-slice-8x8-id");
  EXPECT_EQ(annotations.at("kueue.x-k8s.io/podset-slice-size"), "16");
}

TEST(PlaceWorkload, EveryGpuFamilyToleratesTheTaintOfFlexStartNodes) {
  for (const hardware::Device& device : hardware::all_devices()) {
    if (device.kind != hardware::Kind::gpu) continue;
    const auto tolerations = [&](const char* capacity) {
      const State state = cluster_with({{device.device_type, "2"}}, {{"capacity_type", capacity}});
      return Json(place(spec_for(device.name), state, "demo").pods.tolerations).dump();
    };
    EXPECT_THAT(tolerations("FLEX_START"), HasSubstr("gke-queued")) << device.name;
    EXPECT_THAT(tolerations("SPOT"), testing::Not(HasSubstr("gke-queued"))) << device.name;
  }
}

TEST(PlaceWorkload, ASuperSliceJoinsCubesWithNoTopologyOrPolicySelector) {
  const State state = sliced({{"tpu7x-128", "32"}}, Slicing::super);
  Spec spec = spec_for("tpu7x-4x4x8");
  const Placement placement = place(spec, state, "demo");
  EXPECT_EQ(placement.pods.node_selector,
            (Labels{{"cloud.google.com/gke-tpu-accelerator", "tpu7x"}}));
  EXPECT_EQ(placement.pods.pod_annotations,
            (Labels{{"cloud.google.com/gke-tpu-slice-topology", "4x4x8"}}));
  EXPECT_FALSE(placement.one_pool_per_slice);
  EXPECT_THAT(refusal_of(spec_for("tpu7x-4x4x12"), state), HasSubstr("needs 48 VMs"));
  spec.name = std::string(29, 'a');
  EXPECT_THAT(refusal_of(spec, state), HasSubstr("Shorten --workload to 28"));
}

TEST(PlaceWorkload, SlicingNeedsAKueueThatIsNewEnough) {
  const Spec spec = spec_for("tpu7x-4x4x8");
  const Labels cubes = {{"tpu7x-128", "32"}};
  EXPECT_THAT(refusal_of(spec, sliced(cubes, Slicing::super, "v0.15.1")),
              HasSubstr("needs Kueue v0.15.2 or newer"));
  EXPECT_THAT(place(spec, sliced(cubes, Slicing::super, ""), "demo").notes,
              ElementsAre(HasSubstr("Kueue's version is unknown")));
}

}  // namespace
}  // namespace xpk::workload
