#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "questions/question.hpp"

// Reading and comparing answers with no gold in sight: what policies may use. All of it is
// deterministic, thread-safe, and bounded in work by the length of its input.
namespace orrery {

// The final answer that `reply` gives to `question`, or nothing; it never guesses. For options it
// is their letters in order ("B", "BDE"). Otherwise it is the answer's own text without its marker:
// "1.3 T" from "... so \boxed{1.3 T}", or all of a reply that is only an answer.
std::optional<std::string> extract_answer(std::string_view reply, const Question& question);

enum class Agreement { Same, Different, Unknown };

// Whether two extracted answers to `question` say the same: equal letters, quantities within
// `tolerance` of the larger one, equivalent expressions, or equal text. Symmetric. Unknown where
// rules cannot tell, as for two sentences.
Agreement compare_answers(std::string_view a, std::string_view b, const Question& question,
                          double tolerance = 0.05);

}  // namespace orrery
