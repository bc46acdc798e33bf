#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace xpk {

/// A moment by the calendar, as Kubernetes records them.
using WallTime = std::chrono::system_clock::time_point;

inline WallTime wall_time() { return std::chrono::system_clock::now(); }

/// "2026-01-31T23:59:59Z".
std::string format_time(WallTime time);
/// Reads what `format_time` writes.
std::optional<WallTime> parse_time(const std::string& text);

}  // namespace xpk
