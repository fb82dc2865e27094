#pragma once

#include <vector>

#include "questions/dataset.hpp"
#include "questions/datasets/row.hpp"
#include "questions/problems.hpp"

namespace orrery {

// Turns the golds of questions with options into letters. A gold may be letters, indexes from 0 or
// from 1, or options' texts. The reading is the stated one, or the one that fits every row; where
// several fit and differ, that is a problem and never a guess. `facts` runs parallel to `items`.
void settle_choice_golds(std::vector<Item>& items, const std::vector<RowFacts>& facts,
                         Problems& problems);

}  // namespace orrery
