#include "models/providers/dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr std::string_view invented_prefix = "orrery_";

// OpenAI's Chat API sets the length, Anthropic's the alphabet.
bool is_portable(std::string_view id) {
  return !id.empty() && id.size() <= 40 && std::ranges::all_of(id, [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '-';
  });
}

}  // namespace

std::string with_version(std::string_view base_url, std::string_view version) {
  const auto segments = split(base_url, '/');
  const auto last = segments.back();
  const bool has_version =
      segments.size() > 3 && last.size() > 1 && last[0] == 'v' && last[1] >= '0' && last[1] <= '9';
  return has_version ? std::string(base_url) : fmt::format("{}/{}", base_url, version);
}

Messages preamble(Messages messages) {
  const auto is_system = [](const Message& message) { return message.role == Role::System; };
  return {messages.begin(), std::ranges::find_if_not(messages, is_system)};
}

std::vector<Messages> turns(Messages messages) {
  std::vector<Messages> result;
  for (std::size_t first = 0, end = 1; first < messages.size(); first = end++) {
    while (messages[first].role == Role::Tool && end < messages.size() &&
           messages[end].role == Role::Tool) {
      ++end;
    }
    result.push_back(messages.subspan(first, end - first));
  }
  return result;
}

std::string text_of(Messages messages) {
  std::string text;
  for (const auto& message : messages) add_paragraph(text_of(message.parts), text);
  return text;
}

JsonArray encode_parts(const Outgoing& call, std::span<const Part> parts, PartEncoder encode) {
  JsonArray encoded;
  Part run;
  const auto end_run = [&] {
    if (!run.text.empty()) encoded.push_back(encode(call.figures, run));
    run.text.clear();
  };
  for (const auto& part : parts) {
    if (part.image) {
      end_run();
      encoded.push_back(encode(call.figures, part));
    } else {
      add_paragraph(part.text, run.text);
    }
  }
  end_run();
  return encoded;
}

Json string_or_parts(const Outgoing& call, std::span<const Part> parts, PartEncoder encode) {
  if (has_image(parts)) return encode_parts(call, parts, encode);
  return Json(text_of(parts));
}

std::vector<Part> images_of_results(Messages results) {
  std::vector<Part> shown;
  for (const auto& result : results) {
    if (!has_image(result.parts)) continue;
    shown.push_back({.text = fmt::format("From the result of {} above:", result.tool_name)});
    for (const auto& part : result.parts) {
      if (part.image) shown.push_back(part);
    }
  }
  return shown;
}

const Json* own_turn(const Outgoing& call, const Message& message) {
  const NativeTurn& native = message.native;
  const bool is_own = !native.content.is_null() && native.model == call.spec.origin();
  return is_own ? &native.content : nullptr;
}

std::string wire_id(const Outgoing& call, const std::string& id) {
  const auto replays_it = [&](const Message& message) {
    return std::ranges::contains(message.tool_calls, id, &ToolCall::id) && own_turn(call, message);
  };
  if (is_portable(id) || std::ranges::any_of(call.request.messages, replays_it)) return id;
  return "call_" + sha256(id).substr(0, 24);
}

Json arguments_object(std::string_view arguments) {
  if (trim(arguments).empty()) return JsonObject();
  auto parsed = parse_json(arguments);
  if (parsed && parsed->is_object()) return *std::move(parsed);
  return JsonObject{{"malformed_arguments", arguments}};
}

JsonObject declare(const ToolDeclaration& tool, std::string_view schema_field) {
  JsonObject json{{"name", tool.name}, {"description", tool.description}};
  json[schema_field] = tool.parameters;
  return json;
}

bool sends_schema(const Outgoing& call) {
  return !call.request.schema.is_null() && call.spec.schema != SchemaSupport::None;
}

JsonObject named_schema(const Outgoing& call) {
  JsonObject json{{"name", "reply"}};
  json["schema"] = call.request.schema;
  if (call.spec.schema == SchemaSupport::Strict) json["strict"] = true;
  return json;
}

void add_call(const Request& request, std::string_view id, const Json& function,
              std::string_view arguments_pointer, Reply& reply) {
  ToolCall call{std::string(id), std::string(text_at(function, "/name")),
                as_text(json_at(function, arguments_pointer))};
  if (id.empty()) {
    call.id =
        fmt::format("{}{}_{}", invented_prefix, request.messages.size(), reply.tool_calls.size());
  }
  if (trim(call.arguments).empty()) call.arguments = "{}";
  reply.tool_calls.push_back(std::move(call));
}

bool is_invented(std::string_view id) { return id.starts_with(invented_prefix); }

void block(Reply& reply, std::string_view reason) {
  reply.finish = Finish::Blocked;
  reply.text = reason;
}

std::optional<std::int64_t> tokens_at(const Json& json, std::string_view pointer) {
  const auto count = number_at(json, pointer);
  if (!count || *count < 0 || *count > 1e8) return std::nullopt;
  return static_cast<std::int64_t>(*count);
}

std::optional<Usage> to_usage(const InclusiveCounts& counts) {
  // Nothing but zeros comes from a server that does not count.
  const std::int64_t prompt = counts.prompt.value_or(0);
  if (!counts.prompt || (!counts.output && counts.total < prompt)) return std::nullopt;
  if (prompt + counts.output.value_or(0) == 0) return std::nullopt;
  Usage usage;
  usage.cache_read = std::min(counts.cache_read.value_or(0), prompt);
  usage.cache_write = std::min(counts.cache_write.value_or(0), prompt - usage.cache_read);
  usage.input = prompt - usage.cache_read - usage.cache_write;
  usage.reasoning = counts.reasoning.value_or(0);
  // Some compatible servers count thinking in the total alone, and bill it all the same.
  usage.output =
      std::max({counts.output.value_or(0), counts.total.value_or(0) - prompt, usage.reasoning});
  return usage;
}

JsonObject& first_in(JsonObject& parent, std::string_view key) {
  JsonArray& array = array_in(parent, key);
  if (array.empty()) array.push_back(JsonObject());
  return array[0].as_object();
}

void append_text(JsonObject& parent, std::string_view key, std::string_view text) {
  Json& member = parent[key];
  (member.is_string() ? member.get_string() : member.emplace_string()).append(text);
}

}  // namespace orrery
