#include "xpk/topology/proto.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <fmt/format.h>

#include "xpk/base/error.hpp"

namespace xpk::topology {
namespace {

namespace field {
// Of TopologyProto.
constexpr int mesh_shape = 1;
constexpr int num_tasks = 2;
constexpr int num_tpu_devices_per_task = 3;
constexpr int device_coordinates = 4;
constexpr int tpu_hardware_feature = 5;
// Of TPUHardwareFeature.
constexpr int embedding_feature = 1;
constexpr int num_embedding_devices_per_chip = 2;
}  // namespace field

constexpr std::uint32_t as_number(int tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::varint);
}

constexpr std::uint32_t as_bytes(int tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::length_delimited);
}

/// The fields as they were read. As in protobuf, one of an unexpected wire type counts as unknown.
struct Message {
  std::vector<int> mesh_shape;
  int tasks = 0;
  int devices_per_task = 0;
  std::vector<int> coordinates;
  int embedding_feature = 0;
  int embedding_devices = 0;

  void read(protozero::pbf_reader reader) {
    while (reader.next()) {
      switch (reader.tag_and_type()) {
        case as_number(field::mesh_shape):
        case as_bytes(field::mesh_shape):
          read_repeated(reader, mesh_shape);
          break;
        case as_number(field::num_tasks):
          tasks = reader.get_int32();
          break;
        case as_number(field::num_tpu_devices_per_task):
          devices_per_task = reader.get_int32();
          break;
        case as_number(field::device_coordinates):
        case as_bytes(field::device_coordinates):
          read_repeated(reader, coordinates);
          break;
        case as_bytes(field::tpu_hardware_feature):
          read_feature(reader.get_message());
          break;
        default:
          reader.skip();
      }
    }
  }

  void read_feature(protozero::pbf_reader reader) {
    while (reader.next()) {
      if (reader.tag_and_type() == as_number(field::embedding_feature)) {
        embedding_feature = reader.get_enum();
      } else if (reader.tag_and_type() == as_number(field::num_embedding_devices_per_chip)) {
        embedding_devices = reader.get_int32();
      } else {
        reader.skip();
      }
    }
  }

  static void read_repeated(protozero::pbf_reader& reader, std::vector<int>& numbers) {
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      numbers.push_back(reader.get_int32());
    } else {
      for (const int number : reader.get_packed_int32()) numbers.push_back(number);
    }
  }
};

Message read_message(std::string_view bytes) {
  if (bytes.empty()) throw Error(Fault::failure, "it is empty");
  Message message;
  try {
    message.read({bytes.data(), bytes.size()});
  } catch (const protozero::end_of_buffer_exception&) {
    throw Error(Fault::failure, "it is cut short in the middle of a field");
  } catch (const protozero::varint_too_long_exception&) {
    throw Error(Fault::failure, "it has a number of over 10 bytes");
  } catch (const protozero::exception&) {
    throw Error(Fault::failure, "it has a field with an invalid number or wire type");
  }
  return message;
}

Slice checked_slice(const Message& message) {
  constexpr std::size_t rank = all_axes.size();
  if (message.mesh_shape.size() != rank) {
    throw Error(Fault::failure, fmt::format("its mesh_shape needs 4 sizes (x, y, z and cores) and "
                                            "has {}",
                                            message.mesh_shape.size()));
  }
  if (message.coordinates.size() % rank != 0) {
    throw Error(Fault::failure, fmt::format("its {} device_coordinates are not 4 for each device",
                                            message.coordinates.size()));
  }
  Shape shape{};
  std::ranges::copy(message.mesh_shape, shape.begin());
  std::vector<Point> devices(message.coordinates.size() / rank);
  for (std::size_t index = 0; const int number : message.coordinates) {
    devices[index / rank][index % rank] = number;
    ++index;
  }
  Slice slice{.layout = {shape, message.tasks, message.devices_per_task, std::move(devices)}};
  for (const EmbeddingFeature known : {EmbeddingFeature::v1, EmbeddingFeature::v2}) {
    if (message.embedding_feature == static_cast<int>(known)) slice.embedding_feature = known;
  }
  if (message.embedding_devices > 0) slice.sparse_cores = message.embedding_devices;
  return slice;
}

}  // namespace

std::string to_proto(const Slice& slice) {
  // Proto3 leaves out a number that is 0.
  std::string feature;
  protozero::pbf_writer feature_writer(feature);
  if (slice.embedding_feature != EmbeddingFeature::unsupported) {
    feature_writer.add_enum(field::embedding_feature, static_cast<int>(slice.embedding_feature));
  }
  if (slice.sparse_cores > 0) {
    feature_writer.add_int32(field::num_embedding_devices_per_chip, *slice.sparse_cores);
  }

  const Layout& layout = slice.layout;
  std::vector<int> coordinates;
  for (const Point& point : layout.devices()) {
    coordinates.insert(coordinates.end(), point.begin(), point.end());
  }
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  writer.add_packed_int32(field::mesh_shape, layout.shape().begin(), layout.shape().end());
  writer.add_int32(field::num_tasks, layout.tasks());
  writer.add_int32(field::num_tpu_devices_per_task, layout.devices_per_task());
  writer.add_packed_int32(field::device_coordinates, coordinates.begin(), coordinates.end());
  writer.add_message(field::tpu_hardware_feature, feature);
  return bytes;
}

Slice from_proto(std::string_view bytes, std::string_view source) {
  try {
    return checked_slice(read_message(bytes));
  } catch (const Error& error) {
    throw Error(Fault::failure,
                fmt::format("{} is not a valid TopologyProto: {}", source, error.what()),
                is_text(bytes) && !bytes.empty()
                    ? "It looks like text. xpk reads the binary form, not base64, JSON or "
                      "protobuf's text format."
                    : "");
  }
}

}  // namespace xpk::topology
