#include "xpk/topology/proto.hpp"

#include <set>

#include "examples.hpp"

namespace xpk::topology {
namespace {

using namespace std::string_literals;

// The fields of a one-chip slice with two devices.
const std::string shape_field = "\x0a\x04\x01\x01\x01\x02";
const std::string count_fields = "\x10\x01\x18\x02";
const std::string coordinates_field = "\x22\x08\0\0\0\0\0\0\0\x01"s;
const std::string one_chip = shape_field + count_fields + coordinates_field;

std::string refusal_of(const std::string& bytes) {
  return error_of([&] { from_proto(bytes, "t.pb"); });
}

TEST(Proto, IsWrittenPackedAndWithoutZeros) {
  EXPECT_EQ(to_proto(slice_named("tpu7x-2")), one_chip + "\x2a\x04\x08\x02\x10\x04");
  EXPECT_TRUE(to_proto(slice_named("v5e-8")).ends_with("\x2a\0"s));
}

// The larger ones are too slow under the sanitizers. An end-to-end test goes through all.
TEST(Proto, KeepsEveryDeviceOfEachTpuUpTo512Chips) {
  std::set<std::pair<std::string, hardware::Topology>> seen;
  for (const hardware::Device& device : hardware::all_devices()) {
    if (device.kind != hardware::Kind::tpu || device.chips() > 512) continue;
    if (!seen.emplace(device.family, device.topology).second) continue;
    const Slice slice = slice_of(device);
    const Slice read = from_proto(to_proto(slice), device.name);
    ASSERT_EQ(read.layout, slice.layout) << device.name;
    ASSERT_EQ(read.layout.missing(), 0) << device.name;
    ASSERT_EQ(read.layout.tasks(), device.vms_per_slice) << device.name;
    ASSERT_EQ(read.embedding_feature, slice.embedding_feature) << device.name;
    ASSERT_FALSE(read.model.has_value());
  }
  EXPECT_GT(seen.size(), 50);
}

TEST(Proto, IsReadInAnyValidEncoding) {
  const Layout expected = slice_named("tpu7x-2").layout;
  const std::string in_pieces = "\x08\x01\x0a\x02\x01\x01\x08\x02";
  const std::string unknown = "\x48\x07\x52\x01z\x5d....";
  const std::string tasks_as_bytes = "\x12\x01\x09";
  const Strings encodings = {coordinates_field + count_fields + shape_field,
                             in_pieces + count_fields + coordinates_field, unknown + one_chip,
                             "\x10\x09" + one_chip, one_chip + tasks_as_bytes};
  for (const std::string& bytes : encodings) {
    EXPECT_EQ(from_proto(bytes, "t.pb").layout, expected);
  }
}

TEST(Proto, MergesHardwareFeatures) {
  const Slice slice = from_proto(one_chip + "\x2a\x02\x08\x01\x2a\x02\x10\x04", "t.pb");
  EXPECT_EQ(slice.embedding_feature, EmbeddingFeature::v1);
  EXPECT_EQ(slice.sparse_cores, 4);
  // 257 is unknown, though its low byte is 1.
  EXPECT_EQ(from_proto(one_chip + "\x2a\x03\x08\x81\x02", "t.pb").embedding_feature,
            EmbeddingFeature::unsupported);
}

TEST(Proto, IsRefusedWithItsNameAndTheCause) {
  EXPECT_THAT(refusal_of(""), HasSubstr("t.pb is not a valid TopologyProto: it is empty"));
  EXPECT_THAT(refusal_of(one_chip.substr(0, 15)), HasSubstr("cut short"));
  EXPECT_THAT(refusal_of(one_chip + "\x10" + std::string(11, '\x80')), HasSubstr("over 10 bytes"));
  EXPECT_THAT(refusal_of(one_chip + "\x4f"), HasSubstr("invalid number or wire type"));
  EXPECT_THAT(refusal_of(one_chip + "\x08\x01"), HasSubstr("needs 4 sizes"));
  EXPECT_THAT(refusal_of(one_chip + "\x20\x01"), HasSubstr("9 device_coordinates"));
  EXPECT_THAT(refusal_of(one_chip + "\x10\x02"), HasSubstr("2 tasks of 2 devices"));
  EXPECT_THAT(refusal_of("mesh_shape: 2\n"), HasSubstr("It looks like text"));
}

TEST(Proto, IsRefusedOrConsistentHoweverItIsDamaged) {
  Dice dice;
  const std::string whole = to_proto(slice_named("v5p-16"));
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = whole;
    for (int hits = dice.between(1, 3); hits > 0; --hits) {
      bytes[dice.between(0, int(bytes.size()) - 1)] = static_cast<char>(dice.between(0, 255));
    }
    if (round % 4 == 0) bytes.resize(dice.between(0, int(bytes.size())));
    try {
      const Layout layout = from_proto(bytes, "t.pb").layout;
      for (const Point& point : layout.devices()) {
        ASSERT_EQ(layout.point_of(layout.seat_at(point).value()), point);
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 2000);
  EXPECT_LT(refused, 3000);
}

}  // namespace
}  // namespace xpk::topology
