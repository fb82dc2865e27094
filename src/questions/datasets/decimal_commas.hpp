#pragma once

#include <vector>

#include "questions/dataset.hpp"
#include "questions/datasets/row.hpp"
#include "questions/problems.hpp"

namespace orrery {

// Rewrites a table's open-ended golds such as "7,3" and "1.234,5 kJ" with decimal points. One that
// the rest of its column does not settle, such as "1,234", is a problem.
void settle_decimal_commas(std::vector<Item>& items, const std::vector<RowFacts>& facts,
                           Problems& problems);

}  // namespace orrery
