#pragma once

#include <string>
#include <string_view>

#include "xpk/topology/slice.hpp"

namespace xpk::topology {

inline constexpr int most_chips_in_a_picture = 1 << 15;

/// An SVG document of the chips, hosts and links. It has its own background, so it suits any page.
/// Throws Error if there are too many chips.
std::string to_svg(const Slice& slice, std::string_view title);

}  // namespace xpk::topology
