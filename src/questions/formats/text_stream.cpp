#include "questions/formats/text_stream.hpp"

#include <zlib.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "questions/formats/expansion.hpp"
#include "questions/records.hpp"

namespace orrery {
namespace {

constexpr unsigned piece_bytes = 256 << 10;

// memchr is many times faster than a loop that compares.
std::size_t count_lines(std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    ++count;
  }
  return count;
}

}  // namespace

TextStream::TextStream(const Path& path)
    : name_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) throw bad_input("cannot read {}: {}", name_, system_error_text());
  if (ahead().starts_with("\xEF\xBB\xBF")) skip(3);
}

void TextStream::refill() {
  text_ = held_back_;
  text_.resize(held_back_.size() + piece_bytes);
  const int count = gzread(file_.get(), text_.data() + held_back_.size(), piece_bytes);
  int status = Z_OK;
  const std::string_view reason = gzerror(file_.get(), &status);
  if (status != Z_OK) throw bad_input("cannot read {}", reason);  // It begins with the path.
  text_.resize(held_back_.size() + count);
  position_ = 0;

  if (total_bytes_ == 0 && (text_.starts_with("PK\3\4") || text_.starts_with("\xD0\xCF\x11"))) {
    throw bad_input("{} is a spreadsheet or a zip archive; save it as CSV, or unpack it", name_);
  }
  total_bytes_ += count;
  if (!gzdirect(file_.get())) check_expansion(gzoffset(file_.get()), total_bytes_, name_);

  const bool more = count == piece_bytes;
  auto valid = valid_utf8_prefix(text_);
  valid = valid.substr(0, valid.find('\0'));
  if (text_.size() - valid.size() > (more ? 3 : 0)) {
    throw bad_input("{}: this is not UTF-8 text{}; save it as UTF-8",
                    place(line_ + count_lines(valid)),
                    text_[valid.size()] ? "" : " (it has a zero byte)");
  }
  if (more && valid.ends_with('\r')) valid.remove_suffix(1);
  held_back_ = text_.substr(valid.size());
  text_.resize(valid.size());
  if (!more) text_.shrink_to_fit();  // A merge holds all its shards open.
  if (text_.contains('\r')) text_ = replace_all(replace_all(text_, "\r\n", "\n"), "\r", "\n");
}

std::string_view TextStream::ahead() {
  if (position_ == text_.size() && (!gzeof(file_.get()) || !held_back_.empty())) refill();
  return std::string_view(text_).substr(position_);
}

void TextStream::skip(std::size_t bytes) {
  line_ += count_lines(std::string_view(text_).substr(position_, bytes));
  position_ += bytes;
}

bool TextStream::skip_any(std::string_view blanks) {
  for (auto text = ahead(); !text.empty(); text = ahead()) {
    const auto count = std::min(text.find_first_not_of(blanks), text.size());
    skip(count);
    if (count < text.size()) return true;
  }
  return false;
}

char TextStream::read_until(std::string_view stops, std::string& out) {
  for (auto text = ahead(); !text.empty(); text = ahead()) {
    const auto stop = stops.size() == 1 ? text.find(stops.front())
                                        : std::ranges::find_first_of(text, stops) - text.begin();
    out.append(text.substr(0, stop));
    if (out.size() > max_record_bytes) {
      throw bad_input("{}: a record is over the limit of {} MiB", place(line_),
                      max_record_bytes >> 20);
    }
    skip(stop < text.size() ? stop + 1 : text.size());
    if (stop < text.size()) return text[stop];
  }
  return 0;
}

std::string TextStream::place(std::size_t line) const {
  return fmt::format("{}, line {}", name_, line);
}

}  // namespace orrery
