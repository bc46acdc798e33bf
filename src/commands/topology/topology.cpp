#include "topology.hpp"

#include <fmt/format.h>

#include "xpk/topology/proto.hpp"

namespace xpk::commands {

Commands topology_commands() {
  return {topology_show(), topology_export(), topology_assign(), topology_mesh(), topology_gpu()};
}

TopologyInput TopologyInput::read(const std::string& path) {
  if (path == "-") return {.name = "standard input", .bytes = read_standard_input()};
  return {.name = path, .bytes = read_file(path)};
}

void check_one_source(Problems& problems, std::string_view operand,
                      const std::optional<std::string>& name,
                      const std::optional<std::string>& from) {
  if (name && from) {
    problems.add(fmt::format("{} and --from are both given", operand), "Pass only one of them.");
  } else if (!name && from.value_or("").empty()) {
    problems.add(fmt::format("{} or --from FILE is required", operand), "--help has examples.");
  }
}

std::optional<topology::Slice> check_slice(Problems& problems, std::string_view device_type) {
  try {
    if (const auto device = hardware::check_device(problems, device_type)) {
      return topology::slice_of(*device);
    }
  } catch (const Error& error) {
    problems.add(error);
  }
  return std::nullopt;
}

std::optional<topology::Point> check_point(Problems& problems, std::string_view flag,
                                           std::string_view text, int least) {
  const auto point = topology::parse_point(text);
  if (point && std::ranges::min(*point) >= least) return point;
  problems.add(fmt::format("{} cannot be '{}'", flag, text),
               fmt::format("Give x,y,z,core: four whole numbers, each {0} or more, such as "
                           "2,2,{0},{0}.",
                           least));
  return std::nullopt;
}

void SliceOptions::bind(Flags& flags) {
  flags.section("Slice");
  flags.add("DEVICE_TYPE", device_type, "A TPU from `xpk devices list`, such as v5p-128.");
  flags.add("--from FILE", from, "A serialized TopologyProto instead. - is standard input.");
}

topology::Slice SliceOptions::begin(Session& session) const {
  check_one_source(session.problems(), "DEVICE_TYPE", device_type, from);
  auto slice = device_type ? check_slice(session.problems(), *device_type) : std::nullopt;
  session.begin();
  if (slice) return std::move(*slice);
  const TopologyInput input = TopologyInput::read(*from);
  return topology::from_proto(input.bytes, input.name);
}

void note_unverified_layout(Session& session, const topology::Slice& slice) {
  if (slice.doubts("mesh_shape")) {
    session.console().note("The geometry of " + slice.model->device_type + " is unverified.");
  } else if (slice.doubts("device_coordinates")) {
    session.console().note("Which task has which chips is unverified for this slice.");
  }
}

}  // namespace xpk::commands
