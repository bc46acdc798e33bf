#pragma once

#include <string>
#include <string_view>

#include "xpk/topology/slice.hpp"

/// TensorFlow's `tensorflow.tpu.TopologyProto`, in the binary wire format.
namespace xpk::topology {

/// The bytes that protobuf itself would write.
std::string to_proto(const Slice& slice);

/// The slice has no model. Throws Error, naming `source`, if the bytes are malformed or do not
/// agree.
Slice from_proto(std::string_view bytes, std::string_view source);

}  // namespace xpk::topology
