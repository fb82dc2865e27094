#pragma once

#include <cairo.h>
#include <plplot/plplot.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "toolkits/common/eigen_wire.hpp"

// What the plots share, on PLplot.
namespace orrery::toolkits {

using Numbers = std::vector<double>;
using Text = std::optional<std::string>;

inline constexpr Input title_input{"title", "text"};
inline constexpr Input path_input{"path", "path", "", "The PNG file to write.",
                                  R"({"default": "plot.png"})"};

enum Ink : PLINT { Paper, Black, Grey, Faint, FirstSeries };
inline constexpr std::size_t max_series = 8;
inline constexpr double frame_left = 0.13, frame_bottom = 0.13, frame_top = 0.91;

struct Axis {
  // Holds the values with a margin; a bar or a stick rises from zero.
  static Axis around(std::span<const double> values, std::string label, bool logarithmic = false);
  static Axis with_zero(Numbers values, std::string label);

  Numbers place(Numbers values) const;

  double low = 0;  // as placed: for a logarithmic axis, the power of ten
  double high = 1;
  std::string label;
  bool logarithmic = false;
  bool numbered = true;
};

// "Time (s)"
std::string labelled(const std::string& quantity, const Text& unit);

// Text that PLplot shows as it is.
std::string literal(const std::string& text);

void require_same_size(std::size_t size, std::string_view name, std::size_t other_size,
                       std::string_view other);

struct LegendEntry {
  std::string text;
  bool line = true;
  bool marker = false;
};

// One picture. PLplot's functions draw on it while it lives.
class Canvas {
 public:
  explicit Canvas(const Text& title, int width = 800, int height = 560);
  ~Canvas();
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;

  // Makes the axes current, and draws their grid. Their edges are shares of the width.
  void open_axes(const Axis& x, const Axis& y, double right = 0.96, double left = frame_left);
  // Covers them with cells, the first row lowest, coloured by shares from 0 to 1.
  void fill_axes(const Matrix& shares, bool diverging) const;
  void draw_axes() const;
  // No axes, and one scale in both directions.
  void open_drawing(const Axis& x, const Axis& y);

  // Beside the axes, in the series' colours.
  static void legend(const std::vector<LegendEntry>& entries);
  void markers(const Numbers& x, const Numbers& y, PLINT ink, double radius) const;
  void arrow(double from_x, double from_y, double to_x, double to_y, double head = 9) const;
  // `anchor` is 0 for text that starts at the point, and 1 for text that ends there.
  void write(double x, double y, const std::string& text, double anchor = 0.5,
             double pixels_up = 0) const;

  std::string save(const std::string& path);

 private:
  using Context = std::unique_ptr<cairo_t, void (*)(cairo_t*)>;
  using Surface = std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)>;

  void set_window(const Axis& x, const Axis& y);
  std::array<double, 2> pixel_of(double x, double y) const;

  Surface surface_;
  Context context_;
  std::array<double, 2> corner_{};  // the pixel of the lowest x and y
  Axis x_, y_;
  double x_per_pixel_ = 1, y_per_pixel_ = 1;
};

}  // namespace orrery::toolkits
