#pragma once

#include <string>
#include <vector>

#include "grading/marks.hpp"

namespace orrery::grading {

// The text of the answer to a question without options, if there is one. Where the reply marks
// none, the sentences before its conclusion follow, nearest first.
std::vector<std::string> open_answers(const Said& said);

// "(a) 12 J (b) 30 K" from a reply that boxes an answer after each of (a), (b)…; otherwise nothing.
std::string labelled_answers(const Said& said);

}  // namespace orrery::grading
