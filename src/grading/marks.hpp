#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Where a reply marks its answer.
namespace orrery::grading {

std::string without_thinking(std::string_view reply);

// What the reply says outside its thinking. Of a JSON object, that is its "answer" field.
struct Said {
  std::string text;
  bool is_answer = false;  // all of the text is marked as the answer
};
Said what_is_said(std::string_view reply);

struct Mark {
  enum class Kind {
    Enclosure,  // a box or a pair of tags
    Label,      // "Answer:", "the final answer is"
    Phrase,     // "the answer is"
    Aside,      // "if so, the answer would be"
  };
  Kind kind = Kind::Enclosure;
  std::string text;  // what is enclosed, or what follows the cue, to the end of its paragraph
  bool on_next_line = false;
  std::size_t start = 0;  // of the cue or the opener
  std::size_t end = 0;    // of the cue or the closer
};

// The last marks in `text`, the last one first, and asides after all others.
std::vector<Mark> find_marks(std::string_view text);

}  // namespace orrery::grading
