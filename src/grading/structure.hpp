#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "grading/comparison.hpp"

// Answers with parts: vectors, matrices, sets, lists, labelled sub-answers and nested JSON.
namespace orrery::grading {

struct Part {
  enum class Shape { Value, Sequence, List, Set, Record };

  Shape shape = Shape::Value;  // a Sequence has brackets; a List has only commas
  std::string name;            // its key or label, if any
  std::string text;            // in plain notation
  std::vector<Part> parts;
};

// Reads JSON, Python, LaTeX and plain lists leniently. What has no parts is one Value.
Part read_parts(std::string_view text);
// The same for text that may start with a key, a label or a name: `"x": 1`, "(a) 1", "x = 1".
Part read_item(std::string_view text);
Part parts_of(const Json& value);

// The last object in `reply` that holds a key of `expected`, at any depth.
std::optional<Part> find_record(std::string_view reply, const Part& expected);

// The lines near the end of `reply` that give a key of `expected` and its value.
std::optional<Part> find_keyed_lines(std::string_view reply, const Part& expected);

// Where `expected` has parts, the verdict has a field for each of its leaves.
Verdict compare(const Part& found, const Part& expected, std::optional<AnswerKind> kind,
                const Context& context);

}  // namespace orrery::grading
