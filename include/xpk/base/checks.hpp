#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "xpk/base/error.hpp"
#include "xpk/base/time.hpp"

/// Checks of typed values. Each adds what is wrong to `problems` and lets the caller go on.
namespace xpk {

/// The limits that docs/limits.md states.
namespace limits {
inline constexpr std::size_t name_length = 40;
inline constexpr int slices = 4096;
inline constexpr int nodes = 65'000;
inline constexpr int local_nodes = 5'000;
inline constexpr int local_containers = 128;
inline constexpr int sweep_members = 1000;
inline constexpr std::size_t argument_bytes = std::size_t{128} * 1024;
inline constexpr std::size_t file_bytes = std::size_t{16} * 1024 * 1024;
inline constexpr int file_depth = 64;
}  // namespace limits

struct Range {
  int least;
  int most = INT32_MAX;
};

/// The number, or `range.least` after a problem.
int check_number(Problems& problems, std::string_view flag, std::string_view text, Range range);

/// Reads "90s", "30m", "8h", "2d" or "1h30m". Zero after a problem, and never otherwise.
std::chrono::seconds check_duration(Problems& problems, std::string_view flag,
                                    std::string_view text);

/// Reads a duration before `now`, a day such as "2026-01-31", or what `format_time` writes.
WallTime check_moment(Problems& problems, std::string_view flag, std::string_view text,
                      WallTime now);

/// The shortest text that `check_duration` reads as that.
std::string duration_text(std::chrono::seconds duration);

/// The name of a cluster or workload: a DNS label that starts with a letter.
void check_name(Problems& problems, std::string_view flag, std::string_view name);

/// The valid name closest to `text`. Empty if it has no letter.
std::string name_like(std::string_view text);

/// At most 63 lower-case letters, digits and inner hyphens (RFC 1123).
bool is_dns_label(std::string_view name);
/// DNS labels joined by dots, as most Kubernetes objects are named.
bool is_dns_name(std::string_view name);

}  // namespace xpk
