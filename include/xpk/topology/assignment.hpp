#pragma once

#include <cstdint>
#include <vector>

#include "xpk/base/text.hpp"
#include "xpk/topology/layout.hpp"

/// Gives each logical core of each replica a device, as TensorFlow's `DeviceAssignment.build` does.
namespace xpk::topology {

enum class Order : std::uint8_t {
  ring,  ///< Consecutive replicas are neighbours. They must fill the slice.
  mesh,  ///< Replicas form as square a block as they can.
  task,  ///< Devices are dealt out host by host. It is the only order of a degraded slice.
};

/// "ring", "mesh" or "task".
std::string_view name_of(Order order);

/// Every number is at least 1.
struct Computation {
  int replicas = 1;
  Shape shape = unit_shape;   ///< The logical cores of one replica.
  Shape stride = unit_shape;  ///< How far apart they are.
  /// Ring or mesh. Without one, a ring if that is possible.
  std::optional<Order> order{};
};

struct Assignment {
  Order order;
  std::vector<std::vector<Point>> replicas{};  ///< For each, the device of each logical core.
  Strings notes{};                             ///< Where the result is not what one would expect.
};

/// Throws Error, with the cause, if the computation does not fit.
Assignment assign(const Layout& layout, const Computation& computation);

/// Every chip position of `box`, from the origin on.
std::vector<Point> ring_through(const Shape& box);
/// Whether each step of that ring, the closing one too, is one hop without wrap-around.
bool has_closed_ring(const Shape& box);

}  // namespace xpk::topology
