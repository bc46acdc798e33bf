#include <cctype>

#include <fmt/format.h>

#include "topology.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/topology/drawing.hpp"
#include "xpk/topology/picture.hpp"

namespace xpk::commands {
namespace {

using topology::Layout;
using topology::Point;
using topology::Seat;
using topology::Slice;

/// Describes the devices of a slice, under the names that they have in `job`.
struct SeatReport {
  const Layout& layout;
  std::string job;

  Json document(const Point& point) const {
    const Seat seat = layout.seat_at(point).value();
    return {{"name", seat.name(job)},
            {"host", seat.host(job)},
            {"task", seat.task},
            {"ordinal", seat.ordinal},
            {"coordinates", point},
            {"id", topology::id_of(point, layout.shape())},
            {"compilation_device", topology::compilation_device}};
  }

  std::string table(std::span<const Point> points, Width width = {}) const {
    std::vector<Strings> rows = {{"NAME", "HOST", "ORDINAL", "X,Y,Z,CORE", "ID", "COMPILATION"}};
    for (const Point& point : points) {
      const Seat seat = layout.seat_at(point).value();
      rows.push_back({seat.name(job), seat.host(job), std::to_string(seat.ordinal),
                      topology::point_text(point),
                      std::to_string(topology::id_of(point, layout.shape())),
                      std::string(topology::compilation_device)});
    }
    return format_table(rows, width);
  }
};

Json slice_document(const Slice& slice, const SeatReport& seats) {
  const Layout& layout = slice.layout;
  Json coordinates = Json::array();
  Json devices = Json::array();
  for (const Point& point : layout.devices()) {
    coordinates[layout.seat_at(point)->task].push_back(point);
    devices.push_back(seats.document(point));
  }
  const auto or_null = [](std::optional<int> figure) { return figure ? Json(*figure) : Json(); };
  const topology::Model model = slice.model.value_or(topology::Model{});
  return {
      {"device_type", slice.model ? Json(model.device_type) : Json()},
      {"mesh_shape", layout.shape()},
      {"num_tasks", layout.tasks()},
      {"num_devices_per_task", layout.devices_per_task()},
      {"num_missing_devices", layout.missing()},
      {"device_coordinates", std::move(coordinates)},
      {"devices", std::move(devices)},
      {"embedding_feature", name_of(slice.embedding_feature)},
      {"wrap_around", slice.model ? Json(model.wraps) : Json()},
      {"megacore", slice.model ? Json(model.is_megacore) : Json()},
      {"per_chip",
       {{"hbm_gib", or_null(model.hbm_gib)},
        {"bf16_tflops", or_null(model.bf16_tflops)},
        {"ici_gb_per_second", or_null(model.ici_gb_per_second)},
        {"sparse_cores", or_null(slice.sparse_cores)}}},
      {"unverified", slice.unverified},
  };
}

std::string wrap_around_text(const Slice& slice) {
  if (!slice.model) return "unknown";
  const Strings axes = slice.wrapping_axes();
  return axes.empty() ? "none" : join(axes);
}

std::string slice_facts(const Slice& slice) {
  const Layout& layout = slice.layout;
  const topology::Model model = slice.model.value_or(topology::Model{});
  const std::int64_t chips = topology::volume(layout.chips());
  const auto per_chip = [](std::optional<int> figure, std::string_view unit) {
    return figure ? fmt::format("{}{} per chip", *figure, unit) : "unknown";
  };
  const auto with_total = [&](std::optional<int> figure, std::string_view unit) {
    return per_chip(figure, unit) +
           (figure ? fmt::format(", {}{} in all", *figure * chips, unit) : "");
  };
  std::string devices = std::to_string(layout.devices().size());
  if (layout.missing() > 0) devices += fmt::format(", and {} missing", layout.missing());
  if (model.is_megacore) devices += ", one for both cores of a chip (inferred from JAX)";

  std::vector<Strings> rows;
  const auto add = [&](std::string label, const std::string& value, std::string_view fact = {}) {
    rows.push_back({std::move(label), value + (slice.doubts(fact) ? " (unverified)" : "")});
  };
  if (slice.model) add("Device type", model.device_type);
  add("Mesh shape", topology::shape_text(layout.shape()) + ", as x, y, z, core", "mesh_shape");
  add("Chips", std::to_string(chips));
  add("Devices", devices);
  add("Hosts", std::to_string(layout.tasks()));
  add("Devices per host", std::to_string(layout.devices_per_task()));
  add("Task order", slice.model ? "JAX's process index, not the pod index" : "as in the file",
      "device_coordinates");
  add("Wrap-around", wrap_around_text(slice), "wrap_around");
  add("HBM", with_total(model.hbm_gib, " GiB"), "hbm_gib");
  add("Peak bf16", with_total(model.bf16_tflops, " TFLOP/s"), "bf16_tflops");
  add("ICI", per_chip(model.ici_gb_per_second, " GB/s"), "ici_gb_per_second");
  add("SparseCores", per_chip(slice.sparse_cores, ""), "sparse_cores");
  add("Embedding feature", std::string(name_of(slice.embedding_feature)), "embedding_feature");
  return format_table(rows);
}

/// A pipe gets every device. A terminal gets a drawing, and the first few.
std::string slice_text(const Slice& slice, const SeatReport& seats,
                       const process::Terminal& terminal) {
  const std::span<const Point> devices = slice.layout.devices();
  const std::optional<int> columns = terminal.columns(process::Stream::out);
  if (!columns) return slice_facts(slice) + "\n" + seats.table(devices);

  const topology::Screen screen{*columns, terminal.has_colour(process::Stream::out)};
  const std::size_t listed = std::min<std::size_t>(devices.size(), 8);
  std::string text = fmt::format("{}\n{}\n{}", slice_facts(slice), draw(slice.layout, screen),
                                 seats.table(devices.first(listed), columns));
  if (listed < devices.size()) {
    text += fmt::format("and {} more. A pipe gets them all.\n", devices.size() - listed);
  }
  return text;
}

bool is_tensorflow_job_name(std::string_view name) {
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) != 0 &&
         std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

/// A device, named in one of two ways.
struct DeviceLookUp {
  std::optional<Point> point{};
  std::optional<Seat> seat{};

  bool is_asked() const { return point || seat; }

  Point find_in(const Layout& layout) const {
    if (seat) {
      if (const auto found = layout.point_of(*seat)) return *found;
      throw Error(Fault::failure, "the slice has no " + seat->name(),
                  fmt::format("Tasks run from 0 to {}, and their devices from 0 to {}.",
                              layout.tasks() - 1, layout.devices_per_task() - 1));
    }
    if (layout.seat_at(*point)) return *point;
    throw Error(Fault::failure, "the slice has no device at " + topology::point_text(*point),
                fmt::format("That is {} the mesh {}.",
                            topology::is_inside(*point, layout.shape()) ? "a gap in" : "outside",
                            topology::shape_text(layout.shape())));
  }
};

struct TopologyShow {
  SliceOptions source;
  std::optional<std::string> position;
  std::optional<std::string> task;
  std::optional<std::string> device;
  std::optional<std::string> job;

  void bind(Flags& flags) {
    source.bind(flags);
    flags.section("Devices");
    flags.add("--at X,Y,Z,CORE", position, "Show only the device at these coordinates.");
    flags.add("--task T", task, "With --device, show only that device of this host.");
    flags.add("--device D", device, "The device's ordinal on its host.");
    flags.add("--job NAME", job, "Start the names of devices with /job:NAME.");
  }

  DeviceLookUp check(Problems& problems, bool is_picture) const {
    DeviceLookUp look_up;
    if (position) look_up.point = check_point(problems, "--at", *position, 0);
    if (position && (task || device)) {
      problems.add("--at and --task or --device are both given", "Name the device in one way.");
    } else if (task && device) {
      look_up.seat = {check_number(problems, "--task", *task, {0}),
                      check_number(problems, "--device", *device, {0})};
    } else if (task || device) {
      problems.add("--task and --device need each other", "Pass both, as in --task 1 --device 0.");
    }
    if (job && !is_tensorflow_job_name(*job)) {
      problems.add(fmt::format("--job cannot be '{}'", *job),
                   "TensorFlow takes a letter, and then letters, digits and underscores.");
    }
    if (is_picture && look_up.is_asked()) {
      problems.add("--output svg draws the whole slice", "Leave out --at, --task and --device.");
    }
    if (is_picture && job) problems.note("A picture has no names, so --job has no effect.");
    return look_up;
  }

  ExitCode run(Session& session) const {
    const bool is_picture = session.common().output == "svg";
    const DeviceLookUp look_up = check(session.problems(), is_picture);
    const Slice slice = source.begin(session);
    const SeatReport seats{.layout = slice.layout, .job = job.value_or("")};
    process::Terminal& terminal = session.terminal();
    if (look_up.is_asked()) {
      const Point point = look_up.find_in(slice.layout);
      note_unverified_layout(session, slice);
      session.print(seats.document(point), seats.table({&point, 1}, session.width()));
    } else if (is_picture) {
      const std::string file = Path(source.from.value_or("-")).filename();
      const std::string title = slice.model ? slice.model->device_type : file;
      terminal.out(to_svg(slice, title == "-" ? "TPU slice" : title));
    } else if (session.prints_text()) {
      terminal.out(slice_text(slice, seats, terminal));
    } else {
      session.print(slice_document(slice, seats), "");
    }
    return ExitCode::success;
  }
};

}  // namespace

Command topology_show() {
  return {.name = "topology show",
          .summary = "Show a TPU slice's mesh, hosts, links and devices.",
          .examples =
              "xpk topology show v5p-128\n"
              "xpk topology show v6e-256 --at 3,5,0,0\n"
              "xpk topology show --from topology.pb --output svg >slice.svg",
          .handler = argv::reads<TopologyShow>,
          .more_formats = {"svg"}};
}

}  // namespace xpk::commands
