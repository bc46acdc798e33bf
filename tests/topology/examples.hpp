#pragma once

#include <random>

#include "support/support.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/topology/slice.hpp"

namespace xpk::topology {

using test::error_of;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline Slice slice_named(std::string_view name) {
  return slice_of(hardware::find_device(name).value());
}

/// A whole mesh with a task for each device.
inline Layout layout_of(const Shape& shape) {
  return {shape, static_cast<int>(volume(shape)), 1, points_of(shape)};
}

/// A 4x2 slice whose second host is gone.
inline Layout degraded_layout() { return {{4, 2, 1, 1}, 1, 4, points_of({2, 2, 1, 1})}; }

/// The same numbers in every run.
class Dice {
 public:
  int between(int least, int most) {
    return least + static_cast<int>(engine_() % (most - least + 1));
  }

  Shape shape_within(const Shape& most) {
    Shape shape{};
    for (const Axis axis : all_axes) shape[axis] = between(1, most[axis]);
    return shape;
  }

 private:
  std::mt19937 engine_{2026};
};

}  // namespace xpk::topology
