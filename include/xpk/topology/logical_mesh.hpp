#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"
#include "xpk/topology/slice.hpp"

/// Lays named axes over a slice, as JAX's `mesh_utils.create_device_mesh` does.
namespace xpk::topology {

inline constexpr std::size_t most_logical_axes = 24;

/// The size of the one axis that takes the devices that the others leave.
inline constexpr int the_remainder = -1;

/// From the least network traffic to the most.
struct LogicalAxes {
  Strings names{};
  std::vector<int> sizes{};

  /// "data=4,fsdp=-1".
  std::string text() const;
};

/// Reads such a text, and adds what is wrong with it to `problems`.
LogicalAxes check_axes(Problems& problems, std::string_view flag, std::string_view text);

enum class Splitting : std::uint8_t { refused, allowed };

struct LogicalMesh {
  LogicalAxes axes;  ///< With the remainder worked out.
  /// For each logical axis, the factor that it takes from each physical one. Empty where JAX has a
  /// fixed order.
  std::vector<Shape> factors{};
  std::vector<int> device_ids{};  ///< Row-major.
};

/// `slice` has a model. Where JAX would fail, throws Error with the nearest shapes that fit.
LogicalMesh lay_out(const Slice& slice, const LogicalAxes& axes, Splitting splitting);

/// Up to three shapes with the same names that JAX accepts, nearest first.
std::vector<LogicalAxes> nearest_fits(const Slice& slice, const LogicalAxes& axes,
                                      Splitting splitting);

/// "x=4, core=2": the factors above 1.
std::string factors_text(const Shape& factors);

}  // namespace xpk::topology
