#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xpk/topology/grid.hpp"

namespace xpk::topology {

/// The most positions that a mesh may have. The largest slice has 18,432 devices.
inline constexpr int most_positions = 1 << 20;

/// The compiler's name for the kind of device that all of a slice's devices are.
inline constexpr std::string_view compilation_device = "XLA_TPU_JIT";

/// A device, as its host knows it.
struct Seat {
  int task;
  int ordinal;

  /// "/task:1/device:TPU:3", after "/job:NAME" if there is a `job`.
  std::string name(std::string_view job = {}) const;
  /// The name of its host's CPU.
  std::string host(std::string_view job = {}) const;

  friend bool operator==(const Seat&, const Seat&) = default;
};

/// Which host has the device at each position of a mesh. It is always consistent.
class Layout {
 public:
  /// `devices` are in task order. Throws Error, with the cause, if the parts do not agree.
  Layout(const Shape& shape, int tasks, int devices_per_task, std::vector<Point> devices);

  const Shape& shape() const { return shape_; }
  /// The shape without its core axis.
  Shape chips() const { return {shape_[x_axis], shape_[y_axis], shape_[z_axis], 1}; }
  int tasks() const { return tasks_; }
  int devices_per_task() const { return devices_per_task_; }
  /// In task order.
  const std::vector<Point>& devices() const { return devices_; }

  /// How many positions have no device. A slice with any is degraded.
  int missing() const { return static_cast<int>(occupants_.size() - devices_.size()); }

  /// Nothing if the point is outside the mesh or has no device.
  std::optional<Seat> seat_at(const Point& point) const;
  /// Nothing if there is no such task or device.
  std::optional<Point> point_of(const Seat& seat) const;
  /// The task of the first device that the chip at `point` has.
  std::optional<int> task_of_chip(Point point) const;

  friend bool operator==(const Layout&, const Layout&) = default;

 private:
  static constexpr int nobody = -1;

  Seat seat_of(int index) const { return {index / devices_per_task_, index % devices_per_task_}; }

  Shape shape_;
  int tasks_;
  int devices_per_task_;
  std::vector<Point> devices_;
  std::vector<int> occupants_;  ///< For each id, an index into `devices_`.
};

}  // namespace xpk::topology
