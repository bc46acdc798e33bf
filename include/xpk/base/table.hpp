#pragma once

#include <string>
#include <vector>

#include "xpk/base/text.hpp"

namespace xpk {

/// Left-aligned columns, `gap` spaces apart. Cells lose their control characters and are never cut.
std::string format_table(const std::vector<Strings>& rows, std::size_t gap = 3);

}  // namespace xpk
