#include "grading/lenient.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "grading/structure.hpp"

namespace orrery {
namespace {

using Kind = Verdict::Kind;

constexpr double pass_mark = 0.8;

std::optional<double> numeric(const Json& value) {
  const auto text = lower(trim(as_text(value)));
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  return parse_number<double>(text);
}

bool matches(const Json& answer, const Json& gold, double tolerance) {
  const auto a = numeric(answer);
  const auto g = numeric(gold);
  if (!a || !g) return lower(trim(as_text(answer))) == lower(trim(as_text(gold)));
  return std::round(*a * 100) == std::round(*g * 100) ||
         std::abs(*a - *g) <= tolerance * std::max(std::abs(*g), 1.0);
}

struct LenientWalk {
  grading::Context context;
  std::vector<Verdict::Field> fields;

  // `answer` is null where the reply has nothing in this place.
  void compare(const Json* answer, const Json& gold, const std::string& path) {
    if (const auto& members = object_at(gold, ""); !members.empty()) {
      for (const auto& [key, member] : members) {
        compare(answer ? object_at(*answer, "").if_contains(key) : nullptr, member,
                fmt::format("{}/{}", path, std::string_view(key)));
      }
    } else if (const auto& items = array_at(gold, ""); !items.empty()) {
      const bool fits = answer && array_at(*answer, "").size() == items.size();
      for (std::size_t i = 0; i < items.size(); ++i) {
        compare(fits ? &answer->at(i) : nullptr, items[i], fmt::format("{}/{}", path, i));
      }
    } else {
      fields.push_back({path, answer ? leaf(*answer, gold) : Kind::NoAnswer, as_text(gold),
                        answer ? as_text(*answer) : ""});
    }
  }

  Kind leaf(const Json& answer, const Json& gold) const {
    if (matches(answer, gold, context.options.tolerance)) return Kind::Correct;
    return grading::compare(grading::parts_of(answer), grading::parts_of(gold), {}, context).kind;
  }
};

}  // namespace

Verdict grade_leniently(const Json& answer, const Question& question, const Json& gold,
                        const GradingOptions& options) {
  LenientWalk walk{{question, options}};
  walk.context.unit.clear();  // that of one sub-question at most
  walk.compare(&answer, gold, "");
  Verdict verdict{
      .extracted = dump_json(answer), .fields = std::move(walk.fields), .pass_mark = pass_mark};
  verdict.add_up_fields();
  return verdict;
}

}  // namespace orrery
