#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "questions/formats/formats.hpp"

namespace orrery {
namespace {

std::expected<Json, std::string> parse_record(std::string_view text) {
  return parse_python_json(text).transform_error(
      [](const std::string& reason) { return fmt::format("this is not valid JSON ({})", reason); });
}

// The records in {"name": "...", "data": [{...}, {...}]}, if `value` is such a wrapping.
JsonArray* wrapped_records(Json& value, const RecordSink& sink) {
  if (!value.is_object()) return nullptr;
  JsonArray* found = nullptr;
  for (auto& member : value.get_object()) {
    auto* array = member.value().if_array();
    if (!array || array->empty() || !array->front().is_object()) continue;
    if (found || sink.wants(member.key())) return nullptr;
    const auto wanted = [&](const auto& field) { return sink.wants(field.key()); };
    if (std::ranges::count_if(array->front().get_object(), wanted) > 1) found = array;
  }
  return found;
}

// The text of the object or array that comes next, found by its brackets alone.
std::string read_bracketed(TextStream& text) {
  std::string value;
  const auto read_through = [&](std::string_view stops) {
    const char stop = text.read_until(stops, value);
    if (stop) value += stop;
    return stop;
  };
  int depth = 0;
  while (const char mark = read_through("\"{}[]")) {
    if (mark == '"') {
      while (read_through("\"\\") == '\\' && !text.ahead().empty()) {
        value += text.ahead().front();
        text.skip(1);
      }
      continue;
    }
    depth += mark == '{' || mark == '[' ? 1 : -1;
    if (depth <= 0) break;
  }
  return value;
}

void read_array(TextStream& text, const RecordSink& sink) {
  text.skip(1);
  while (text.skip_any(" \t\n,") && text.ahead().starts_with('{')) {
    const auto place = text.place(text.line());
    sink.add(parse_record(read_bracketed(text)), place);
  }
  const auto rest = text.ahead();
  if (rest.starts_with(']')) {
    text.skip(1);
    if (!text.skip_any(" \t\n")) return;
  }
  sink.add(std::unexpected(rest.empty() ? "the file ends inside its array; it may be cut short"
                                        : "the file must be one array of JSON objects"),
           text.place(text.line()));
}

// Whether the first object goes on past its first line, as it does in indented JSON.
bool spans_lines(std::string_view head) {
  const auto lines = split(head, '\n');
  return lines.size() > 1 && !trim(lines[0]).ends_with('}') &&
         (trim(lines[0]).ends_with('[') || !lines[1].starts_with('{'));
}

}  // namespace

void read_json(TextStream& text, const RecordSink& sink) {
  if (text.ahead().starts_with('[')) return read_array(text, sink);
  const bool by_lines = !spans_lines(text.ahead());
  for (bool first = true; text.skip_any(" \t\n"); first = false) {
    const auto place = text.place(text.line());
    std::string source;
    if (by_lines) {
      text.read_until("\n", source);
    } else {
      source = read_bracketed(text);
    }
    auto value = parse_record(source);
    auto* wrapped = first && value ? wrapped_records(*value, sink) : nullptr;
    if (!wrapped || text.skip_any(" \t\n")) {
      sink.add(std::move(value), place);
      continue;
    }
    for (std::size_t i = 0; i < wrapped->size(); ++i) {
      sink.add(std::move((*wrapped)[i]), fmt::format("{}, record {}", place, i + 1));
    }
  }
}

}  // namespace orrery
