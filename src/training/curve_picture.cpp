#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "base/text.hpp"
#include "base/xml.hpp"
#include "training/curve.hpp"

namespace orrery::routing {
namespace {

using Kind = CurvePoint::Kind;

struct Box {
  double left, top, right, bottom;

  double overlap(const Box& other) const {
    return std::max(0.0, std::min(right, other.right) - std::max(left, other.left)) *
           std::max(0.0, std::min(bottom, other.bottom) - std::max(top, other.top));
  }
};

constexpr Box page{0, 0, 880, 600};
constexpr Box plot{72, 104, 856, 536};
constexpr double letter_width = 6.6;
constexpr double line_height = 14;

// A method's class sets `color`, which its marks and labels take. Each has its own shape too.
constexpr std::string_view style = R"(<style>
svg{font:12px "Helvetica Neue",Helvetica,Arial,"Liberation Sans",sans-serif;color:#1f2328}
text,.mark{fill:currentColor} .line{fill:none;stroke:currentColor;stroke-linejoin:round}
.page{color:#fff} .grid{color:#e6e9ed} .quiet,.single,.oracle{color:#59636e}
.router{color:#0969da} .one-shot{color:#8250df} .vote{color:#bc4c00} .cascade{color:#13795b}
@media (prefers-color-scheme:dark){
svg{color:#e6edf3} .page{color:#0d1117} .grid{color:#242b35} .quiet,.single,.oracle{color:#9ea7b3}
.router{color:#58a6ff} .one-shot{color:#c297ff} .vote{color:#f0883e} .cascade{color:#4cc9a0}}
</style>
)";

Interval interval_of(const CurvePoint& point) {
  return wilson_interval(point.score.accuracy, point.score.questions);
}

class Picture {
 public:
  explicit Picture(const Curve& curve) : curve_(curve) {
    std::vector<double> costs;
    for (const CurvePoint& point : curve.points) {
      const double cost = 1000 * point.score.cost_usd;
      if (cost > 0) costs.push_back(cost);
      has_free_ |= cost == 0;
      lowest_ = std::min(lowest_, std::floor(20 * interval_of(point).low) / 20);
      highest_ = std::max(highest_, std::min(1.0, point.score.accuracy + 0.03));
      if (point.kind != Kind::Oracle) highest_ = std::max(highest_, interval_of(point).high);
    }
    if (costs.empty()) return;
    cheapest_ = std::ranges::min(costs) / 1.4;
    dearest_ = std::ranges::max(costs) * 2;
  }

  std::string draw() {
    const auto title = "Accuracy and cost on " + clip(curve_.dataset, 60);
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
        R"(role="img"><title>{2}</title>{3})"
        R"(<rect class="page mark" width="{0}" height="{1}" rx="8"/>)",
        page.right, page.bottom, xml_text(title), style);
    text(24, 34, R"(font-size="19" font-weight="bold")", title);
    text(24, 55, R"(class="quiet" font-size="13")",
         fmt::format("Recorded replies to {} held-out questions; fitted on {} others. "
                     "Bars and band are 95% intervals.",
                     curve_.test_questions, curve_.training_questions));
    draw_legend();
    draw_axes();
    draw_line(Kind::OneShot, R"(stroke-width="1.5" stroke-dasharray="5 4")");
    draw_band();
    draw_line(Kind::Router, R"(stroke-width="3")");
    for (const CurvePoint& point : curve_.points) draw_point(point);
    label_points();
    return svg_ + "</svg>\n";
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> element, Args&&... args) {
    svg_ += fmt::format(element, std::forward<Args>(args)...) + '\n';
  }
  void text(double x, double y, std::string_view attributes, std::string_view words) {
    add(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes, xml_text(words));
  }
  void line(Box ends, std::string_view colour, std::string_view attributes = "") {
    add(R"(<path class="line {}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}" {}/>)", colour, ends.left,
        ends.top, ends.right, ends.bottom, attributes);
  }
  void mark(Kind kind, double x, double y) {
    constexpr std::array shapes{"m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "m-3-3h6v6h-6z",
                                "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0m2 0a2 2 0 1 1 4 0a2 2 0 1 1-4 0",
                                "m0-6l6 6l-6 6l-6-6z", "m0-6l6 10h-12z"};
    add(R"(<path class="mark {}" d="M{:.1f} {:.1f}{}"/>)", name_of(kind), x, y,
        shapes.at(static_cast<std::size_t>(kind)));
  }

  // What is free has no place on a log scale, and gets a column to its left.
  double x_of(double per_thousand) const {
    if (per_thousand == 0) return plot.left + 20;
    const double left = plot.left + (has_free_ ? 60 : 0);
    return std::lerp(left, plot.right,
                     std::log(per_thousand / cheapest_) / std::log(dearest_ / cheapest_));
  }
  double x_of(const CurvePoint& point) const { return x_of(1000 * point.score.cost_usd); }
  double y_of(double accuracy) const {
    return std::lerp(plot.bottom, plot.top, (accuracy - lowest_) / (highest_ - lowest_));
  }

  std::vector<CurvePoint> series(Kind kind) const {
    auto points = curve_.points;
    std::erase_if(points, [&](const CurvePoint& point) { return point.kind != kind; });
    std::ranges::stable_sort(points, {}, [](auto& point) { return point.score.cost_usd; });
    return points;
  }

  void draw_legend() {
    constexpr std::array<std::string_view, 5> words{"Orrery's router", "One-shot router",
                                                    "Single expert", "Vote", "Cascade"};
    double x = 30;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (series(Kind(i)).empty()) continue;
      mark(Kind(i), x, 79);
      text(x + 12, 83.5, R"(font-size="13")", words[i]);
      x += 42 + letter_width * double(words[i].size());
    }
  }

  void draw_axes() {
    const int step = highest_ - lowest_ > 0.35 ? 10 : 5;
    for (int percent = 0; percent <= 100; percent += step) {
      const double y = y_of(percent / 100.0);
      if (y > plot.bottom + 1 || y < plot.top - 1) continue;
      line({plot.left, y, plot.right, y}, "grid");
      text(plot.left - 8, y + 4, R"(class="quiet" text-anchor="end")", fmt::format("{}%", percent));
    }
    const auto tick = [&](double cost) {
      line({x_of(cost), plot.top, x_of(cost), plot.bottom}, "grid");
      text(x_of(cost), plot.bottom + 18, R"(class="quiet" text-anchor="middle")",
           cost == 0                    ? "free"
           : cost < 1 && cost >= 0.0099 ? fmt::format("${:.2f}", cost)
                                        : fmt::format("${:g}", cost));
    };
    if (has_free_) tick(0);
    for (int decade = -9; decade <= 12; ++decade) {
      for (const int digit : {1, 2, 5}) {
        const double cost = digit * std::pow(10, decade);
        if (cost > cheapest_ && cost < dearest_ && (digit == 1 || dearest_ < 1e4 * cheapest_))
          tick(cost);
      }
    }
    line({plot.left, plot.bottom, plot.right, plot.bottom}, "quiet");
    text((plot.left + plot.right) / 2, plot.bottom + 44, R"(font-size="13" text-anchor="middle")",
         "Cost of 1,000 questions (US dollars, log scale)");
    text(-(plot.top + plot.bottom) / 2, 24,
         R"svg(font-size="13" text-anchor="middle" transform="rotate(-90)")svg", "Accuracy");
  }

  void draw_band() {
    std::string upper;
    std::string lower;
    for (const CurvePoint& point : series(Kind::Router)) {
      upper += fmt::format("{:.1f},{:.1f} ", x_of(point), y_of(interval_of(point).high));
      lower.insert(0, fmt::format("{:.1f},{:.1f} ", x_of(point), y_of(interval_of(point).low)));
    }
    add(R"(<polygon class="mark router" opacity="0.13" points="{}{}"/>)", upper, lower);
  }

  void draw_line(Kind kind, std::string_view attributes) {
    std::string corners;
    std::optional<std::pair<double, double>> last;
    for (const CurvePoint& point : series(kind)) {
      const double x = x_of(point);
      const double y = y_of(point.score.accuracy);
      corners += fmt::format("{:.1f},{:.1f} ", x, y);
      for (int pixel = 0; last && last->first + pixel < x; ++pixel) {
        const double along = last->first + pixel;
        const double at = std::lerp(last->second, y, (along - last->first) / (x - last->first));
        taken_.push_back({along, at - 2, along + 1, at + 2});
      }
      last = {x, y};
    }
    add(R"(<polyline class="line {}" {} points="{}"/>)", name_of(kind), attributes, corners);
  }

  void draw_point(const CurvePoint& point) {
    const double x = x_of(point);
    const double y = y_of(point.score.accuracy);
    if (point.kind == Kind::Oracle) {
      line({plot.left, y, plot.right, y}, "oracle", R"(stroke-dasharray="2 4")");
      text(plot.left + 6, y - 6, R"(class="oracle")",
           "Oracle: some expert is right, " + percent(point.score.accuracy));
      return;
    }
    if (!point.max_cost_usd) {
      const Box bar{x, y_of(interval_of(point).high), x, y_of(interval_of(point).low)};
      line(bar, name_of(point.kind), R"(opacity="0.45")");
      taken_.push_back({x - 1, bar.top, x + 1, bar.bottom});
    }
    mark(point.kind, x, y);
    taken_.push_back({x - 6, y - 6, x + 6, y + 6});
  }

  // The place near (x, y) that covers the least. The routers' labels go above and the others below,
  // where there is room, so that none seems to name a point on the other side of the curve.
  Box place_label(double x, double y, double width, double height, bool is_above) const {
    Box best{};
    double least = std::numeric_limits<double>::max();
    for (const double drop : {-7, 4, 16, 28, 40, 56, 72, -20, -34, -46, -58}) {
      for (const double side : {0.0, 1.0, -1.0}) {
        const double left = x - width / 2 + side * (width / 2 + 9);
        const Box box{left, y + drop, left + width, y + drop + height};
        double cover =
            width * height - box.overlap({plot.left, plot.top, page.right - 4, plot.bottom});
        cover += std::abs(drop + 7) * ((drop < -7) == is_above ? 0.5 : 8);
        if (is_above) cover += 100 * std::abs(side) + (drop > -46 ? 1000 : 0);
        for (const Box& other : taken_) cover += box.overlap(other);
        const Box leader{x - 8, std::min(y, box.bottom), x + 8, std::max(y, box.top)};
        for (const Box& other : labels_) cover += 4 * (box.overlap(other) + leader.overlap(other));
        if (cover >= least) continue;
        least = cover;
        best = box;
      }
    }
    return best;
  }

  void label(const CurvePoint& point, bool with_name, bool with_figures) {
    const double x = x_of(point);
    const double y = y_of(point.score.accuracy);
    const auto name = with_name ? clip(point.label, 30) : "";
    const auto figures =
        with_figures ? percent(point.score.accuracy) + " at " + per_thousand(point.score.cost_usd)
                     : "";
    const double width = letter_width * std::max(double(name.size()), 1.1 * double(figures.size()));
    const Box box = place_label(x, y, width, line_height * (with_name + with_figures), !with_name);
    labels_.push_back({box.left - 4, box.top - 2, box.right + 4, box.bottom + 2});
    const bool is_left = box.right < x;
    const bool is_right = box.left > x;
    const double anchor = is_left ? box.right : is_right ? box.left : x;
    const double edge = std::clamp(y, box.top, box.bottom);
    if (std::abs(edge - y) > 10) {
      line({x, y, anchor, edge}, name_of(point.kind), R"(stroke-dasharray="1 2")");
      taken_.push_back({x - 3, std::min(y, edge), x + 3, std::max(y, edge)});
    }
    const auto attributes = fmt::format(R"(class="{}" text-anchor="{}")", name_of(point.kind),
                                        is_left    ? "end"
                                        : is_right ? "start"
                                                   : "middle");
    if (with_name) text(anchor, box.top + line_height - 3, attributes, name);
    if (with_figures) text(anchor, box.bottom - 3, attributes + R"( font-weight="bold")", figures);
  }

  // The baselines by name. Every third router and the best expert have their figures.
  void label_points() {
    const auto routers = series(Kind::Router);
    for (std::size_t i = routers.size() > 1 ? 1 : 0; i < routers.size(); i += 3)
      label(routers[i], false, true);
    for (const CurvePoint& point : curve_.points | std::views::reverse) {
      if (!point.experts.empty()) label(point, true, point.label == curve_.best_expert);
    }
  }

  const Curve& curve_;
  bool has_free_ = false;
  double cheapest_ = 1;  // the ends of the axes
  double dearest_ = 10;
  double lowest_ = 1;
  double highest_ = 0;
  std::vector<Box> taken_;  // by marks and lines
  std::vector<Box> labels_;
  std::string svg_;
};

}  // namespace

std::string to_svg(const Curve& curve) { return Picture(curve).draw(); }

}  // namespace orrery::routing
