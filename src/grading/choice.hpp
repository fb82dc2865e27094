#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "grading/marks.hpp"
#include "questions/question.hpp"

namespace orrery::grading {

// The letters, in order, of the options that a reply picks.
std::optional<std::string> extract_choice(const Said& said, const Question& question);

// What some text in plain notation starts by picking.
struct Pick {
  enum class Kind {
    Nothing,  // it is about something else
    Letters,
    Denied,   // "not B"
    Refused,  // a hedge, a letter that is no option, or "none of these"
  };
  Kind kind = Kind::Nothing;
  std::string letters;
  bool by_letter = false;  // and not only by an option's text
  bool with_text = false;
  std::string_view rest;
};

class OptionReader {
 public:
  explicit OptionReader(const Question& question) : question_(question) {}

  // With `across_lines`, each further line that starts with an option adds to the pick.
  Pick read(std::string_view text, bool across_lines = false) const;

  // The one option that is exactly the quantity or formula `text`, as "1/2" is "0.50".
  Pick read_value(std::string_view text) const;

 private:
  struct Named {
    char letter = '\0';
    bool by_letter = false;
    bool with_text = false;
  };
  std::optional<Named> take_option(std::string_view& text, bool first) const;
  std::optional<Named> take_letter(std::string_view& text, bool first) const;
  std::optional<Named> take_option_text(std::string_view& text) const;
  Pick read_negation(std::string_view text) const;
  std::string_view plain_option(std::size_t option) const;
  std::size_t length_of_text(std::size_t option, std::string_view text) const;
  std::optional<std::string> take_letter_run(std::string_view& text) const;

  const Question& question_;
  mutable std::vector<std::string> plain_options_;  // made when first needed
};

}  // namespace orrery::grading
