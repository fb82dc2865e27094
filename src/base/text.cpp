#include "base/text.hpp"

#include <simdutf.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace orrery {
namespace {

constexpr std::string_view white_space = " \t\n\r\f\v";

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  result.reserve(text.size());
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result.append(text);
  return result;
}

std::string collapse_space(std::string_view text) {
  std::string result;
  for (const char c : trim(text)) {
    if (c > ' ' || !white_space.contains(c)) {
      result += c;
    } else if (result.back() != ' ') {
      result += ' ';
    }
  }
  return result;
}

std::string clip(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  return std::string(valid_utf8_prefix(text.substr(0, max_bytes))) + "…";
}

std::string_view valid_utf8_prefix(std::string_view bytes) {
  return bytes.substr(0, simdutf::validate_utf8_with_errors(bytes.data(), bytes.size()).count);
}

std::string decode_text(std::string_view bytes, std::string_view place) {
  const auto valid = valid_utf8_prefix(bytes);
  if (valid.size() < bytes.size()) {
    throw bad_input("{}, line {}: this is not UTF-8 text; save it as UTF-8", place,
                    std::ranges::count(valid, '\n') + 1);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return replace_all(bytes, "\r\n", "\n");
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  std::string hint;
  std::size_t best = std::min<std::size_t>(word.size() / 3 + 2, 5);
  for (const auto& candidate : candidates) {
    if (word.size() >= candidate.size() + best) continue;  // The word may be megabytes long.
    const auto distance = edit_distance(lower(word), lower(candidate));
    if (distance >= best) continue;
    best = distance;
    hint = fmt::format("; did you mean \"{}\"?", candidate);
  }
  return hint;
}

}  // namespace orrery
