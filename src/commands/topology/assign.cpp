#include <fmt/format.h>

#include "topology.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/topology/assignment.hpp"

namespace xpk::commands {
namespace {

std::string assignment_text(const topology::Assignment& assignment,
                            const topology::Layout& layout) {
  std::vector<Strings> rows = {{"REPLICA", "LOGICAL_CORE", "X,Y,Z,CORE", "DEVICE"}};
  for (int replica = 0; const std::vector<topology::Point>& cores : assignment.replicas) {
    for (int core = 0; const topology::Point& point : cores) {
      rows.push_back({std::to_string(replica), std::to_string(core++), topology::point_text(point),
                      layout.seat_at(point)->name()});
    }
    ++replica;
  }
  return fmt::format("{} of {} in {} order, on {} of {}\n\n{}",
                     count_of(std::ssize(assignment.replicas), "replica"),
                     count_of(std::ssize(assignment.replicas.front()), "logical core"),
                     name_of(assignment.order), rows.size() - 1,
                     count_of(std::ssize(layout.devices()), "device"), format_table(rows));
}

struct TopologyAssign {
  SliceOptions source;
  std::string replicas = "1";
  std::string shape = "1,1,1,1";
  std::string stride = "1,1,1,1";
  std::string order = "auto";

  void bind(Flags& flags) {
    source.bind(flags);
    flags.section("Computation");
    flags.add("--replicas N", replicas, "How many copies of the computation run.");
    flags.add("--computation-shape X,Y,Z,CORE", shape, "The logical cores of one replica.");
    flags.add("--computation-stride X,Y,Z,CORE", stride, "How far apart they are.");
    flags.add("--order ORDER", order, "How replicas follow each other. auto is a ring if possible.")
        .choices = {"auto", "ring", "mesh"};
  }

  topology::Computation check(Problems& problems) const {
    using topology::Order;
    using topology::unit_shape;
    topology::Computation computation{
        .replicas = check_number(problems, "--replicas", replicas, {1}),
        .shape = check_point(problems, "--computation-shape", shape, 1).value_or(unit_shape),
        .stride = check_point(problems, "--computation-stride", stride, 1).value_or(unit_shape)};
    if (order != "auto") computation.order = order == "ring" ? Order::ring : Order::mesh;
    return computation;
  }

  ExitCode run(Session& session) const {
    const topology::Computation computation = check(session.problems());
    const topology::Slice slice = source.begin(session);
    const topology::Assignment assignment = assign(slice.layout, computation);
    for (const std::string& note : assignment.notes) session.console().note(note);
    // Coordinates do not depend on the order of tasks. The names in the table do.
    if (session.prints_text() || slice.doubts("mesh_shape")) note_unverified_layout(session, slice);
    if (session.prints_text()) {
      session.print({}, assignment_text(assignment, slice.layout));
    } else {
      session.print({{"core_assignment", assignment.replicas},
                     {"mesh_shape", slice.layout.shape()},
                     {"num_replicas", assignment.replicas.size()},
                     {"num_cores_per_replica", assignment.replicas.front().size()},
                     {"order", name_of(assignment.order)}},
                    "");
    }
    return ExitCode::success;
  }
};

}  // namespace

Command topology_assign() {
  return {.name = "topology assign",
          .summary = "Assign replicas to a slice's devices, as TensorFlow does.",
          .examples =
              "xpk topology assign v5p-128 --replicas 8 --computation-shape 2,2,2,1\n"
              "xpk topology assign --from topology.pb --replicas 4 --order mesh --output json",
          .handler = argv::reads<TopologyAssign>};
}

}  // namespace xpk::commands
