#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "xpk/base/text.hpp"

namespace xpk {

/// That of the terminal which a text is for. Nothing for a pipe or a file.
using Width = std::optional<int>;

/// Gives the text of a cell its colour.
using PaintCell =
    std::function<std::string(std::size_t row, std::size_t column, const std::string& text)>;

/// Left-aligned columns, `gap` spaces apart. Cells lose their control characters and are never cut.
/// To fit a width, the widest are wrapped: between words if that is enough, and those of the first
/// column last. A cell that is an xpk command can still be pasted.
std::string format_table(const std::vector<Strings>& rows, Width width = {}, std::size_t gap = 3,
                         const PaintCell& paint = {});

}  // namespace xpk
