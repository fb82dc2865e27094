#include "questions/datasets/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "questions/question.hpp"

namespace orrery {
namespace {

using namespace std::string_view_literals;

// Moves the Python escape at the start of `text`, after its backslash, into a JSON string.
void move_escape(std::string_view& text, std::string& json) {
  const char kind = text.front();
  const std::size_t digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
  const auto hex = text.substr(1, digits);
  unsigned code = 0;
  if (digits > 0 && std::from_chars(hex.begin(), hex.end(), code, 16).ptr == hex.end()) {
    if (code > 0xFFFF) json += fmt::format("\\u{:04x}", 0xD7C0 + (code >> 10));
    json += fmt::format("\\u{:04x}", code > 0xFFFF ? 0xDC00 + (code & 0x3FF) : code);
    text.remove_prefix(1 + hex.size());
  } else if ("\\\"'nrt"sv.contains(kind)) {
    json += kind == '\'' ? "'" : std::string{'\\', kind};
    text.remove_prefix(1);
  } else {
    json += "\\\\";  // As in '\alpha', the backslash stands for itself.
  }
}

// Moves the Python string at the start of `text` into `json`.
void move_string(std::string_view& text, std::string& json) {
  const char quote = text.front();
  json += '"';
  for (text.remove_prefix(1); !text.empty();) {
    const char c = text.front();
    text.remove_prefix(1);
    if (c == quote) {
      json += '"';
      return;
    }
    if (c == '\\' && !text.empty()) {
      move_escape(text, json);
    } else {
      json += c == '"' ? "\\\"" : c == '\n' ? "\\n" : std::string{c};
    }
  }
}

std::string python_as_json(std::string_view text) {
  constexpr std::array words{std::pair{"None"sv, "null"}, std::pair{"nan"sv, "null"},
                             std::pair{"True"sv, "true"}, std::pair{"False"sv, "false"}};
  std::string json;
  while (!text.empty()) {
    const auto word =
        std::ranges::find_if(words, [&](auto& w) { return text.starts_with(w.first); });
    if (word != words.end()) {
      json += word->second;
      text.remove_prefix(word->first.size());
    } else if (text.starts_with('\'') || text.starts_with('"')) {
      if (trim(json).ends_with('"')) json += ',';  // NumPy prints none.
      move_string(text, json);
    } else {
      json += text.front();
      text.remove_prefix(1);
    }
  }
  return json;
}

JsonArray in_letter_order(const JsonObject& options) {
  JsonArray list;
  for (const auto& [key, text] : options) {
    const auto letter = lower(trim(key));
    if (letter.size() != 1 || letter[0] < 'a' || letter[0] > 'z') {
      throw bad_input(
          "options are keyed by \"{}\" and not by letter; name the list of their texts "
          "with --column options=COLUMN.KEY",
          clip(key, 40));
    }
    const std::size_t index = letter[0] - 'a';
    list.resize(std::max(list.size(), index + 1));
    list[index] = text;
  }
  return list;
}

void remove_labels(std::vector<std::string>& options) {
  std::vector<std::string> bare;
  for (const auto& option : options) {
    const auto text = without_label(option, bare.size());
    if (!text || text->empty()) return;
    // The options "[A]^2" and "[B]/[A]" have no labels.
    if (option.starts_with('[') && "^[/*"sv.contains(option[3])) return;
    bare.emplace_back(*text);
  }
  options = std::move(bare);
}

bool is_blank(const Json& value) {
  return value.is_null() || (value.is_string() && trim(value.get_string()).empty());
}

}  // namespace

std::string cell_text(const Json& value) {
  if (!value.is_string()) return as_text(value);
  std::string text(value.get_string());
  for (const auto& [odd, plain] : {std::pair{"\r\n"sv, "\n"}, {"\u00A0", " "}, {"\u202F", " "}}) {
    if (text.contains(odd)) text = replace_all(text, odd, plain);
  }
  return trim(text).size() == text.size() ? text : std::string(trim(text));
}

std::optional<Json> parse_literal(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('[') && !text.starts_with('{')) return std::nullopt;
  auto value = parse_json(text);
  if (!value) value = parse_json(python_as_json(text));
  return value ? std::optional(std::move(*value)) : std::nullopt;
}

JsonArray as_list(const Json& value) {
  JsonArray list;
  if (value.is_array()) {
    list = value.get_array();
  } else if (!value.is_string()) {
    list.push_back(value);
  } else if (const auto literal = parse_literal(value.get_string())) {
    return as_list(*literal);
  } else {
    for (const auto line : split(value.get_string(), '\n')) {
      if (!trim(line).empty()) list.emplace_back(line);
    }
  }
  while (!list.empty() && is_blank(list.back())) list.pop_back();
  return list;
}

std::optional<bool> as_flag(const Json& value) {
  const auto text = lower(cell_text(value));
  if (text == "true" || text == "yes" || parse_number<double>(text) == 1) return true;
  if (text == "false" || text == "no" || parse_number<double>(text) == 0) return false;
  return std::nullopt;
}

std::optional<std::string_view> without_label(std::string_view text, std::size_t index) {
  const std::string letter = lower(std::string{option_letter(index)});
  const std::string head = lower(text.substr(0, 3));
  for (const auto form : {"_.", "_)", "_:", "(_)", "[_]"}) {
    const auto label = replace_all(form, "_", letter);
    if (head.starts_with(label)) return trim(text.substr(label.size()));
  }
  return std::nullopt;
}

std::vector<std::string> as_options(const Json& value) {
  auto list = as_list(value);
  if (list.size() == 1 && list[0].is_object())
    list = as_list(in_letter_order(list[0].get_object()));
  if (list.size() == 1) {
    throw bad_input(
        "\"{}\" is not a list of options; write [\"one\", \"two\"], one a line, or "
        "columns A, B, C",
        clip(cell_text(list[0]), 60));
  }
  if (list.size() > max_options) {
    throw bad_input("{} options are over the limit of {}", list.size(), max_options);
  }
  std::vector<std::string> options;
  options.reserve(list.size());
  for (const auto& option : list) {
    if (is_blank(option) || option.is_object()) {
      throw bad_input("option {} has no text", option_letter(options.size()));
    }
    options.push_back(cell_text(option));
  }
  remove_labels(options);
  return options;
}

}  // namespace orrery
