#include "xpk/base/table.hpp"

namespace xpk {

std::string format_table(const std::vector<Strings>& rows, std::size_t gap) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(one_line(row[column])));
    }
  }
  std::string table;
  for (const Strings& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = one_line(row[column]);
      table.append(cell).append(widths[column] + gap - display_width(cell), ' ');
    }
    table.erase(table.find_last_not_of(' ') + 1);
    table.push_back('\n');
  }
  return table;
}

}  // namespace xpk
