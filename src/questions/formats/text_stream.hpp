#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/files.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): the name is zlib's

namespace orrery {

// A text file, gzipped or not, read in pieces: UTF-8 with no byte-order mark, and "\n" for every
// line ending. Other bytes, and a gzip file that is cut short or expands without end, are bad
// input.
class TextStream {
 public:
  explicit TextStream(const Path& path);

  // Some of what comes next; empty only at the end. Valid until the next call.
  std::string_view ahead();
  void skip(std::size_t bytes);

  // Whether anything follows the characters of `blanks`, which are skipped.
  bool skip_any(std::string_view blanks);
  // Appends to `out` up to one of `stops`, which is skipped and returned; 0 at the end.
  // `out` may grow to max_record_bytes.
  char read_until(std::string_view stops, std::string& out);

  // Of what comes next, from 1.
  std::size_t line() const { return line_; }
  // "FILE, line 12"
  std::string place(std::size_t line) const;

 private:
  void refill();

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string text_;
  std::size_t position_ = 0;  // in text_
  std::string held_back_;     // a character or line ending that the last piece may have cut
  std::size_t total_bytes_ = 0;
  std::size_t line_ = 1;
};

}  // namespace orrery
