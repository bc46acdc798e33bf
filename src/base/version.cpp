#include "xpk/base/version.hpp"

#include "xpk/base/text.hpp"

namespace xpk {

std::string_view xpk_version() { return "v" XPK_VERSION; }

std::optional<Version> Version::parse(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const std::string dotted = replace_all(text, "-gke.", ".");
  const std::string_view release = std::string_view(dotted).substr(0, dotted.find_first_of("-+"));
  Version version;
  for (const std::string_view part : split(release, '.')) {
    const auto number = parse_integer(part);
    if (!number) return std::nullopt;
    version.numbers.push_back(*number);
  }
  if (version.numbers.size() < 2) return std::nullopt;
  return version;
}

bool is_older(std::string_view version, std::string_view than) {
  const auto left = Version::parse(version);
  const auto right = Version::parse(than);
  return left && right && *left < *right;
}

}  // namespace xpk
