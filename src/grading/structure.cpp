#include "grading/structure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "grading/phrases.hpp"
#include "grading/quoted.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using Shape = Part::Shape;
using Kind = Verdict::Kind;
using Fields = std::vector<Verdict::Field>;

constexpr std::size_t max_unordered = 24;
constexpr std::size_t max_keyed_bytes = std::size_t{1} << 14;
constexpr int max_unclosed_objects = 16;

// "Peak_Voltage" and "peak voltage" are one key.
std::string loose_key(std::string_view name) {
  auto key = plain_notation(name);
  std::erase_if(key, [](char c) { return std::string_view(" _-()*").contains(c); });
  return key.size() > 2 ? lower(key) : key;
}

// The parts of a record by name. An exact name comes before a loose one.
class Keys {
 public:
  explicit Keys(const Part& record) {
    for (const auto& part : record.parts) parts_[loose_key(part.name)] = &part;
    for (const auto& part : record.parts) parts_[part.name] = &part;
    parts_.erase("");
  }

  const Part* find(const std::string& name) const {
    auto found = parts_.find(name);
    if (found == parts_.end()) found = parts_.find(loose_key(name));
    return found == parts_.end() ? nullptr : found->second;
  }

  bool has_any_of(const Part& other) const {
    return std::ranges::any_of(other.parts, [&](const Part& part) { return find(part.name); });
  }

 private:
  std::unordered_map<std::string, const Part*> parts_;
};

const Part* record_within(const Part& part, const Keys& wanted) {
  if (wanted.has_any_of(part)) return &part;
  for (const auto& inner : part.parts) {
    if (const auto* record = record_within(inner, wanted)) return record;
  }
  return nullptr;
}

Kind kind_of(Agreement agreement) {
  if (agreement == Agreement::Unknown) return Kind::Undecided;
  return agreement == Agreement::Same ? Kind::Correct : Kind::Wrong;
}

// Text that is a list only where one is expected: "100,200", "The roots are 2 and 3".
Part as_list(std::string_view text) {
  if (!text.contains(' '))
    return text.contains(',') ? read_parts(fmt::format("[{}]", text)) : Part{};
  const auto verb = find_phrase(text, " is | are ");
  if (verb > 80 || has_phrase(text, negations)) return {};
  return read_parts(text.substr(text.find(' ', verb + 1)));
}

bool all_correct(const Fields& fields) {
  return std::ranges::all_of(fields, [](const auto& field) { return field.kind == Kind::Correct; });
}

bool is_container(const Part& part) {
  return !part.parts.empty() && (part.text.starts_with('{') || part.text.starts_with('['));
}

bool is_chinese_prose(const Part& part) {
  // In UTF-8, these bytes start the characters from U+4000 to U+9FFF.
  const auto starts_han = [](unsigned char c) { return c >= 0xE4 && c <= 0xE9; };
  return std::ranges::count_if(part.text, starts_han) > 1 && !is_container(part) &&
         !(part.parts.empty() && is_quantity(part.text));
}

// The rules cannot read Chinese. Taken apart at its commas, a passage would be called wrong for
// other words, and right in spite of a "not". So it is the same text, or a matter for a judge.
std::optional<Comparison> compare_passages(const Part& found, const Part& expected,
                                           const Context& context) {
  const bool is_unread = is_chinese_prose(found) && !is_container(expected);
  if (!is_chinese_prose(expected) && !is_unread) return std::nullopt;
  auto comparison = is_chinese_prose(expected)
                        ? compare_texts(found.text, expected.text)
                        : compare_values(found.text, expected.text, {}, context);
  if (comparison.agreement == Agreement::Same) return comparison;
  return Comparison{Agreement::Unknown, "the texts differ, but may mean the same"};
}

// The first Miller indices in `text`, such as (110) or [1 1 2], without blanks; otherwise nothing.
std::string indices_in(std::string_view text) {
  for (auto at = text.find_first_of("([<"); at < text.size();
       at = text.find_first_of("([<", at + 1)) {
    auto rest = text.substr(at + 1);
    const auto digits = replace_all(scan::take_any(rest, "0123456789 "), " ", "");
    const bool closes = scan::peek(rest) == ")]>"[std::string_view("([<").find(text[at])];
    if (closes && (digits.size() == 3 || digits.size() == 4)) return text[at] + digits + rest[0];
  }
  return "";
}

std::optional<Comparison> compare_indices(const Part& found, const Part& expected) {
  const auto wanted = indices_in(expected.text);
  if (wanted.empty() || wanted != replace_all(expected.text, " ", "")) return std::nullopt;
  auto given = indices_in(found.text);
  // [110] may also be a list of one number.
  if (wanted[0] == '[' && (given.empty() || wanted.find_first_of("56789") != wanted.npos))
    return std::nullopt;
  if (given.empty()) given = wanted[0] + found.text + wanted.back();
  if (given == wanted && !has_phrase(found.text, "or|not|and"))
    return Comparison{Agreement::Same, "the same indices"};
  if (given[0] != wanted[0] || given.size() != wanted.size() || given == wanted) {
    return Comparison{Agreement::Unknown, "the indices are written in another way"};
  }
  return Comparison{Agreement::Different, "other indices"};
}

// What would be misjudged if it were taken apart.
std::optional<Comparison> compare_wholes(const Part& found, const Part& expected,
                                         const Context& context) {
  const auto is_pair = [](const Part& part) {
    return part.parts.size() == 2 && std::string_view("[(").contains(scan::peek(part.text));
  };
  if (context.interval && is_pair(found) && is_pair(expected) &&
      found.text[0] != expected.text[0]) {
    return Comparison{Agreement::Different, "one interval is open, and the other closed"};
  }
  return compare_passages(found, expected, context);
}

// The set that "1 ± √2" stands for, if `other` lists two values.
std::optional<Part> with_both_signs(const Part& part, const Part& other) {
  if (!part.parts.empty() || !part.text.contains("±") || other.parts.size() != 2 ||
      other.shape == Shape::Sequence || other.shape == Shape::Record) {
    return std::nullopt;
  }
  const auto with = [&](const char* sign) {
    return read_item(replace_all(replace_all(part.text, "± ", "±"), "±", sign));
  };
  return Part{.shape = Shape::Set, .text = part.text, .parts = {with("+"), with("-")}};
}

class Walk {
 public:
  Walk(std::optional<AnswerKind> kind, const Context& context) : kind_(kind), context_(context) {}

  Fields compare(const Part& found, const Part& expected, const std::string& path) const {
    if (const auto whole = compare_wholes(found, expected, context_)) {
      return {{path, kind_of(whole->agreement), expected.text, found.text}};
    }
    if (expected.parts.empty()) return {leaf(found, expected, path)};
    const bool by_name = expected.shape == Shape::Record && Keys(expected).has_any_of(found);
    if (by_name) return by_names(found, expected, path);
    if (found.parts.empty() && expected.parts.size() == 1) {
      return compare(found, expected.parts[0], path_of(expected, 0, path));
    }
    if (found.parts.empty()) {
      const auto listed = as_list(found.text);
      if (!listed.parts.empty()) return compare(listed, expected, path);
    }
    if (found.parts.size() != expected.parts.size()) {
      // A list written out in a string may also be said in other words.
      const bool number_for_object =
          expected.shape == Shape::Record && is_container(expected) && is_quantity(found.text);
      const bool wordy =
          (found.parts.empty() && !number_for_object) || expected.shape == Shape::List;
      return all_as(wordy ? Kind::Undecided : Kind::Wrong, found.text, expected, path);
    }
    Fields fields;
    for (std::size_t i = 0; i < expected.parts.size(); ++i) {
      append(fields, compare(found.parts[i], expected.parts[i], path_of(expected, i, path)));
    }
    const bool hedged = found.shape == Shape::Set && expected.shape == Shape::Sequence &&
                        !found.text.starts_with('{');
    if (hedged) return all_as(Kind::Wrong, found.text, expected, path);
    const bool unordered = expected.shape == Shape::Set || expected.shape == Shape::List;
    if (all_correct(fields) || !unordered || !matches_in_any_order(found, expected)) return fields;
    // Only the question can say whether the order of a plain list matters.
    return all_as(expected.shape == Shape::Set ? Kind::Correct : Kind::Undecided, found.text,
                  expected, path);
  }

 private:
  static void append(Fields& fields, Fields more) {
    std::ranges::move(more, back_inserter(fields));
  }

  static std::string path_of(const Part& parent, std::size_t index, const std::string& path) {
    return parent.shape == Shape::Record ? fmt::format("{}/{}", path, parent.parts[index].name)
                                         : fmt::format("{}/{}", path, index);
  }

  static Fields all_as(Kind kind, std::string_view found, const Part& expected,
                       const std::string& path) {
    if (expected.parts.empty()) return {{path, kind, expected.text, clip(found, 200)}};
    Fields fields;
    for (std::size_t i = 0; i < expected.parts.size(); ++i) {
      append(fields, all_as(kind, found, expected.parts[i], path_of(expected, i, path)));
    }
    return fields;
  }

  Verdict::Field leaf(const Part& found, const Part& expected, const std::string& path) const {
    const auto is_null = [](const Part& part) {
      return part.text == "null" || part.text == "None";
    };
    auto kind = is_null(expected) ? Kind::Correct : Kind::NoAnswer;
    if (!is_null(found)) {
      kind = kind_of(compare_values(found.text, expected.text, kind_, context_).agreement);
    }
    return {path, kind, expected.text, found.text};
  }

  Fields by_names(const Part& found, const Part& expected, const std::string& path) const {
    const Keys keys(found);
    Fields fields;
    for (std::size_t i = 0; i < expected.parts.size(); ++i) {
      const auto& wanted = expected.parts[i];
      const auto* given = keys.find(wanted.name);
      const auto place = path_of(expected, i, path);
      append(fields,
             given ? compare(*given, wanted, place) : all_as(Kind::NoAnswer, "", wanted, place));
    }
    return fields;
  }

  bool matches_in_any_order(const Part& found, const Part& expected) const {
    if (expected.parts.size() > max_unordered) return false;
    std::vector<const Part*> unused;
    unused.reserve(found.parts.size());
    for (const auto& part : found.parts) unused.push_back(&part);
    for (const auto& wanted : expected.parts) {
      // Each part is compared as one value, so that nested sets cost no more than flat ones.
      const auto match = std::ranges::find_if(unused, [&](const Part* given) {
        return wanted.shape == Shape::Sequence && wanted.parts.size() == given->parts.size()
                   ? std::ranges::equal(given->parts, wanted.parts,
                                        [&](auto& a, auto& b) { return is_right(a, b); })
                   : is_right(*given, wanted);
      });
      if (match == unused.end()) return false;
      unused.erase(match);
    }
    return true;
  }

  bool is_right(const Part& found, const Part& expected) const {
    return leaf(found, expected, "").kind == Kind::Correct;
  }

  std::optional<AnswerKind> kind_;  // of every leaf
  const Context& context_;
};

}  // namespace

std::optional<Part> find_record(std::string_view reply, const Part& expected) {
  const Keys wanted(expected);
  std::optional<Part> last;
  int unclosed = 0;
  for (auto at = reply.find('{'); at < reply.size() && unclosed < max_unclosed_objects;
       at = reply.find('{')) {
    reply.remove_prefix(at);
    const char first = scan::peek(reply, reply.find_first_not_of(" \t\r\n", 1));
    const auto length = first == '"' || first == '\'' ? enclosed_length(reply) : 1;
    unclosed += length == std::string_view::npos ? 1 : 0;
    const auto object = scan::take_bytes(reply, length == std::string_view::npos ? 1 : length);
    if (object.size() == 1) continue;
    const auto part = read_parts(object);
    if (const auto* record = record_within(part, wanted)) last = *record;
  }
  return last;
}

std::optional<Part> find_keyed_lines(std::string_view reply, const Part& expected) {
  const Keys wanted(expected);
  Part record{.shape = Shape::Record};
  for (const auto line : split(tail(reply, max_keyed_bytes), '\n')) {
    auto item = read_item(plain_notation(line));
    if (!wanted.find(item.name)) continue;
    record.text.append(record.text.empty() ? "" : "\n").append(trim(line));
    record.parts.push_back(std::move(item));
  }
  return record.parts.empty() ? std::nullopt : std::optional(record);
}

Verdict compare(const Part& found, const Part& expected, std::optional<AnswerKind> kind,
                const Context& context) {
  if (kind == AnswerKind::Structure) kind.reset();
  if (const auto set = with_both_signs(expected, found)) return compare(found, *set, kind, context);
  // Its order says nothing, so it stands as the set.
  if (const auto set = with_both_signs(found, expected))
    return compare(expected, *set, kind, context);
  auto whole = compare_indices(found, expected).or_else([&] {
    return compare_wholes(found, expected, context);
  });
  if (!whole && expected.parts.empty()) {
    whole = compare_values(found.text, expected.text, kind, context);
  }
  if (whole) return {.kind = kind_of(whole->agreement), .reason = std::move(whole->reason)};
  // The unit that the text asks for is that of one sub-question at most.
  auto shared = context;
  if (expected.shape == Shape::Record && context.unit_is_inferred) shared.unit.clear();
  Verdict verdict{.fields = Walk(kind, shared).compare(found, expected, "")};
  verdict.add_up_fields();
  return verdict;
}

}  // namespace orrery::grading
