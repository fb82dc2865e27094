#include "questions/datasets/layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "questions/datasets/cells.hpp"
#include "questions/records.hpp"

namespace orrery {
namespace {

const Json& layout_data() {
  static const Json data = parse_json(embedded_files().at("data/layouts.json")).value();
  return data;
}

// "option_{a}" stands for option_a, option_b, ... and "image_{1}" for image_1, image_2, ...
Layout::Columns expand(std::string_view pattern) {
  if (!pattern.contains('{')) return {std::string(pattern)};
  Layout::Columns columns;
  for (std::size_t i = 0; i < (pattern.contains("{a}") ? max_options : max_images + 1); ++i) {
    const auto lettered = replace_all(pattern, "{a}", std::string{static_cast<char>('a' + i)});
    columns.push_back(
        replace_all(replace_all(lettered, "{0}", fmt::to_string(i)), "{1}", fmt::to_string(i + 1)));
  }
  return columns;
}

// 12 for "SGI_Reasoning_0012".
std::int64_t number_in_id(std::string_view id) {
  const auto digits = id.substr(id.find_last_not_of("0123456789") + 1);
  std::int64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc{}) {
    throw bad_input("this split goes by the number that ends an id, and \"{}\" has none", id);
  }
  return number;
}

}  // namespace

const Json* find_column(const Json& record, std::string_view name) {
  const auto* object = record.if_object();
  if (!object) return nullptr;
  if (const Json* found = object->if_contains(name)) return found;
  const auto dot = name.find('.');
  if (dot == std::string_view::npos) return nullptr;
  const Json* outer = object->if_contains(name.substr(0, dot));
  if (!outer || !outer->is_object()) return nullptr;
  for (const auto& member : outer->get_object()) {
    if (column_name(member.key()) == name.substr(dot + 1)) return &member.value();
  }
  return nullptr;
}

Layout::Layout(const Json& description, const std::map<Field, Columns>& chosen)
    : description_(&description) {
  const auto taken = chosen | std::views::values | std::views::join;
  for (const auto& [name, usual] : object_at(layout_data(), "/columns")) {
    const Field field = from_name<Field>(name).value();
    auto& places = places_[field];
    if (chosen.contains(field)) {
      if (!chosen.at(field).empty()) places.push_back(chosen.at(field));
      continue;
    }
    const Json* own = object_at(description, "/columns").if_contains(name);
    for (const auto& pattern : (own ? *own : usual).as_array()) {
      auto columns = expand(pattern.as_string());
      // With `--column answer=a`, that column is no longer the first option.
      if (field != Field::Options || !std::ranges::contains(taken, columns.front())) {
        places.push_back(std::move(columns));
      }
    }
  }
}

bool Layout::describes(const Json& record) const {
  const auto is_there = [&](const Json& name) { return find_column(record, name.as_string()); };
  return std::ranges::any_of(array_at(*description_, "/marks"), [&](const Json& marks) {
    return std::ranges::all_of(marks.as_array(), is_there);
  });
}

bool Layout::has_column(Field field, const Json& record) const {
  return std::ranges::any_of(places_.at(field), [&](const Columns& columns) {
    return find_column(record, columns.front());
  });
}

const Json& Layout::read(Field field, const Json& record, Json& storage) const {
  for (const auto& columns : places_.at(field)) {
    const Json* first = find_column(record, columns.front());
    if (!first || (columns.size() == 1 && first->is_null())) continue;
    if (columns.size() == 1) return *first;
    auto& list = storage.emplace_array();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Json* value = find_column(record, columns[i]);
      if (!value || value->is_null()) continue;
      list.resize(i);
      list.push_back(*value);
    }
    return storage;
  }
  return storage = nullptr;
}

std::optional<AnswerBase> Layout::answer_base(std::string_view source) const {
  const Json* own = object_at(*description_, "/answer_base_by_source").if_contains(source);
  return from_name<AnswerBase>(own ? text_at(*own, "") : text_at(*description_, "/answer_base"));
}

bool Layout::is_in_split(std::string_view split, const Json& record) const {
  const Json* rule = object_at(*description_, "/splits").if_contains(split);
  if (!rule) return false;
  Json storage;
  if (const bool* listed = json_at(*rule, "/listed").if_bool()) {
    const Json number = number_in_id(as_text(read(Field::Id, record, storage)));
    if (std::ranges::contains(array_at(*description_, "/listed"), number) != *listed) return false;
  }
  if (flag_at(*rule, "/with_options") && as_list(read(Field::Options, record, storage)).empty()) {
    return false;
  }
  return std::ranges::all_of(object_at(*rule, "/where"), [&](const auto& condition) {
    const Json* value = find_column(record, condition.key());
    return !value ||
           std::ranges::contains(condition.value().as_array(), Json(lower(as_text(*value))));
  });
}

Layouts::Layouts(const std::map<std::string, std::string>& chosen) {
  for (const auto& [name, list] : chosen) {
    const auto field = from_name<Field>(lower(name));
    if (!field) {
      throw bad_input("--column {}={}: before \"=\" goes one of {}", name, list,
                      fmt::join(names(Field{}), ", "));
    }
    auto& columns = chosen_[*field];
    const bool is_list = field == Field::Options || field == Field::Images;
    for (const auto column : is_list ? split(list, ',') : std::vector<std::string_view>{list}) {
      if (!trim(column).empty()) columns.push_back(column_name(column));
    }
  }
  for (const auto& layout : array_at(layout_data(), "/layouts")) all_.emplace_back(layout, chosen_);
}

bool Layouts::define_split(std::string_view split) {
  return std::ranges::any_of(array_at(layout_data(), "/layouts"), [&](const Json& layout) {
    return object_at(layout, "/splits").contains(split);
  });
}

const Layout& Layouts::of(const Json& record) const {
  // The last one describes every record.
  return *std::ranges::find_if(all_,
                               [&](const Layout& layout) { return layout.describes(record); });
}

std::vector<std::string> Layouts::columns() const {
  std::set<std::string> all;
  for (const auto& layout : all_) {
    all.insert_range(layout.places_ | std::views::values | std::views::join | std::views::join);
  }
  return {all.begin(), all.end()};
}

}  // namespace orrery
