#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "questions/gold.hpp"
#include "questions/question.hpp"

// Grading by rules alone: deterministic, thread-safe, and bounded in work by the input's length.
namespace orrery {

struct GradingOptions {
  double tolerance = 0.05;        // relative to the gold
  double zero_tolerance = 1e-12;  // absolute; only for a gold of zero that has no dimension
};

struct Verdict {
  // Undecided: only a judge could settle it, as for text neither equal nor plainly different.
  enum class Kind { Correct, Wrong, NoAnswer, Undecided };

  // One leaf of a structured gold, and what the reply has in its place.
  struct Field {
    std::string path;  // such as "/forces/0"
    Kind kind = Kind::NoAnswer;
    std::string expected;
    std::string found;
  };

  Kind kind = Kind::NoAnswer;
  std::string extracted;      // the answer that was read from the reply
  std::string reason;         // one short phrase
  std::vector<Field> fields;  // for structures only
  double pass_mark = 1;       // the share of them that makes the whole correct

  bool correct() const { return kind == Kind::Correct; }
  // The share of the fields that are correct; without fields, 1 or 0.
  double score() const;
  double undecided_share() const;
  // Sets `kind` and `reason` by the fields. It is Undecided while a judge could still tip it.
  void add_up_fields();
};
constexpr auto names(Verdict::Kind) {
  return std::array{"correct", "wrong", "no_answer", "undecided"};
}

// The fields `correct`, `verdict`, `extracted`, `reason` and `score`; for structures, `fields` too.
JsonObject to_json(const Verdict& verdict);

// Why `gold` cannot be graded against, if it cannot. Check this when a dataset is loaded.
std::optional<std::string> gold_problem(const Question& question, const Gold& gold);

// A gold with a problem makes every reply Undecided.
Verdict grade(std::string_view reply, const Question& question, const Gold& gold,
              const GradingOptions& options = {});

}  // namespace orrery
