#include "toolkits/plots/canvas.hpp"

#include <fontconfig/fontconfig.h>
#include <png.h>

#include <cmath>
#include <numbers>
#include <ranges>

#include "base/console.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "toolkits/workspace/files.hpp"

namespace orrery::toolkits {
namespace {

constexpr std::size_t max_text_bytes = 120;
constexpr double margin = 0.05;

// After the inks, the palette of Okabe and Ito, which colour-blind readers can tell apart.
constexpr std::array<PLINT, FirstSeries + max_series> colours{
    0xFFFFFF, 0x1A1A1A, 0x808080, 0xE6E6E6, 0x0072B2, 0xD55E00,
    0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x000000, 0xB8A900};

// Viridis, or blue through white to red.
std::uint32_t colour_at(double share, bool diverging) {
  constexpr std::array rising{0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xFDE725};
  constexpr std::array signed_values{0x2166AC, 0x92C5DE, 0xF7F7F7, 0xF4A582, 0xB2182B};
  const auto& stops = diverging ? signed_values : rising;
  const int below = std::min(static_cast<int>(share * 4), 3);
  std::uint32_t colour = 0;
  for (const int shift : {16, 8, 0}) {
    const double channel = std::lerp(stops[below] >> shift & 0xFF, stops[below + 1] >> shift & 0xFF,
                                     share * 4 - below);
    colour |= static_cast<std::uint32_t>(channel) << shift;
  }
  return colour;
}

// One font, so that a plot is the same on every machine and no folders are scanned.
bool use_bundled_font() {
  const Path font = package_prefix() / "fonts/DejaVuSans.ttf";
  FcConfig* fonts = FcConfigCreate();
  if (!FcConfigAppFontAddFile(fonts, reinterpret_cast<const FcChar8*>(font.c_str()))) {
    throw failed("cannot read the font {}", font.string());
  }
  return FcConfigSetCurrent(fonts);
}

void tick_text(PLINT axis, PLFLT value, char* text, PLINT size, PLPointer data) {
  const Axis& own = *static_cast<const Axis* const*>(data)[axis == PL_X_AXIS ? 0 : 1];
  const double span = std::abs(own.high - own.low);
  if (std::abs(value) < 1e-9 * span) value = 0;
  const double largest = std::max(std::abs(own.low), std::abs(own.high));
  const int digits = std::max(5, 3 + static_cast<int>(std::log10(largest / span)));
  const auto shown =
      own.logarithmic ? fmt::format("10#u{:g}#d", value) : fmt::format("{:.{}g}", value, digits);
  *fmt::format_to_n(text, size - 1, "{}", replace_all(shown, "-", "−")).out = '\0';
}

std::string box_options(const Axis& axis, std::string_view numbered) {
  return axis.numbered ? fmt::format("{}{}", numbered, axis.logarithmic ? "ls" : "") : "";
}

}  // namespace

Axis Axis::around(std::span<const double> values, std::string label, bool logarithmic) {
  require(!values.empty(), "there is nothing to plot");
  Axis axis{.label = std::move(label), .logarithmic = logarithmic};
  const auto [least, most] = std::ranges::minmax(values);
  const auto ends = axis.place({least, most});
  const double size = std::max(std::abs(ends[0]), std::abs(ends[1]));
  require(size < 1e100 && (size == 0 || size > 1e-100),
          "values must be between 1e-100 and 1e100 in size");
  double pad = margin * (ends[1] - ends[0]);
  if (pad <= 1e-12 * size) pad = size == 0 ? 1 : margin * size;
  axis.low = ends[0] - pad;
  axis.high = ends[1] + pad;
  // Only powers of ten are numbered, and two of them give the scale.
  if (logarithmic && axis.high - axis.low < 2) {
    axis.low = std::floor(ends[0]);
    axis.high = std::max(std::ceil(ends[1]), axis.low + 1);
  }
  return axis;
}

Axis Axis::with_zero(Numbers values, std::string label) {
  values.push_back(0);
  Axis axis = around(values, std::move(label));
  if (std::ranges::min(values) == 0) axis.low = 0;
  return axis;
}

Numbers Axis::place(Numbers values) const {
  if (!logarithmic) return values;
  for (double& value : values) {
    require(value > 0, "a logarithmic axis cannot show {:g}", value);
    value = std::log10(value);
  }
  return values;
}

std::string labelled(const std::string& quantity, const Text& unit) {
  const auto suffix = fmt::format("({})", unit.value_or(""));
  return suffix == "()" || quantity.ends_with(suffix) ? quantity : quantity + " " + suffix;
}

std::string literal(const std::string& text) {
  require(text.size() <= max_text_bytes, "a label has at most {} bytes, unlike {:?}",
          max_text_bytes, clip(text, 40));
  return replace_all(collapse_space(printable(text)), "#", "##");
}

void require_same_size(std::size_t size, std::string_view name, std::size_t other_size,
                       std::string_view other) {
  require(size == other_size, "{} has {} items, but {} has {}", name, size, other, other_size);
}

Canvas::Canvas(const Text& title, int width, int height)
    : surface_(cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height),
               cairo_surface_destroy),
      context_(cairo_create(surface_.get()), cairo_destroy) {
  [[maybe_unused]] static const bool has_font = use_bundled_font();
  const auto heading = literal(title.value_or(""));
  cairo_set_source_rgb(context_.get(), 1, 1, 1);
  cairo_paint(context_.get());
  plsdev("extcairo");
  plspage(0, 0, width, height, 0, 0);
  plscmap0n(colours.size());
  for (PLINT ink = 0; const PLINT colour : colours) {
    plscol0(ink++, colour >> 16, colour >> 8 & 0xFF, colour & 0xFF);
  }
  plinit();
  pl_cmd(PLESC_DEVINIT, context_.get());
  pladv(0);
  plschr(3.6, 1.15);
  plvpor(0, 1, 0, 1);
  plwind(0, 1, 0, 1);
  plcol0(Black);
  plptex(0.5, (1 + frame_top) / 2, 1, 0, 0.5, heading.c_str());
  plschr(0, 1);
}

Canvas::~Canvas() { plend1(); }

void Canvas::set_window(const Axis& x, const Axis& y) {
  x_ = x;
  y_ = y;
  plwind(x.low, x.high, y.low, y.high);
  PLFLT left = 0, right = 0, bottom = 0, top = 0;
  plgvpd(&left, &right, &bottom, &top);
  const int width = cairo_image_surface_get_width(surface_.get());
  const int height = cairo_image_surface_get_height(surface_.get());
  corner_ = {left * width, (1 - bottom) * height};
  x_per_pixel_ = (x.high - x.low) / (right - left) / width;
  y_per_pixel_ = (y.high - y.low) / (top - bottom) / height;
}

std::array<double, 2> Canvas::pixel_of(double x, double y) const {
  return {corner_[0] + (x - x_.low) / x_per_pixel_, corner_[1] - (y - y_.low) / y_per_pixel_};
}

void Canvas::open_axes(const Axis& x, const Axis& y, double right, double left) {
  plvpor(left, right, frame_bottom, frame_top);
  set_window(x, y);
  plcol0(Faint);
  plbox(box_options(x, "g").c_str(), 0, 0, box_options(y, "g").c_str(), 0, 0);
}

// As one scaled image: PLplot would fill a polygon for each cell.
void Canvas::fill_axes(const Matrix& shares, bool diverging) const {
  const auto [columns, rows] = std::pair<int, int>(shares.cols(), shares.rows());
  const Surface cells(cairo_image_surface_create(CAIRO_FORMAT_RGB24, columns, rows),
                      cairo_surface_destroy);
  auto* pixel = reinterpret_cast<std::uint32_t*>(cairo_image_surface_get_data(cells.get()));
  for (const double share : shares.reshaped<Eigen::RowMajor>())
    *pixel++ = colour_at(share, diverging);
  cairo_surface_mark_dirty(cells.get());
  const auto [left, bottom] = pixel_of(x_.low, y_.low);
  const auto [right, top] = pixel_of(x_.high, y_.high);
  const Context pen(cairo_create(surface_.get()), cairo_destroy);
  cairo_translate(pen.get(), left, bottom);
  cairo_scale(pen.get(), (right - left) / columns, (top - bottom) / rows);
  cairo_set_source_surface(pen.get(), cells.get(), 0, 0);
  cairo_pattern_set_filter(cairo_get_source(pen.get()), CAIRO_FILTER_NEAREST);
  cairo_paint(pen.get());
}

void Canvas::draw_axes() const {
  std::array axes{&x_, &y_};
  plcol0(Black);
  plwidth(1);
  plsmaj(0, 0.5);
  plsmin(0, 0.5);
  plslabelfunc(tick_text, static_cast<void*>(axes.data()));
  plbox(("bc" + box_options(x_, "nto")).c_str(), 0, 0, ("bc" + box_options(y_, "ntvo")).c_str(), 0,
        0);
  plslabelfunc(nullptr, nullptr);
  plmtex("b", 3.6, 0.5, 0.5, literal(x_.label).c_str());
  plmtex("l", 6.8, 0.5, 0.5, literal(y_.label).c_str());
}

void Canvas::open_drawing(const Axis& x, const Axis& y) {
  const double pad = 0.1 * std::max(x.high - x.low, y.high - y.low);
  const Axis wide{x.low - pad, x.high + pad};
  const Axis tall{y.low - pad, y.high + pad};
  plvpas(0.02, 0.98, 0.02, frame_top, (tall.high - tall.low) / (wide.high - wide.low));
  set_window(wide, tall);
}

void Canvas::legend(const std::vector<LegendEntry>& entries) {
  std::vector<std::string> texts;
  std::vector<const char*> pointers;
  std::vector<PLINT> kinds, inks;
  texts.reserve(entries.size());
  for (const auto& entry : entries) {
    pointers.push_back(texts.emplace_back(literal(entry.text)).c_str());
    kinds.push_back((entry.line ? PL_LEGEND_LINE : 0) | (entry.marker ? PL_LEGEND_SYMBOL : 0));
    inks.push_back(FirstSeries + static_cast<PLINT>(inks.size()));
  }
  const std::vector<PLINT> ones(entries.size(), 1), twos(entries.size(), 2),
      black(entries.size(), Black);
  const Numbers widths(entries.size(), 2), scales(entries.size(), 0.8);
  const std::vector<const char*> dots(entries.size(), "●");
  PLFLT width = 0, height = 0;
  pllegend(&width, &height, 0, PL_POSITION_RIGHT | PL_POSITION_OUTSIDE, 0.01, 0, 0.05, Paper, Paper,
           1, 0, 0, static_cast<PLINT>(entries.size()), kinds.data(), 0.6, 0.9, 2.2, 0,
           black.data(), pointers.data(), nullptr, nullptr, nullptr, nullptr, inks.data(),
           ones.data(), widths.data(), inks.data(), scales.data(), twos.data(), dots.data());
}

// One dot is drawn, and stamped at every point: filling each anew takes five times as long.
void Canvas::markers(const Numbers& x, const Numbers& y, PLINT ink, double radius) const {
  constexpr int half = 6;
  const Surface dot(cairo_image_surface_create(CAIRO_FORMAT_A8, 2 * half, 2 * half),
                    cairo_surface_destroy);
  const Context pen(cairo_create(dot.get()), cairo_destroy);
  cairo_arc(pen.get(), half, half, radius, 0, 2 * std::numbers::pi);
  cairo_fill(pen.get());
  const Context stamp(cairo_create(surface_.get()), cairo_destroy);
  const auto channel = [&](int shift) { return (colours[ink] >> shift & 0xFF) / 255.0; };
  cairo_set_source_rgb(stamp.get(), channel(16), channel(8), channel(0));
  for (const auto& [at_x, at_y] : std::views::zip(x, y)) {
    const auto [column, row] = pixel_of(at_x, at_y);
    cairo_mask_surface(stamp.get(), dot.get(), std::round(column) - half, std::round(row) - half);
  }
}

void Canvas::arrow(double from_x, double from_y, double to_x, double to_y, double head) const {
  const std::complex along((to_x - from_x) / x_per_pixel_, (to_y - from_y) / y_per_pixel_);
  if (std::abs(along) < 0.5) return;
  const auto back = -along * std::min(head / std::abs(along), 0.5);
  const auto left = back * std::complex(1.0, 0.35), right = back * std::complex(1.0, -0.35);
  pljoin(from_x, from_y, to_x + back.real() * x_per_pixel_, to_y + back.imag() * y_per_pixel_);
  const std::array x{to_x, to_x + left.real() * x_per_pixel_, to_x + right.real() * x_per_pixel_};
  const std::array y{to_y, to_y + left.imag() * y_per_pixel_, to_y + right.imag() * y_per_pixel_};
  plfill(3, x.data(), y.data());
}

void Canvas::write(double x, double y, const std::string& text, double anchor,
                   double pixels_up) const {
  if (text.empty()) return;
  plptex(x + (0.5 - anchor) * 12 * x_per_pixel_, y + pixels_up * y_per_pixel_, 0, 0, anchor,
         literal(text).c_str());
}

std::string Canvas::save(const std::string& path) {
  const Path file = in_workspace(path);
  require(file.extension() == ".png", "path must end in .png");
  if (file.has_parent_path()) create_directories(file.parent_path());
  plflush();
  cairo_surface_flush(surface_.get());
  png_image image{
      .version = PNG_IMAGE_VERSION,
      .width = static_cast<png_uint_32>(cairo_image_surface_get_width(surface_.get())),
      .height = static_cast<png_uint_32>(cairo_image_surface_get_height(surface_.get())),
      .format = PNG_FORMAT_BGRA,
      .flags = PNG_IMAGE_FLAG_FAST};
  const bool written = png_image_write_to_file(
      &image, file.c_str(), 0, cairo_image_surface_get_data(surface_.get()), 0, nullptr);
  require(written, "cannot write {}: {}", file.string(), image.message);
  return file;
}

}  // namespace orrery::toolkits
