#pragma once

#include <optional>
#include <string_view>

namespace xpk {

inline constexpr double mebibyte = 1024.0 * 1024.0;

/// The value of a Kubernetes quantity that is not negative, such as "500m", "4Gi" or "1e3".
std::optional<double> parse_quantity(std::string_view text);

}  // namespace xpk
