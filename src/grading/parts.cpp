#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "grading/phrases.hpp"
#include "grading/quoted.hpp"
#include "grading/structure.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using namespace scan;
using Shape = Part::Shape;
using Items = std::vector<std::string_view>;

constexpr int max_depth = 16;
constexpr std::size_t max_bytes = std::size_t{1} << 20;
constexpr std::initializer_list<std::string_view> list_separators{", ", ";", "\n", " and ", " or "};

// The pieces between separators that are outside brackets and quotes.
Items split_outside(std::string_view text, std::initializer_list<std::string_view> separators) {
  Items items;
  std::size_t start = 0;
  const auto add = [&](std::size_t end) {
    if (const auto item = trim(text.substr(start, end - start)); !item.empty())
      items.push_back(item);
  };
  for (std::size_t i = 0; i < text.size();) {
    const bool quote = (text[i] == '"' || text[i] == '\'') && !is_alphanumeric(peek(text, i - 1));
    if (quote || std::string_view("{[(").contains(text[i])) {
      i += std::min(enclosed_length(text.substr(i)), text.size() - i);
      continue;
    }
    const auto* separator = std::ranges::find_if(
        separators, [&](std::string_view one) { return text.substr(i).starts_with(one); });
    if (separator == separators.end()) {
      ++i;
      continue;
    }
    add(i);
    start = i += separator->size();
  }
  add(text.size());
  return items;
}

bool is_quoted(std::string_view text) {
  return (peek(text) == '"' || peek(text) == '\'') && enclosed_length(text) == text.size();
}

bool is_json(std::string_view text) {
  const auto opened = take_any(text, "{[ \t\r\n");
  return !opened.empty() && (peek(text) == '"' || peek(text) == '\'');
}

Part read(std::string_view text, int depth);

Part item_at(std::string_view item, int depth) {
  take_phrase(item, "and |or ");
  item = trim(item);
  std::string name;
  if (const auto label = item.substr(peek(item) == '(' ? 1 : 0);
      is_lower(peek(label)) && label.substr(1).starts_with(") ")) {
    name = label.substr(0, 1);
    item = label.substr(3);
  } else if (const auto sides = split_outside(item, {":"});
             sides.size() > 1 && (is_quoted(sides[0]) || item.contains(": "))) {
    name = is_quoted(sides[0]) ? unquoted(sides[0]) : sides[0];
    item.remove_prefix(sides[1].data() - item.data());
  } else if (const auto equals = split_outside(item, {"=", "≈"});
             equals.size() == 2 && without_name(item) != item) {
    name = equals[0];
    item = equals[1];
  }
  auto part = read(item, depth + 1);
  part.name = std::move(name);
  return part;
}

void append_unit(Part& part, std::string_view unit) {
  if (part.shape == Shape::Value) part.text.append(" ").append(unit);
  for (auto& inner : part.parts) append_unit(inner, unit);
}

// "[1, 2]", "(1, 2) m/s", "{1, 2}" or an object. A half-open interval stays one value.
bool read_bracketed(std::string_view text, int depth, Part& part) {
  const auto kind = std::string_view("[({⟨").find(peek(text));
  const bool angled = text.starts_with("⟨") && text.contains("⟩");
  if (!angled && kind > 2) return false;
  const auto length = angled ? text.find("⟩") + 3 : enclosed_length(text);
  if (length == npos || (!angled && text[length - 1] != "])}"[kind])) return false;
  auto after = trim(text.substr(length));
  if (!take(after, "^T")) take(after, "^(T)");
  if (!after.empty() && !is_quantity("1 " + std::string(after))) return false;
  const std::size_t mark = angled ? 3 : 1;
  const auto inner = text.substr(mark, length - 2 * mark);
  // With ", " between the items, the comma in "1,000" is not one.
  auto items = inner.contains(", ") && !is_json(text) && !inner.contains(",\n")
                   ? split_outside(inner, {", ", ";"})
                   : split_outside(inner, {",", ";"});
  const bool one_number = items.size() == 1 && kind == 0 && is_quantity(items[0]);
  if (items.size() == 1 && !is_json(text) && !one_number) return false;
  part.shape = kind == 2 ? Shape::Set : Shape::Sequence;
  for (const auto item : items) part.parts.push_back(item_at(item, depth));
  if (!after.empty()) append_unit(part, after);
  return true;
}

// "3î - 4ĵ", with zero for a missing component.
bool read_components(std::string_view text, Part& part) {
  std::array<std::string, 3> components;
  const bool bracketed = take(text, "(");
  for (auto hat = text.find("\u0302"); hat != npos && hat > 0; hat = text.find("\u0302")) {
    const auto axis = std::string_view("ijkxyz").find(text[hat - 1]);
    if (axis == npos || !components[axis % 3].empty()) return false;
    const auto factor = trim(text.substr(0, hat - 1));
    components[axis % 3] =
        std::string(factor) + (factor.find_first_not_of("+-") == npos ? "1" : "");
    text.remove_prefix(hat + 2);
  }
  if (std::ranges::count(components, "") > 1 || (bracketed && !take(text, ")"))) return false;
  if (components[2].empty() && components[1].empty()) return false;
  part.shape = Shape::Sequence;
  for (const auto& component : components)
    part.parts.push_back({.text = component.empty() ? "0" : component});
  if (components[2].empty()) part.parts.pop_back();
  if (!trim(text).empty()) append_unit(part, trim(text));
  return true;
}

// "(a) 3 m (b) 4 s" needs no commas.
std::string with_labels_apart(std::string_view text) {
  std::string apart(text);
  for (char label = 'b'; label <= 'j' && text.starts_with("(a) "); ++label) {
    apart = replace_all(apart, fmt::format(" ({}) ", label), fmt::format("\n({}) ", label));
  }
  return apart;
}

void read_list(std::string_view text, int depth, Part& part) {
  // Dashes that start every line are bullets; any other is a minus sign.
  const bool bullets = text.starts_with("- ") && text.contains("\n- ");
  const auto apart = bullets ? replace_all(text.substr(2), "\n- ", "\n") : with_labels_apart(text);
  const auto items = split_outside(apart, list_separators);
  if (items.size() < 2) return;
  std::vector<Part> parts;
  for (const auto item : items) parts.push_back(item_at(item, depth));
  // A sentence with commas is no list.
  const auto is_phrase = [](const Part& item) {
    return item.name.empty() && has_prose(item.text) && !is_quantity(item.text) &&
           (std::ranges::count(item.text, ' ') > 2 || has_phrase(item.text, "yes|no|not|because"));
  };
  if (std::ranges::any_of(parts, is_phrase)) return;
  part.shape = text.contains(" or ") ? Shape::Set : Shape::List;
  part.parts = std::move(parts);
}

// Distinct names make a record; "x = 1, x = 2" is a set.
void settle_shape(Part& part) {
  std::vector<std::string_view> names;
  names.reserve(part.parts.size());
  for (const auto& item : part.parts) names.push_back(item.name);
  if (names.empty() || std::ranges::contains(names, "")) return;
  std::ranges::sort(names);
  part.shape = std::ranges::adjacent_find(names) == names.end() ? Shape::Record : Shape::Set;
}

// What follows "v =", unless the text is a list of such items.
std::string_view after_name(std::string_view text) {
  const auto sides = split_outside(text, {"="});
  return sides.size() == 2 && split_outside(text, list_separators).size() == 1 ? sides[1] : text;
}

// {"value": 2, "unit": "m"} is one quantity.
void fold_unit(Part& part) {
  if (part.parts.size() != 2 || part.parts[0].name != "value" || part.parts[1].name != "unit")
    return;
  part.text = part.parts[0].text + " " + part.parts[1].text;
}

Part read(std::string_view text, int depth) {
  text = trim(text);
  if (depth >= max_depth || text.size() > max_bytes) return {.text = std::string(text)};
  if (is_quoted(text)) return read(unquoted(text), depth + 1);
  Part part{.text = is_json(text) || text == "{}" ? std::string(text) : plain_notation(text)};
  part.text = std::string(undecorated(part.text));
  const std::string plain = part.text;
  const auto stated = is_json(plain) ? std::string_view(plain) : after_name(plain);
  if (!read_bracketed(stated, depth, part) && !read_components(stated, part)) {
    read_list(stated, depth, part);
  }
  settle_shape(part);
  fold_unit(part);
  return part;
}

}  // namespace

Part read_parts(std::string_view text) { return read(text, 0); }

Part read_item(std::string_view text) {
  take(text, "- ");
  return item_at(text, 0);
}

Part parts_of(const Json& value) {
  if (value.is_string()) return read_parts(value.get_string());
  Part part{.text = dump_json(value)};
  if (const auto* array = value.if_array()) {
    part.shape = Shape::Sequence;
    for (const auto& element : *array) part.parts.push_back(parts_of(element));
  } else if (const auto* object = value.if_object()) {
    part.shape = Shape::Record;
    for (const auto& [key, member] : *object) {
      part.parts.push_back(parts_of(member));
      part.parts.back().name = key;
    }
  }
  return part;
}

}  // namespace orrery::grading
