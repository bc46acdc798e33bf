#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace xpk {

/// xpk's own version, such as "v2.0.0".
std::string_view xpk_version();

/// A release number, ordered by value: 1.35.10 is newer than 1.35.9.
struct Version {
  std::vector<std::int64_t> numbers;

  /// Reads "v0.17.1" and "1.34.3-gke.1000". A suffix other than GKE's build number is ignored.
  static std::optional<Version> parse(std::string_view text);

  friend auto operator<=>(const Version&, const Version&) = default;
};

/// False unless both are versions.
bool is_older(std::string_view version, std::string_view than);

}  // namespace xpk
