#include "questions/question.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace orrery {

std::string problem_with_options(const Question& question) {
  const auto& options = question.options;
  if (options.size() == 1 || options.size() > max_options) {
    return fmt::format("a question takes from 2 to {} options, or none", max_options);
  }
  if (question.multiple && options.empty()) return "several answers need options";
  const auto empty = std::ranges::find(options, "");
  return empty == options.end()
             ? ""
             : fmt::format("option {} is empty", option_letter(empty - options.begin()));
}

}  // namespace orrery
