#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "questions/image.hpp"

namespace orrery {

inline constexpr std::size_t max_options = 26;
inline constexpr std::size_t max_question_bytes = std::size_t{1} << 20;

// All that policies, models and tools may know. It has no field for the gold answer, and must not.
struct Question {
  std::string id;  // opaque text, never a path
  std::string text;
  std::vector<std::string> options;  // lettered from A; none for an open-ended question
  bool multiple = false;             // the answer may be several options
  std::string unit;                  // what an open-ended answer is asked in; may be LaTeX
  std::string discipline;
  std::vector<Image> images;
  std::vector<std::string> files;  // in its workspace from the start
  // For an answer in several parts: JSON with its keys, and placeholders where the values belong.
  std::string answer_shape;
};

inline char option_letter(std::size_t index) { return static_cast<char>('A' + index); }

// Empty if they are fit to be asked.
std::string problem_with_options(const Question& question);

}  // namespace orrery
