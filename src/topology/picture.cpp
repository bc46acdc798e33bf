#include "xpk/topology/picture.hpp"

#include <fmt/format.h>

#include "figure.hpp"
#include "xpk/base/error.hpp"

namespace xpk::topology {
namespace {

constexpr int page_width = 960;
constexpr int page_margin = 32;
constexpr int heading_height = 104;

/// Any bytes, as the content of an XML element.
std::string as_xml(std::string_view text) {
  std::string line = one_line(text);
  if (!is_text(line)) {  // XML lacks the last code points of a plane.
    std::ranges::replace_if(line, [](unsigned char c) { return c >= 0x80; }, '?');
  }
  return replace_all(replace_all(replace_all(line, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string text_element(int x, int y, int size, std::string_view colour, std::string_view text,
                         std::string_view style = "") {
  return fmt::format("<text x=\"{}\" y=\"{}\" font-size=\"{}\" fill=\"{}\"{}>{}</text>\n", x, y,
                     size, colour, style, as_xml(text));
}

std::string summary_of(const Slice& slice) {
  const Layout& layout = slice.layout;
  const Shape& shape = layout.shape();
  Strings parts = {fmt::format("{} × {}{}", shape[x_axis], shape[y_axis],
                               shape[z_axis] > 1 ? fmt::format(" × {}", shape[z_axis]) : ""),
                   count_of(volume(layout.chips()), "chip")};
  if (shape[core_axis] > 1) parts.push_back(count_of(std::ssize(layout.devices()), "device"));
  parts.push_back(count_of(layout.tasks(), "host"));
  if (const Strings axes = slice.wrapping_axes(); !axes.empty())
    parts.push_back("wraps along " + join(axes));
  if (layout.missing() > 0) parts.push_back(count_of(layout.missing(), "device") + " missing");
  return join(parts, " · ");
}

/// The whole slice's figures, from the right margin leftwards.
std::string totals_of(const Slice& slice) {
  if (!slice.model) return "";
  const auto chips = static_cast<double>(volume(slice.layout.chips()));
  std::string svg;
  int right = page_width - page_margin;
  const auto add = [&](std::optional<int> each, std::string_view caption, double step,
                       std::array<std::string_view, 3> units) {
    if (!each) return;
    double total = *each * chips;
    std::size_t unit = 0;
    for (; total >= 999.5 && unit + 1 < units.size(); ++unit) total /= step;
    svg += text_element(right, 50, 20, paint::bright, fmt::format("{:.3g} {}", total, units[unit]),
                        R"( text-anchor="end" font-weight="600")");
    svg += text_element(right, 74, 13, paint::faint, caption, R"( text-anchor="end")");
    right -= 190;
  };
  add(slice.model->bf16_tflops, "peak, bf16", 1000, {"TFLOP/s", "PFLOP/s", "EFLOP/s"});
  add(slice.model->hbm_gib, "HBM", 1024, {"GiB", "TiB", "PiB"});
  return svg;
}

std::string legend_of(const Slice& slice, const View& view, int y) {
  std::string svg;
  int x = page_margin;
  const auto add = [&](const std::string& sign, std::string_view meaning) {
    svg += fmt::format(R"svg(<g transform="translate({} {})">{}</g>)svg", x, y - 5, sign);
    svg += text_element(x + 28, y, 13, paint::link, meaning);
    x += 56 + 7 * static_cast<int>(meaning.size());
  };
  const auto square = [](int edge, std::string_view style) {
    return fmt::format(R"(<rect x="{0}" y="{1}" width="{2}" height="{2}" rx="4" {3}/>)",
                       10 - edge / 2, -edge / 2, edge, style);
  };
  const auto line = [](std::string_view colour, std::string_view dashes) {
    return fmt::format(R"(<path d="M0 0h20" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>)",
                       colour, dashes);
  };
  const std::string fill = fmt::format(R"(fill="{}")", paint::of_task(1, 3));
  const bool is_labelled = has_labels(slice, view);
  add(square(14, fill), is_labelled ? "chip and device id" : "chip");
  add(square(20, fill + R"( opacity=".35")"),
      is_labelled ? "host and task" : "host, coloured by task");
  add(line(paint::link, "none"), "link");
  if (view.style != View::Style::block && !slice.wrapping_axes().empty()) {
    add(line(paint::wrap, "5 3"), "link to the opposite side");
  }
  if (slice.layout.missing() > 0) {
    add(square(14, fmt::format(R"(fill="none" stroke="{}" stroke-dasharray="3 2")", paint::faint)),
        "no device");
  }
  return svg;
}

std::string caveat_of(const Slice& slice) {
  if (!slice.model) return "From a TopologyProto, which does not say whether axes wrap around.";
  std::string caveat = "A model of the slice. A task is not a pod index.";
  if (slice.doubts("mesh_shape")) return caveat + " This generation's geometry is unverified.";
  return caveat + (slice.doubts("device_coordinates") ? " The order of tasks is unverified." : "");
}

}  // namespace

std::string to_svg(const Slice& slice, std::string_view title) {
  const Shape chips = slice.layout.chips();
  if (volume(chips) > most_chips_in_a_picture) {
    throw Error(Fault::failure, fmt::format("{} chips are over the limit of {} for a picture",
                                            volume(chips), most_chips_in_a_picture));
  }
  const View view = view_of(chips, page_width - 2 * page_margin);
  const int foot = heading_height + static_cast<int>(view.height) + 16;
  const int height = foot + 72;
  std::string svg = fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" font-family="system-ui, 'Segoe UI', Helvetica, Arial, sans-serif">
<title>{2}: {3}</title>
<rect x=".5" y=".5" width="{4}" height="{5}" rx="14" fill="{6}" stroke="{7}"/>
<path d="M{8} {9}H{10}" stroke="{7}"/>
)svg",
      page_width, height, as_xml(title), summary_of(slice), page_width - 1, height - 1, paint::page,
      paint::rule, page_margin, foot, page_width - page_margin);
  svg += text_element(page_margin, 50, 26, paint::bright, title, R"( font-weight="700")");
  svg += text_element(page_margin, 74, 14, paint::faint, summary_of(slice));
  svg += totals_of(slice);
  svg += fmt::format(
      "<g transform=\"translate({} {})\" text-anchor=\"middle\" font-weight=\"600\">\n{}</g>\n",
      page_margin, heading_height, figure_of(slice, view));
  svg += legend_of(slice, view, foot + 29);
  svg += text_element(
      page_margin, foot + 55, 12, paint::faint,
      caveat_of(slice) + (view.style == View::Style::block ? " Inner chips are hidden." : ""));
  return svg + "</svg>\n";
}

}  // namespace xpk::topology
