#include "xpk/topology/drawing.hpp"

#include <fmt/format.h>

#include "xpk/base/text.hpp"

namespace xpk::topology {
namespace {

constexpr int most_lines = 48;
constexpr int gap_between_layers = 4;

int digits_of(int number) { return static_cast<int>(std::to_string(number).size()); }

std::string repeated(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

/// One x-y layer, as lines of equal width. Chips of one host are joined by solid lines.
class LayerDrawing {
 public:
  LayerDrawing(const Layout& layout, int z, bool has_colour)
      : layout_(layout), z_(z), has_colour_(has_colour), margin_(digits_of(rows() - 1) + 2) {
    int highest = columns() - 1;
    for (const Point& chip : points_of({columns(), rows(), 1, 1})) {
      highest = std::max(highest, task_at(chip[x_axis], chip[y_axis]).value_or(0));
    }
    pitch_ = std::max(digits_of(highest) + 1, 4);
  }

  int width() const { return margin_ + std::max(columns() * pitch_, 8); }
  int height() const { return 2 * rows() + 1; }

  Strings lines() const {
    const std::string indent(margin_, ' ');
    const std::string rest(width() - margin_ - columns() * pitch_, ' ');
    Strings result = {fmt::format("{}{:{}}", indent, fmt::format("z={}", z_), width() - margin_)};
    std::string ruler;
    for (int x = 0; x < columns(); ++x) ruler += fmt::format("{:<{}}", x, pitch_);
    result.push_back(indent + dim(ruler) + rest);
    for (int y = 0; y < rows(); ++y) {
      std::string chips = dim(fmt::format("{:>{}}  ", y, margin_ - 2));
      std::string links = indent;
      for (int x = 0; x < columns(); ++x) {
        chips += chip_and_link(x, y);
        links += link_down(x, y) + std::string(pitch_ - 1, ' ');
      }
      result.push_back(chips + rest);
      if (y + 1 < rows()) result.push_back(links + rest);
    }
    return result;
  }

 private:
  int columns() const { return layout_.shape()[x_axis]; }
  int rows() const { return layout_.shape()[y_axis]; }
  std::optional<int> task_at(int x, int y) const { return layout_.task_of_chip({x, y, z_, 0}); }

  std::string styled(int code, const std::string& text) const {
    return has_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  }
  std::string dim(const std::string& text) const { return styled(2, text); }
  /// Five colours, because hosts above each other are seldom a multiple of five apart.
  std::string of_task(int task, const std::string& text) const {
    return styled(32 + task % 5, text);
  }

  std::string chip_and_link(int x, int y) const {
    const std::optional<int> task = task_at(x, y);
    if (!task) return dim("x") + std::string(pitch_ - 1, ' ');
    const std::optional<int> next = task_at(x + 1, y);
    const std::string label = std::to_string(*task);
    const int room = pitch_ - digits_of(*task);
    if (next == task) return of_task(*task, label + repeated("─", room));
    return of_task(*task, label) + (next ? dim(repeated("·", room)) : std::string(room, ' '));
  }

  std::string link_down(int x, int y) const {
    const std::optional<int> task = task_at(x, y);
    const std::optional<int> next = task_at(x, y + 1);
    if (!task || !next) return " ";
    return next == task ? of_task(*task, "│") : dim(":");
  }

  const Layout& layout_;
  int z_;
  bool has_colour_;
  int margin_;  ///< Room for the numbers of the rows.
  int pitch_;   ///< From one chip to the next.
};

/// As many layers from `z` on as fit side by side. It moves `z` past them.
std::string draw_band(const Layout& layout, const Screen& screen, int& z) {
  Strings band;
  for (int used = 0; z < layout.shape()[z_axis]; ++z) {
    const LayerDrawing layer(layout, z, screen.has_colour);
    if (used + layer.width() > screen.columns || layer.height() > 2 * most_lines) break;
    used += layer.width() + gap_between_layers;
    band.resize(layer.height());
    for (std::size_t row = 0; const std::string& line : layer.lines()) {
      band[row++] += line + std::string(gap_between_layers, ' ');
    }
  }
  std::string text;
  for (const std::string& line : band)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  return text;
}

}  // namespace

std::string draw(const Layout& layout, const Screen& screen) {
  const int layers = layout.shape()[z_axis];
  const int band_height = LayerDrawing(layout, 0, false).height() + 1;
  std::string text;
  int z = 0;
  for (int height = 0; z < layers && (z == 0 || height + band_height <= most_lines);
       height += band_height) {
    const std::string band = draw_band(layout, screen, z);
    if (band.empty()) break;
    text += band + "\n";
  }
  if (z == 0) return "A layer is too large to draw here. --output svg makes a picture.\n";
  text += "Each chip shows its host's task. x runs across and y down.\n";
  if (layout.missing() > 0) text += "An x is a chip with no device.\n";
  if (z < layers) {
    text +=
        fmt::format("These are {} of {} layers. --output svg shows the whole slice.\n", z, layers);
  }
  return text;
}

}  // namespace xpk::topology
