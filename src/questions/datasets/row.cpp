#include "questions/datasets/row.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "questions/datasets/cells.hpp"

namespace orrery {
namespace {

// Benchmarks wrap a single answer in a list, as in "['3.5']", and a cell can only spell JSON out.
Json open_gold(const Json& written, const Gold& gold, bool from_table) {
  Json answer = written.is_string() ? Json(cell_text(written)) : written;
  if (gold.kind && gold.kind != AnswerKind::Structure && !answer.is_array()) return answer;
  const auto text = text_at(answer, "");
  if (from_table || text.starts_with("['")) {
    if (auto literal = parse_literal(text)) answer = std::move(*literal);
  }
  const auto& list = array_at(answer, "");
  return list.size() == 1 && !list[0].is_structured() && gold.kind != AnswerKind::Structure
             ? list[0]
             : answer;
}

// These would pass for open-ended questions that nobody can answer.
void check_open_question(const Record& record, const Layout& layout, const Item& item) {
  const auto answer = as_text(item.gold.answer);
  if (record.separator && lower(item.question.text) == "total") {
    throw bad_input("this is a row of totals, not a question");
  }
  if (record.separator && lower(answer) == "n/a") throw bad_input("the answer is missing");
  if (answer.size() == 1 && answer[0] >= 'A' && answer[0] <= 'Z' && layout.name().empty() &&
      layout.has_column(Field::Options, record.fields)) {
    throw bad_input("the answer is {} but there are no options; add them, or give it the kind text",
                    answer);
  }
}

bool is_empty(const Json& value) {
  const auto text = cell_text(value);
  return text.empty() || text == "[]" || text == "{}";
}

std::optional<AnswerKind> read_kind(const std::string& text, bool has_options) {
  if (text.empty()) return std::nullopt;
  const auto kind = from_name<AnswerKind>(lower(text));
  if (!kind) {
    throw bad_input("the kind \"{}\" is none of {}; --column kind= leaves that column unread",
                    clip(text, 40), fmt::join(names(AnswerKind{}), ", "));
  }
  if ((kind == AnswerKind::Choice) != has_options) {
    throw bad_input("a question of kind {} has {}options", text, has_options ? "" : "no ");
  }
  return kind;
}

void check_size(const Question& question, const Json& answer) {
  std::size_t bytes = question.text.size() + question.unit.size() + as_text(answer).size();
  for (const auto& option : question.options) bytes += option.size();
  if (bytes > max_question_bytes) {
    throw bad_input("the question is over the limit of {} MiB", max_question_bytes >> 20);
  }
}

}  // namespace

DatasetRow read_row(const Record& record, const Layout& layout) {
  Json storage;
  const auto value = [&](Field field) -> const Json& {
    return layout.read(field, record.fields, storage);
  };
  const auto text = [&](Field field) {
    const Json& found = value(field);
    if (found.is_structured()) {
      throw bad_input("the {} is not text{}", name_of(field),
                      json_at(found, "/0").is_null() || found.is_array()
                          ? ""
                          : "; in pandas, save with orient=\"records\"");
    }
    return cell_text(found);
  };
  DatasetRow row{.item = {.question = {.id = text(Field::Id),
                                       .text = text(Field::Question),
                                       .options = as_options(value(Field::Options)),
                                       .unit = text(Field::Unit),
                                       .discipline = text(Field::Discipline)},
                          .source = cell_text(value(Field::Source)),
                          .place = record.place,
                          .reference_calls = std::ssize(array_at(record.fields, "/tool_expected"))},
                 .figures = as_list(value(Field::Images))};
  auto& question = row.item.question;
  auto& gold = row.item.gold;
  auto& source = row.item.source;
  if (question.text.empty()) throw bad_input("the question is empty");

  if (source.empty()) source = layout.name();
  row.facts = {.answer_base = layout.answer_base(source), .separator = record.separator};

  if (const auto multiple = text(Field::Multiple); !multiple.empty()) {
    const auto flag = as_flag(Json(multiple));
    if (!flag) throw bad_input("`multiple` is \"{}\", not true or false", clip(multiple, 40));
    question.multiple = *flag;
    row.facts.says_multiple = true;
  }
  gold.kind = read_kind(text(Field::Kind), !question.options.empty());
  for (const auto& step : as_list(value(Field::Steps))) gold.steps.push_back(cell_text(step));
  const Json& answer = value(Field::Answer);
  check_size(question, answer);
  gold.answer = question.options.empty() ? open_gold(answer, gold, record.separator) : answer;
  if (is_empty(gold.answer)) {
    const auto hint = layout.if_no_answer();
    throw bad_input("the answer is missing{}{}", hint.empty() ? "" : ": ", hint);
  }
  if (question.options.empty() && !gold.kind) check_open_question(record, layout, row.item);
  return row;
}

}  // namespace orrery
