#include "xpk/topology/layout.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

namespace xpk::topology {
namespace {

std::string job_prefix(std::string_view job) {
  return job.empty() ? "" : fmt::format("/job:{}", job);
}

void check_counts(const Shape& shape, int tasks, int devices_per_task, std::size_t devices) {
  std::string cause;
  if (std::ranges::min(shape) < 1) {
    cause = fmt::format("the mesh {} has a size below 1", shape_text(shape));
  } else if (volume(shape) > most_positions) {
    cause = fmt::format("the mesh {} is over the limit of {} positions", shape_text(shape),
                        most_positions);
  } else if (tasks < 1 || devices_per_task < 1) {
    cause = fmt::format("it has {} of {}, and needs at least one of each", count_of(tasks, "task"),
                        count_of(devices_per_task, "device"));
  } else if (std::cmp_not_equal(std::int64_t{tasks} * devices_per_task, devices)) {
    cause = fmt::format("it has {} of {}, but coordinates for {}", count_of(tasks, "task"),
                        count_of(devices_per_task, "device"), devices);
  }
  if (!cause.empty()) throw Error(Fault::failure, cause);
}

}  // namespace

std::string Seat::name(std::string_view job) const {
  return fmt::format("{}/task:{}/device:TPU:{}", job_prefix(job), task, ordinal);
}

std::string Seat::host(std::string_view job) const {
  return fmt::format("{}/task:{}/device:CPU:0", job_prefix(job), task);
}

Layout::Layout(const Shape& shape, int tasks, int devices_per_task, std::vector<Point> devices)
    : shape_(shape),
      tasks_(tasks),
      devices_per_task_(devices_per_task),
      devices_(std::move(devices)) {
  check_counts(shape, tasks, devices_per_task, devices_.size());
  occupants_.assign(volume(shape), nobody);
  for (int index = 0; const Point& point : devices_) {
    if (!is_inside(point, shape)) {
      throw Error(Fault::failure,
                  fmt::format("{} is at {}, outside the mesh {}", seat_of(index).name(),
                              point_text(point), shape_text(shape)));
    }
    int& occupant = occupants_[id_of(point, shape)];
    if (occupant != nobody) {
      throw Error(Fault::failure, fmt::format("{} and {} are both at {}", seat_of(occupant).name(),
                                              seat_of(index).name(), point_text(point)));
    }
    occupant = index++;
  }
}

std::optional<Seat> Layout::seat_at(const Point& point) const {
  const int index = is_inside(point, shape_) ? occupants_[id_of(point, shape_)] : nobody;
  if (index == nobody) return std::nullopt;
  return seat_of(index);
}

std::optional<Point> Layout::point_of(const Seat& seat) const {
  if (!is_inside({seat.task, seat.ordinal, 0, 0}, {tasks_, devices_per_task_, 1, 1})) {
    return std::nullopt;
  }
  return devices_[seat.task * devices_per_task_ + seat.ordinal];
}

std::optional<int> Layout::task_of_chip(Point point) const {
  for (point[core_axis] = 0; point[core_axis] < shape_[core_axis]; ++point[core_axis]) {
    if (const auto seat = seat_at(point)) return seat->task;
  }
  return std::nullopt;
}

}  // namespace xpk::topology
