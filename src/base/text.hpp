#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

std::string_view trim(std::string_view text);

// Lowers ASCII letters only.
std::string lower(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Trims, and turns each run of white space into one blank.
std::string collapse_space(std::string_view text);

// At most `max_bytes` of `text` and an ellipsis, cut between characters.
std::string clip(std::string_view text, std::size_t max_bytes);

// The part of `bytes` before its first error of UTF-8.
std::string_view valid_utf8_prefix(std::string_view bytes);

// UTF-8 without a byte-order mark or CRLF. Other bytes are bad input, reported with `place`.
std::string decode_text(std::string_view bytes, std::string_view place);

// `; did you mean "x"?` for the candidate that `word` is a likely misspelling of, or nothing.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace orrery
