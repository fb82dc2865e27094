#include "base/setting.hpp"

#include <fmt/ranges.h>

// toml++ 3.4 asserts that a key follows "[", just before it would report that none does.
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>
#include <algorithm>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr int max_toml_depth = 32;
constexpr std::size_t max_toml_bytes = std::size_t{1} << 20;

Error too_deep(const std::string& file, std::size_t line) {
  return bad_input("{}, line {}: this is nested over {} deep", file, line, max_toml_depth);
}

// Where the string that begins at `start` has its last quote.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const std::string mark(text.substr(start, 3) == std::string(3, quote) ? 3 : 1, quote);
  auto at = start + mark.size();
  while (at < text.size() && !text.substr(at).starts_with(mark)) {
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  }
  return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
}

// toml++ bounds the nesting of values, but follows a key such as a.b.c… until the stack ends.
void check_dotted_keys(std::string_view text, const std::string& file) {
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') at = end_of_string(text, at);
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (c == '.' && ++dots == max_toml_depth) {
      throw too_deep(file, std::ranges::count(text.substr(0, at), '\n') + 1);
    }
  }
}

Setting to_setting(const toml::node& node, std::string_view key, const std::string& file,
                   int depth) {
  if (depth > max_toml_depth) throw too_deep(file, node.source().begin.line);
  Setting setting{.key = std::string(key),
                  .place = fmt::format("{}, line {}", file, node.source().begin.line)};
  if (const auto* table = node.as_table()) {
    auto& object = setting.value.emplace_object();
    for (const auto& [name, member] : *table) {
      object[name.str()] =
          setting.members.emplace_back(to_setting(member, name, file, depth + 1)).value;
    }
  } else if (const auto* array = node.as_array()) {
    auto& list = setting.value.emplace_array();
    for (const auto& member : *array) {
      list.push_back(setting.members.emplace_back(to_setting(member, key, file, depth + 1)).value);
    }
  } else if (const auto* text = node.as_string()) {
    setting.value = text->get();
  } else if (const auto* integer = node.as_integer()) {
    setting.value = integer->get();
  } else if (const auto* number = node.as_floating_point()) {
    setting.value = number->get();
  } else if (const auto* flag = node.as_boolean()) {
    setting.value = flag->get();
  }
  return setting;
}

}  // namespace

Setting parse_toml(std::string_view text, const std::string& file) {
  if (text.size() > max_toml_bytes) {
    throw bad_input("{} is over the limit of {} MiB", file, max_toml_bytes >> 20);
  }
  check_dotted_keys(text, file);
  try {
    return to_setting(toml::parse(text), "", file, 0);
  } catch (const toml::parse_error& error) {
    throw bad_input("{}, line {}: {}", file, error.source().begin.line, error.description());
  }
}

// The value is not repeated: it may be a key that was pasted into the wrong place.
Error Setting::must_be(std::string_view what) const {
  return bad_input("{}: {} must be {}", place, key, what);
}

std::string Setting::text() const {
  if (!value.is_string()) throw must_be("text in quotes");
  return std::string(value.get_string());
}

Path Setting::path(const Path& folder) const {
  const auto written = text();
  if (written.starts_with('$')) throw must_be("a path without variables");
  return written.starts_with("~/") ? Path(environment_variable("HOME")) / written.substr(2)
                                   : folder / written;
}

bool Setting::flag() const {
  if (!value.is_bool()) throw must_be("true or false");
  return value.get_bool();
}

double Setting::number(double least, double most) const {
  const auto number = number_at(value, "");
  if (number >= least && number <= most) return *number;
  throw must_be(fmt::format("a number from {} to {}", least, most));
}

std::int64_t Setting::integer(std::int64_t least, std::int64_t most) const {
  const auto* integer = value.if_int64();
  if (integer && *integer >= least && *integer <= most) return *integer;
  throw must_be(fmt::format("a whole number from {} to {}", least, most));
}

const std::vector<Setting>& Setting::list() const {
  if (!value.is_array()) throw must_be("a list in square brackets");
  return members;
}

std::vector<std::string> Setting::texts() const {
  std::vector<std::string> texts;
  for (const auto& member : list()) texts.push_back(member.text());
  return texts;
}

const std::vector<Setting>& Setting::table() const {
  if (!value.is_object()) throw must_be("a table");
  return members;
}

const Setting* Setting::find(std::string_view name) const {
  const auto found = std::ranges::find(table(), name, &Setting::key);
  return found == members.end() ? nullptr : &*found;
}

void Setting::read(const Readers& readers) const {
  for (const auto& member : table()) {
    if (const auto reader = readers.find(member.key); reader != readers.end()) {
      reader->second(member);
      continue;
    }
    std::vector<std::string> known;
    for (const auto& entry : readers) known.push_back(entry.first);
    auto hint = did_you_mean(member.key, known);
    if (hint.empty()) hint = fmt::format("; the keys here are {}", fmt::join(known, ", "));
    throw bad_input("{}: unknown key \"{}\"{}", member.place, member.key, hint);
  }
}

std::size_t Setting::index_in(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) throw must_be(fmt::format("one of {}", fmt::join(choices, ", ")));
  return found - choices.begin();
}

}  // namespace orrery
