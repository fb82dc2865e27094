#include "questions/datasets/column_check.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "questions/datasets/cells.hpp"

namespace orrery {
namespace {

std::vector<std::string> columns_of(const Record& record) {
  std::vector<std::string> columns;
  for (const auto& field : record.fields.get_object()) columns.emplace_back(field.key());
  return columns;
}

std::string column_list(const std::vector<std::string>& columns) {
  return clip(fmt::format("{}", fmt::join(columns, ", ")), 300);
}

// The run of columns that `column` begins, as "opa" and "answer1" do, if they may be options.
std::vector<std::string> run_of_options(std::string_view column, const JsonObject& fields) {
  const auto begins = [&](const char* stem) { return column.starts_with(stem); };
  std::vector<std::string> run;
  if (std::ranges::none_of(std::array{"op", "ans", "alt", "cand", "choi"}, begins) ||
      !std::string_view("a01").contains(column.back()))
    return run;
  for (std::string name(column); fields.contains(name); ++name.back()) run.push_back(name);
  return run.size() < 3 ? std::vector<std::string>() : run;
}

bool seems_to_hold(Field field, std::string_view column, const JsonObject& fields) {
  const Json& value = fields.at(column);
  if (field == Field::Options) {
    return !run_of_options(column, fields).empty() ||
           ((column.contains("option") || column.contains("choice")) && !value.is_null() &&
            !as_flag(value));
  }
  return (column.contains("image") || column.contains("img") || column.contains("figure")) &&
         as_text(value).find_first_of(".:") != std::string::npos;
}

}  // namespace

ColumnCheck::ColumnCheck(const Layouts& layouts, Problems& problems)
    : layouts_(layouts), problems_(problems) {
  unseen_.insert_range(layouts.chosen() | std::views::values | std::views::join);
}

bool ColumnCheck::passes(const Record& record, const Layout& layout) {
  if (first_columns_.empty()) first_columns_ = columns_of(record);
  std::erase_if(unseen_, [&](const auto& name) { return find_column(record.fields, name); });
  bool passes = true;
  for (const Field field : {Field::Question, Field::Answer}) {
    if (layout.has_column(field, record.fields)) seen_.insert(field);
    if (seen_.contains(field)) continue;
    passes = false;
    if (!reported_.insert(field).second) continue;
    problems_.add(record.place,
                  fmt::format("there is no {0} column among {1}; name it with --column {0}=COLUMN",
                              name_of(field), column_list(columns_of(record))));
  }
  for (const Field field : {Field::Options, Field::Images})
    look_for_overlooked(field, record, layout);
  return passes;
}

// A run without its options or figures would cost as much, and mean nothing.
void ColumnCheck::look_for_overlooked(Field field, const Record& record, const Layout& layout) {
  if (layout.has_column(field, record.fields)) seen_.insert(field);
  if (seen_.contains(field) || reported_.contains(field) || layouts_.chosen().contains(field))
    return;
  const auto taken = layouts_.chosen() | std::views::values | std::views::join;
  for (const auto& member : record.fields.get_object()) {
    const std::string_view column = member.key();
    if (!seems_to_hold(field, column, record.fields.get_object()) ||
        std::ranges::contains(taken, column))
      continue;
    reported_.insert(field);
    const auto run = run_of_options(column, record.fields.get_object());
    return problems_.add(
        record.place,
        fmt::format(
            "the column {1} seems to hold {0}; say so with --column "
            "{0}={2}, or that there are none with --column {0}=",
            name_of(field), clip(column, 60),
            clip(run.empty() ? std::string(column) : fmt::to_string(fmt::join(run, ",")), 300)));
  }
}

void ColumnCheck::finish(const std::string& dataset) const {
  if (unseen_.empty() || first_columns_.empty()) return;
  throw bad_input("--column names \"{}\", but {} has the columns {}{}", *unseen_.begin(), dataset,
                  column_list(first_columns_), did_you_mean(*unseen_.begin(), first_columns_));
}

}  // namespace orrery
