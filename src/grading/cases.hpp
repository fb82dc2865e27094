#pragma once

#include <functional>
#include <string>

#include "base/files.hpp"
#include "questions/gold.hpp"
#include "questions/question.hpp"

namespace orrery {

// A reply to grade, and what to grade it against.
struct GradingCase {
  Question question;
  Gold gold;
  std::string response;
};

// Streams records with the fields `gold` and `response`, and optionally `id`, `question`,
// `options`, `multiple`, `unit` and `kind`. Those that cannot be graded are thrown at the end, by
// line.
void read_grading_cases(const Path& path, const std::function<void(const GradingCase&)>& take);

}  // namespace orrery
