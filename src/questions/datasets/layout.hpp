#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "questions/dataset.hpp"

// Which columns hold what. data/layouts.json gives the usual names and those of known benchmarks.
namespace orrery {

enum class Field {
  Id,
  Question,
  Options,
  Answer,
  Discipline,
  Unit,
  Images,
  Multiple,
  Steps,
  Source,
  Kind
};
constexpr auto names(Field) {
  return std::array{"id",     "question", "options", "answer", "discipline", "unit",
                    "images", "multiple", "steps",   "source", "kind"};
}

// The column `name` of a record, where "a.b" also reaches into an object; nullptr if there is none.
const Json* find_column(const Json& record, std::string_view name);

class Layout {
 public:
  // One column, or several that make a list together.
  using Columns = std::vector<std::string>;

  Layout(const Json& description, const std::map<Field, Columns>& chosen);

  // Of the benchmark; empty for the usual layout.
  std::string_view name() const { return text_at(*description_, "/name"); }
  bool describes(const Json& record) const;
  bool has_column(Field field, const Json& record) const;
  // Null if the record has none. A list made of several columns is kept in `storage`.
  const Json& read(Field field, const Json& record, Json& storage) const;

  std::optional<AnswerBase> answer_base(std::string_view source) const;
  // What else to tell a user whose row has no answer.
  std::string_view if_no_answer() const { return text_at(*description_, "/if_no_answer"); }
  // Whether a record is in one of the splits that this layout defines.
  bool is_in_split(std::string_view split, const Json& record) const;

 private:
  friend class Layouts;

  const Json* description_;
  std::map<Field, std::vector<Columns>> places_;  // in order of preference
};

class Layouts {
 public:
  // `chosen` is DatasetOptions::columns.
  explicit Layouts(const std::map<std::string, std::string>& chosen);

  static bool define_split(std::string_view split);

  const Layout& of(const Json& record) const;
  // All that any layout reads.
  std::vector<std::string> columns() const;
  const std::map<Field, Layout::Columns>& chosen() const { return chosen_; }

 private:
  std::map<Field, Layout::Columns> chosen_;
  std::vector<Layout> all_;
};

}  // namespace orrery
