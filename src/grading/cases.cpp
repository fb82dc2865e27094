#include "grading/cases.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "grading/grade.hpp"
#include "questions/records.hpp"
#include "units/scan.hpp"

namespace orrery {
namespace {

// Spreadsheets separate with semicolons where they write decimal commas. The rules read "7,3"
// anyway, but would take "1,250" for thousands.
std::string with_decimal_point(std::string gold) {
  const auto comma = gold.find_first_not_of("-0123456789");
  const bool is_decimal =
      comma > 0 && scan::peek(gold, comma) == ',' && gold.rfind(',') == comma &&
      std::min(gold.find_first_not_of("0123456789", comma + 1), gold.size()) == comma + 4;
  if (is_decimal) gold[comma] = '.';
  return gold;
}

GradingCase case_of(const Record& record) {
  const Json& fields = record.fields;
  const auto text = [&](std::string_view pointer) { return as_text(json_at(fields, pointer)); };
  for (const std::string_view name : {"gold", "response"}) {
    if (!fields.get_object().contains(name)) throw bad_input("there is no \"{}\"", name);
  }
  GradingCase one{.question = {.id = text("/id"), .text = text("/question"), .unit = text("/unit")},
                  .gold = {.answer = json_at(fields, "/gold")},
                  .response = text("/response")};
  if (record.separator == ';') one.gold.answer = with_decimal_point(text("/gold"));
  if (!text("/options").empty() && !json_at(fields, "/options").is_array()) {
    throw bad_input("\"options\" must be a list");
  }
  for (const auto& option : array_at(fields, "/options")) {
    one.question.options.push_back(as_text(option));
  }
  const auto multiple = lower(text("/multiple"));
  if (!multiple.empty() && multiple != "true" && multiple != "false") {
    throw bad_input("\"multiple\" must be true or false");
  }
  one.question.multiple = multiple == "true";
  const auto kind = lower(text("/kind"));
  one.gold.kind = from_name<AnswerKind>(kind);
  if (!kind.empty() && !one.gold.kind) {
    throw bad_input("the kind \"{}\" is not one of {}", clip(kind, 40),
                    fmt::join(names(AnswerKind{}), ", "));
  }
  if (const auto problem = gold_problem(one.question, one.gold)) throw bad_input("{}", *problem);
  return one;
}

}  // namespace

void read_grading_cases(const Path& path, const std::function<void(const GradingCase&)>& take) {
  read_records(
      path, [&](const Record& record) { take(case_of(record)); },
      {.columns = {"id", "question", "options", "multiple", "unit", "kind", "gold", "response"}});
}

}  // namespace orrery
