#pragma once

#include <string>
#include <string_view>

#include "view.hpp"
#include "xpk/topology/slice.hpp"

/// The middle of a picture: a slice's hosts, links and chips, as SVG elements.
namespace xpk::topology {

namespace paint {
inline constexpr std::string_view page = "#0f172a";
inline constexpr std::string_view rule = "#334155";
inline constexpr std::string_view faint = "#94a3b8";
inline constexpr std::string_view bright = "#f1f5f9";
inline constexpr std::string_view link = "#cbd5e1";
inline constexpr std::string_view wrap = "#fbbf24";

/// Colours run from the first task to the last.
std::string of_task(int task, int tasks);
}  // namespace paint

/// Whether the chips are large enough to carry the numbers of their devices and tasks.
bool has_labels(const Slice& slice, const View& view);

std::string figure_of(const Slice& slice, const View& view);

}  // namespace xpk::topology
