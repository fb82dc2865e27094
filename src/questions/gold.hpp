#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace orrery {

enum class AnswerKind { Choice, Quantity, Expression, Text, Structure };
constexpr auto names(AnswerKind) {
  return std::array{"choice", "quantity", "expression", "text", "structure"};
}

// The reference answer. Only dataset readers, grading and evaluation include this header.
struct Gold {
  // For a question with options, their letters in order ("B", "BDE"). Otherwise as the file has it:
  // text, a number, or nested JSON. A bare number is in the question's unit.
  Json answer;
  std::optional<AnswerKind> kind;  // unset: told from the answer's form
  std::vector<std::string> steps;  // reference reasoning, if any
};

}  // namespace orrery
