#pragma once

#include <set>
#include <string>

#include "questions/datasets/layout.hpp"
#include "questions/problems.hpp"
#include "questions/records.hpp"

namespace orrery {

// Finds columns that are missing or overlooked, and reports each once rather than for every row.
class ColumnCheck {
 public:
  ColumnCheck(const Layouts& layouts, Problems& problems);

  // Whether `record` has the columns that a row needs.
  bool passes(const Record& record, const Layout& layout);
  // Throws if no record had a column that the user named: nothing else is then worth saying.
  void finish(const std::string& dataset) const;

 private:
  void look_for_overlooked(Field field, const Record& record, const Layout& layout);

  const Layouts& layouts_;
  Problems& problems_;
  std::set<std::string> unseen_;  // of the columns that the user named
  std::vector<std::string> first_columns_;
  std::set<Field> seen_;
  std::set<Field> reported_;
};

}  // namespace orrery
