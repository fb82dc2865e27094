#pragma once

#include <optional>

#include "questions/dataset.hpp"
#include "questions/datasets/layout.hpp"
#include "questions/records.hpp"

namespace orrery {

// What settling a row's gold needs to know, beyond its Item.
struct RowFacts {
  std::optional<AnswerBase> answer_base;  // from the user or a known layout
  bool says_multiple = false;             // whether it has a `multiple` value, true or false
  char separator = 0;                     // as in Record
};

// All that one record tells. Its gold is as written, and its id may be empty.
struct DatasetRow {
  Item item;
  RowFacts facts;
  JsonArray figures;
};

DatasetRow read_row(const Record& record, const Layout& layout);

}  // namespace orrery
