#include "tools/result_text.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"
#include "tools/types.hpp"

namespace orrery {
namespace {

// Writes at most `width` elements of a list, and stops soon after `max_bytes`.
struct Summariser {
  std::size_t width;
  std::size_t max_bytes;
  std::string out;

  void write(const Json& value) {
    if (const auto* array = value.if_array()) {
      out += '[';
      write_each(*array, width, [&](const Json& item) { write(item); });
      out += ']';
    } else if (const auto* object = value.if_object()) {
      out += '{';
      write_each(*object, width * 8, [&](const auto& member) {
        out += dump_json(Json(clip(member.key(), 200))) + ": ";
        write(member.value());
      });
      out += '}';
    } else if (const auto* text = value.if_string()) {
      out += dump_json(Json(clip(*text, width * 40)));
    } else if (const auto* number = value.if_double()) {
      fmt::format_to(std::back_inserter(out), "{:.10g}", *number);
    } else {
      out += dump_json(value);
    }
  }

  void write_each(const auto& elements, std::size_t most, const auto& write_one) {
    std::size_t count = 0;
    for (const auto& element : elements) {
      if (out.size() > max_bytes) return;
      if (count > 0) out += ", ";
      if (count++ == most) {
        out += fmt::format("… {} in all", elements.size());
        return;
      }
      write_one(element);
    }
  }
};

// Lines of text read better unescaped.
std::string shown(const Json& value, std::size_t max_bytes) {
  const auto* text = value.if_string();
  if (text && text->subview().contains('\n')) return "\n" + clip_middle(*text, max_bytes);
  return " " + summary(value, max_bytes);
}

std::string text_of(const JsonArray& content) {
  std::string text;
  for (const auto& part : content) {
    for (const auto* pointer : {"/text", "/resource/text", "/uri"}) {
      const auto piece = text_at(part, pointer);
      if (!piece.empty()) text.append(text.empty() ? "" : "\n").append(piece);
    }
  }
  return text;
}

std::string outputs_text(const Tool& tool, const JsonObject& outputs, std::string_view reference) {
  std::string text;
  std::size_t left = std::ranges::count_if(outputs, [](const auto& output) {
    return output.value().is_structured() || output.value().is_string();
  });
  for (const auto& [name, value] : outputs) {
    const auto room = max_result_bytes - std::min(text.size(), max_result_bytes - 200);
    const auto share = room / std::max<std::size_t>(left, 1);
    left -= value.is_structured() || value.is_string() ? 1 : 0;
    text += fmt::format("{}{}.{} ={}", text.empty() ? "" : "\n", reference, std::string_view(name),
                        shown(value, share));
    const auto port = std::ranges::find(tool.outputs, std::string_view(name), &Port::name);
    if (port != tool.outputs.end() && !port->unit.empty()) text += " " + port->unit;
  }
  return clip(text, max_result_bytes + 1000);
}

// A few members, with names that a reference can hold as they are.
bool reads_as_outputs(const JsonObject& members) {
  return members.size() <= 12 && std::ranges::all_of(members, [](const auto& member) {
           return member.key().size() <= 64 &&
                  member.key().find_first_of(".[ \n") == std::string_view::npos;
         });
}

// JSON has no such numbers, so Python's host writes them as text.
bool holds_no_number(const Json& value) {
  if (const auto* array = value.if_array()) return std::ranges::any_of(*array, holds_no_number);
  return value == "NaN" || value == "Infinity" || value == "-Infinity";
}

// Whether a result's text only repeats its value, as MCP asks of servers.
bool repeats(std::string_view text, const Json& value) {
  const auto& members = object_at(value, "");
  const Json* inner = members.size() == 1 ? members.if_contains("result") : nullptr;
  if (lower(text.substr(0, 7)) == "warning") return false;
  if (text.empty() || (inner && (inner->is_array() || as_text(*inner) == text))) return true;
  const auto parsed = parse_json(text);
  return parsed && (*parsed == value || (inner && *parsed == *inner));
}

}  // namespace

std::string summary(const Json& value, std::size_t max_bytes) {
  Summariser summariser{.max_bytes = max_bytes};
  for (const std::size_t width : {200, 30, 8, 3, 1}) {
    summariser.width = width;
    summariser.out.clear();
    summariser.write(value);
    if (summariser.out.size() <= max_bytes) break;
  }
  return clip(summariser.out, max_bytes);
}

std::string clip_middle(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  auto tail = text.substr(text.size() - max_bytes / 2);
  while (!tail.empty() && (tail[0] & 0xC0) == 0x80) tail.remove_prefix(1);
  const auto head = valid_utf8_prefix(text.substr(0, max_bytes / 2));
  return fmt::format("{}\n[… {} bytes left out …]\n{}", head,
                     text.size() - head.size() - tail.size(), tail);
}

ToolResult read_result(const Tool& tool, Json result, std::string_view reference) {
  const auto text = text_of(array_at(result, "/content"));
  ToolResult read{.is_error = flag_at(result, "/isError")};
  if (read.is_error) {
    read.text = text.empty() ? "it gave no reason" : clip_middle(text, max_result_bytes);
    return read;
  }
  if (result.is_object()) read.value = std::move(result.get_object()["structuredContent"]);
  if (read.value.is_null() && !text.empty()) read.value = parse_json(text).value_or(Json(text));
  const auto& members = object_at(read.value, "");
  for (const auto& port : tool.outputs) {
    const auto* output = members.if_contains(port.name);
    const bool numeric = !port.unit.empty() || is_numeric(port.type);
    if (!numeric || !output || !holds_no_number(*output)) continue;
    return {.is_error = true,
            .text = fmt::format("its {} is undefined or infinite for these inputs", port.name)};
  }
  if (read.value != Json(text) && !repeats(text, read.value)) {
    read.text = clip_middle(text, max_result_bytes) + "\n";
  }
  if (!members.empty() && (!tool.outputs.empty() || reads_as_outputs(members))) {
    read.text += outputs_text(tool, members, reference);
  } else if (!read.value.is_null()) {
    read.text += fmt::format("{} ={}", reference, shown(read.value, max_result_bytes));
  }
  return read;
}

}  // namespace orrery
