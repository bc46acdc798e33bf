#pragma once

#include <string>
#include <vector>

#include "xpk/base/text.hpp"

namespace xpk {

/// Left-aligned columns, three spaces apart. Cells lose their control characters and are never cut.
std::string format_table(const std::vector<Strings>& rows);

}  // namespace xpk
