#pragma once

#include <string>

#include "base/error.hpp"
#include "base/json.hpp"
#include "questions/formats/text_stream.hpp"

namespace orrery::forge {

// Of a file of JSON lines. It is parsed apart from being read, so that many threads can parse.
struct Line {
  std::string text;  // empty at the end of the file
  std::string place;

  Json json() const {
    auto parsed = parse_json(text);
    if (!parsed) throw bad_input("{}: it is cut short or damaged ({})", place, parsed.error());
    return *std::move(parsed);
  }
};

// The next one that is not blank.
inline Line next_line(TextStream& file) {
  file.skip_any(" \t\n");
  Line line{.place = file.place(file.line())};
  file.read_until("\n", line.text);
  return line;
}

}  // namespace orrery::forge
