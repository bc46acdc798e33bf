#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "xpk/topology/grid.hpp"

/// Where a picture puts the chips of a slice.
namespace xpk::topology {

/// On the page, where y grows downwards.
struct Spot {
  double x = 0;
  double y = 0;

  friend Spot operator+(Spot a, Spot b) { return {a.x + b.x, a.y + b.y}; }
  friend Spot operator*(Spot a, double factor) { return {a.x * factor, a.y * factor}; }
};

/// A flat rectangle of chips.
struct Sheet {
  Axis across;
  Axis down;
  Point first{};  ///< Its chip nearest to the origin.
  Spot shift{};   ///< From that chip's place in the lattice to its place on the sheet.
  double light = 1;
};

/// Where an axis is named: along the line between two spots.
struct Ruler {
  Axis axis;
  Spot from;
  Spot to;
};

struct View {
  enum class Style : std::uint8_t {
    flat,    ///< The only layer, seen from above.
    layers,  ///< Every x-y layer, upright and pulled apart along z.
    block,   ///< The three near faces, when there are too many layers for that.
  };

  Style style;
  double pitch = 1;             ///< From a chip to the next, before any slant.
  Spot origin{};                ///< The middle of the chip 0,0,0.
  std::array<Spot, 3> steps{};  ///< One chip along x, y and z.
  std::vector<Sheet> sheets{};
  std::vector<Ruler> rulers{};
  double height = 0;

  Spot spot_of(const Point& chip) const;
  /// Clockwise, from that of the sheet's first chip.
  std::array<Spot, 4> corners_of(const Sheet& sheet, const Shape& chips) const;
};

/// The view that suits the slice, in the middle of a band of this width that starts at y = 0.
View view_of(const Shape& chips, double width);

}  // namespace xpk::topology
