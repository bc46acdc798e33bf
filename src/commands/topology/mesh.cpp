#include <fmt/format.h>

#include "topology.hpp"
#include "xpk/base/table.hpp"
#include "xpk/topology/logical_mesh.hpp"

namespace xpk::commands {
namespace {

using topology::LogicalMesh;

Json logical_mesh_document(const LogicalMesh& mesh, const topology::Slice& slice) {
  Json physical;
  for (std::size_t index = 0; const topology::Shape& factors : mesh.factors) {
    Json& taken = physical[mesh.axes.names[index++]] = Json::object();
    for (const topology::Axis axis : topology::all_axes) {
      if (factors[axis] > 1) taken[std::string(name_of(axis))] = factors[axis];
    }
  }
  return {{"device_type", slice.model->device_type},
          {"mesh_shape", slice.layout.shape()},
          {"axis_names", mesh.axes.names},
          {"shape", mesh.axes.sizes},
          {"physical_axes", physical},
          {"device_ids", mesh.device_ids}};
}

/// "x=4 (wraps), y=2 of 4".
std::string physical_axes_text(const topology::Shape& factors, const topology::Slice& slice) {
  Strings parts;
  for (const topology::Axis axis : topology::all_axes) {
    if (factors[axis] == 1) continue;
    std::string& part = parts.emplace_back(fmt::format("{}={}", name_of(axis), factors[axis]));
    if (const int whole = slice.layout.shape()[axis]; factors[axis] < whole) {
      part += fmt::format(" of {}", whole);
    } else if (slice.wraps(axis)) {
      part += " (wraps)";
    }
  }
  return parts.empty() ? "-" : join(parts);
}

/// A line for each run of the last axis that has more than one device.
std::string device_order_text(const LogicalMesh& mesh) {
  std::size_t last = mesh.axes.sizes.size() - 1;
  while (last > 0 && mesh.axes.sizes[last] == 1) --last;
  const std::size_t length = mesh.axes.sizes[last];
  const std::size_t digits = std::to_string(mesh.device_ids.size() - 1).size();
  std::string text =
      fmt::format("Device ids, with {} along each line:\n", one_line(mesh.axes.names[last]));
  for (std::span ids = mesh.device_ids; !ids.empty(); ids = ids.subspan(length)) {
    for (const int id : ids.first(length)) text += fmt::format("{:{}}", id, digits + 2);
    text += "\n";
  }
  return text;
}

std::string logical_mesh_text(const LogicalMesh& mesh, const topology::Slice& slice) {
  std::vector<Strings> rows = {{"AXIS", "SIZE", "PHYSICAL_AXES"}};
  for (std::size_t index = 0; index < mesh.axes.names.size(); ++index) {
    rows.push_back({mesh.axes.names[index], std::to_string(mesh.axes.sizes[index]),
                    mesh.factors.empty() ? "-" : physical_axes_text(mesh.factors[index], slice)});
  }
  return fmt::format("{} on {}, whose mesh is {}\n{}\n{}\n{}", one_line(mesh.axes.text()),
                     slice.model->device_type, topology::shape_text(slice.layout.shape()),
                     mesh.factors.empty()
                         ? "JAX has a fixed order for this slice, and assigns no physical axes.\n"
                         : "",
                     format_table(rows), device_order_text(mesh));
}

struct TopologyMesh {
  std::string device_type;
  std::string axes;
  bool may_split = false;

  void bind(Flags& flags) {
    flags.section("Mesh");
    flags.add("DEVICE_TYPE", device_type, "A TPU from `xpk devices list`, such as v5p-256.");
    flags.add("--axes NAME=SIZE,...", axes,
              "The logical axes, from the least network traffic to the most. One size may be -1, "
              "for the devices that the others leave.");
    flags.add("--allow-split-physical-axes", may_split,
              "Let logical axes share a physical one, as JAX's option of that name does.");
  }

  ExitCode run(Session& session) const {
    using topology::Splitting;
    const auto slice = check_slice(session.problems(), device_type);
    const topology::LogicalAxes logical = topology::check_axes(session.problems(), "--axes", axes);
    session.begin();
    if (slice->doubts("mesh_shape")) note_unverified_layout(session, *slice);
    const LogicalMesh mesh =
        lay_out(*slice, logical, may_split ? Splitting::allowed : Splitting::refused);
    session.print(logical_mesh_document(mesh, *slice), logical_mesh_text(mesh, *slice));
    return ExitCode::success;
  }
};

}  // namespace

Command topology_mesh() {
  return {.name = "topology mesh",
          .summary = "Lay logical axes over a slice, as JAX does.",
          .examples =
              "xpk topology mesh v5p-256 --axes data=4,fsdp=-1,tensor=4\n"
              "xpk topology mesh v6e-256 --axes fsdp=-1,tensor=4 --allow-split-physical-axes",
          .handler = argv::reads<TopologyMesh>};
}

}  // namespace xpk::commands
