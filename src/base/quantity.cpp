#include "xpk/base/quantity.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

namespace xpk {

std::optional<double> parse_quantity(std::string_view text) {
  static constexpr auto units = std::to_array<std::pair<std::string_view, double>>({
      {"", 1},
      {"m", 1e-3},
      {"k", 1e3},
      {"M", 1e6},
      {"G", 1e9},
      {"T", 1e12},
      {"P", 1e15},
      {"E", 1e18},
      {"Ki", 0x1p10},
      {"Mi", 0x1p20},
      {"Gi", 0x1p30},
      {"Ti", 0x1p40},
      {"Pi", 0x1p50},
      {"Ei", 0x1p60},
  });
  // strtod would also take a sign, "inf", "nan" and hexadecimal digits.
  if (text.find_first_of("0123456789.") != 0 || text.find_first_of("xX") != std::string_view::npos)
    return std::nullopt;
  const std::string copy(text);
  char* stop = nullptr;
  errno = 0;
  const double number = std::strtod(copy.c_str(), &stop);
  if (stop == copy.c_str() || errno != 0) return std::nullopt;
  for (const auto& [suffix, factor] : units) {
    if (suffix == text.substr(stop - copy.c_str())) return number * factor;
  }
  return std::nullopt;
}

}  // namespace xpk
