#include "plan/json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace orrery::trainer {
namespace {

class Parser {
 public:
  Parser(std::string_view text, std::string_view place)
      : rest_(text), size_(text.size()), place_(place) {}

  Json document() {
    take("\xef\xbb\xbf");
    auto result = value(0);
    skip_space();
    if (!rest_.empty()) throw invalid();
    return result;
  }

 private:
  Refusal invalid() const {
    return refuse("{}: not valid JSON at byte {}", place_, size_ - rest_.size() + 1);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view word) {
    skip_space();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) throw invalid();
  }

  char next() {
    if (rest_.empty()) throw invalid();
    const char first = rest_.front();
    rest_.remove_prefix(1);
    return first;
  }

  Json value(int depth) {
    if (depth > 64) throw invalid();
    if (take("{")) return members(depth + 1);
    if (take("[")) return items(depth + 1);
    if (take("\"")) return text();
    if (take("true")) return true;
    if (take("false")) return false;
    if (take("null")) return {};
    double number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    if (error != std::errc()) throw invalid();
    rest_ = {end, rest_.end()};
    return number;
  }

  Json::Object members(int depth) {
    Json::Object object;
    while (!take("}")) {
      if (!object.empty()) expect(",");
      expect("\"");
      auto key = text();
      expect(":");
      object.emplace_back(std::move(key), value(depth));
    }
    return object;
  }

  Json::Array items(int depth) {
    Json::Array array;
    while (!take("]")) {
      if (!array.empty()) expect(",");
      array.push_back(value(depth));
    }
    return array;
  }

  std::string text() {
    std::string result;
    for (char letter = next(); letter != '"'; letter = next()) {
      if (letter != '\\') {
        result += letter;
      } else if (const char escape = next(); escape == 'u') {
        append_code_point(result);
      } else if (const auto at = std::string_view("\"\\/bfnrt").find(escape); at < 8) {
        result += "\"\\/\b\f\n\r\t"[at];
      } else {
        throw invalid();
      }
    }
    return result;
  }

  unsigned code_unit() {
    const char digits[] = {next(), next(), next(), next()};
    unsigned unit = 0;
    if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4) throw invalid();
    return unit;
  }

  void append_code_point(std::string& utf8) {
    auto point = code_unit();
    if ((point & 0xfc00) == 0xd800 && rest_.starts_with("\\u")) {
      rest_.remove_prefix(2);
      point = 0x10000 + ((point & 0x3ff) << 10) + (code_unit() & 0x3ff);
    }
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    utf8 += static_cast<char>((more ? 0xff80 >> more : 0) | (point >> (6 * more)));
    while (more-- > 0) utf8 += static_cast<char>(0x80 | ((point >> (6 * more)) & 0x3f));
  }

  std::string_view rest_;
  std::size_t size_;
  std::string_view place_;
};

std::string json_text(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char byte : text) {
    const bool plain = byte >= ' ' && byte != '"' && byte != '\\';
    result += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\u{:04x}", byte);
  }
  return result + '"';
}

}  // namespace

Json Json::parse(std::string_view text, std::string_view place) {
  return Parser(text, place).document();
}

std::string Json::dump() const {
  std::vector<std::string> parts;
  if (const auto* items = as<Array>()) {
    for (const auto& item : *items) parts.push_back(item.dump());
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  if (const auto* members = as<Object>()) {
    for (const auto& [key, value] : *members) parts.push_back(json_text(key) + ':' + value.dump());
    return fmt::format("{{{}}}", fmt::join(parts, ","));
  }
  if (const auto* text = as<std::string>()) return json_text(*text);
  if (const auto* flag = as<bool>()) return *flag ? "true" : "false";
  const auto* number = as<double>();
  return number && std::isfinite(*number) ? fmt::format("{}", *number) : "null";
}

std::optional<std::int64_t> Json::whole_number() const {
  const auto* number = as<double>();
  if (!number || *number != std::floor(*number) || std::abs(*number) > 0x1p53) return {};
  return static_cast<std::int64_t>(*number);
}

const Json& Json::operator[](std::string_view key) const {
  static const Json none;
  if (const auto* members = as<Object>()) {
    for (const auto& [name, value] : *members) {
      if (name == key) return value;
    }
  }
  return none;
}

Fields::Fields(Json object, std::string place)
    : object_(std::move(object)), place_(std::move(place)) {
  if (!object_.as<Json::Object>()) throw wrong("not a JSON object");
}

Fields::Fields(const Path& file) : Fields(Json::parse(read_file(file), file.string()), file) {}

Refusal Fields::must_be(std::string_view key, std::string_view what) const {
  const auto found = has(key) ? object_[key].dump() : "missing";
  return wrong(fmt::format("\"{}\" must be {}, but is {:.60}", key, what, found));
}

std::int64_t Fields::integer(std::string_view key, std::optional<std::int64_t> fallback,
                             std::int64_t least, std::int64_t most) const {
  if (!has(key) && fallback) return *fallback;
  const auto value = object_[key].whole_number();
  if (value && least <= *value && *value <= most) return *value;
  throw must_be(key, fmt::format("a whole number from {} to {}", least, most));
}

double Fields::number(std::string_view key, std::optional<double> fallback, double least,
                      double most) const {
  if (!has(key) && fallback) return *fallback;
  const auto* value = object_[key].as<double>();
  if (value && least <= *value && *value <= most) return *value;
  throw must_be(key, fmt::format("a number from {} to {}", least, most));
}

std::string Fields::text(std::string_view key, const char* fallback) const {
  if (!has(key) && fallback) return fallback;
  if (const auto* value = object_[key].as<std::string>()) return *value;
  throw must_be(key, "a string");
}

int Fields::choice(std::string_view key, std::initializer_list<std::string_view> names,
                   const char* fallback) const {
  const auto* found = std::find(names.begin(), names.end(), text(key, fallback ? fallback : ""));
  if (found != names.end()) return static_cast<int>(found - names.begin());
  throw must_be(key, fmt::format("{}", fmt::join(names.begin(), names.end(), " or ")));
}

bool Fields::flag(std::string_view key, bool fallback) const {
  if (!has(key)) return fallback;
  if (const auto* value = object_[key].as<bool>()) return *value;
  throw must_be(key, "true or false");
}

const Json::Array& Fields::array(std::string_view key) const {
  static const Json::Array none;
  if (!has(key)) return none;
  if (const auto* items = object_[key].as<Json::Array>()) return *items;
  throw must_be(key, "an array");
}

std::vector<std::int64_t> Fields::integers(std::string_view key, std::int64_t most) const {
  std::vector<std::int64_t> values;
  for (const auto& item : array(key)) {
    const auto value = values.emplace_back(item.whole_number().value_or(-1));
    if (value < 0 || value > most) {
      throw wrong(fmt::format("\"{}\" must hold whole numbers from 0 to {}, but holds {:.60}", key,
                              most, item.dump()));
    }
  }
  return values;
}

Fields Fields::object(std::string_view key) const {
  return {has(key) ? object_[key] : Json(Json::Object()), fmt::format("{}, {}", place_, key)};
}

}  // namespace orrery::trainer
