// Google's generateContent API.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "models/providers/dialect.hpp"

namespace orrery {
namespace {

JsonObject encode_part(const Figures& figures, const Part& part) {
  if (!part.image) return {{"text", part.text}};
  const JsonObject data{{"mimeType", part.image->media_type}, {"data", figures.base64(part.image)}};
  return {{"inlineData", data}};
}

// A call that came with no id must be answered with none.
JsonObject name_call(const Outgoing& call, const std::string& id, std::string_view name) {
  JsonObject json{{"name", name}};
  if (!is_invented(id)) json["id"] = wire_id(call, id);
  return json;
}

JsonArray encode_message(const Outgoing& call, const Message& message) {
  if (const Json* own = own_turn(call, message)) return array_at(*own, "");
  JsonArray parts = encode_parts(call, message.parts, encode_part);
  for (const auto& tool_call : message.tool_calls) {
    JsonObject function = name_call(call, tool_call.id, tool_call.name);
    function["args"] = arguments_object(tool_call.arguments);
    JsonObject part{{"functionCall", std::move(function)}};
    // A turn's first call must be signed. This value stands in where another model wrote it.
    if (&tool_call == &message.tool_calls.front()) {
      part["thoughtSignature"] = "skip_thought_signature_validator";
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

JsonArray encode_results(const Outgoing& call, Messages results) {
  JsonArray parts;
  for (const auto& result : results) {
    JsonObject function = name_call(call, result.tool_call_id, result.tool_name);
    object_in(function, "response")[result.is_error ? "error" : "output"] = text_of(result.parts);
    parts.push_back(JsonObject{{"functionResponse", std::move(function)}});
  }
  return parts;
}

JsonArray encode_contents(const Outgoing& call, Messages messages) {
  JsonArray contents;
  const auto add = [&](const char* role, JsonArray parts) {
    if (!parts.empty()) contents.push_back(JsonObject{{"role", role}, {"parts", std::move(parts)}});
  };
  for (const Messages turn : turns(messages)) {
    const Role role = turn.front().role;
    if (role == Role::Tool) {
      add("user", encode_results(call, turn));
      add("user", encode_parts(call, images_of_results(turn), encode_part));
    } else {
      add(role == Role::Assistant ? "model" : "user", encode_message(call, turn.front()));
    }
  }
  return contents;
}

JsonObject generation_config(const Outgoing& call) {
  const ModelSpec& spec = call.spec;
  JsonObject config{{"maxOutputTokens", spec.max_output_tokens}};
  if (spec.temperature) config["temperature"] = *spec.temperature;
  if (spec.sends_seed) config["seed"] = call.seed;
  if (std::string level = spec.effort; !level.empty()) {
    for (char& c : level) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    object_in(config, "thinkingConfig")["thinkingLevel"] = level;
  }
  if (sends_schema(call)) {
    config["responseMimeType"] = "application/json";
    config["responseJsonSchema"] = call.request.schema;
  }
  return config;
}

// The model's name is one segment of the path, whatever characters it holds.
std::string endpoint(const ModelSpec& spec) {
  std::string url = with_version(spec.base_url, "v1beta") + "/models/";
  for (const unsigned char c : spec.model.substr(spec.model.starts_with("models/") ? 7 : 0)) {
    const bool is_plain = std::isalnum(c) || c == '-' || c == '.' || c == '_';
    url += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return url + (spec.stream ? ":streamGenerateContent?alt=sse" : ":generateContent");
}

WireRequest encode(const Outgoing& call) {
  const Messages messages = call.request.messages;
  const Messages system = preamble(messages);
  JsonObject body;
  if (const auto text = text_of(system); !text.empty()) {
    array_in(object_in(body, "systemInstruction"), "parts").push_back(JsonObject{{"text", text}});
  }
  body["contents"] = encode_contents(call, messages.subspan(system.size()));
  body["generationConfig"] = generation_config(call);
  JsonArray functions;
  for (const auto& tool : call.request.tools) {
    functions.push_back(declare(tool, "parametersJsonSchema"));
  }
  if (!functions.empty()) {
    array_in(body, "tools").push_back(JsonObject{{"functionDeclarations", std::move(functions)}});
  }
  return {.url = endpoint(call.spec), .body = std::move(body)};
}

bool is_signed(const Json& part) { return !text_at(part, "/thoughtSignature").empty(); }

// A signed part has to go back as it came, so only unsigned texts are joined.
void fold_part(const Json& part, JsonArray& parts) {
  const auto is_plain = [](const Json& p) {
    return json_at(p, "/text").is_string() && !is_signed(p);
  };
  if (is_plain(part) && !parts.empty() && is_plain(parts.back()) &&
      flag_at(part, "/thought") == flag_at(parts.back(), "/thought")) {
    append_text(parts.back().get_object(), "text", text_at(part, "/text"));
  } else if (!is_plain(part) || !text_at(part, "/text").empty()) {
    parts.push_back(part);
  }
}

// Why generation ended, or why it never began; empty until then.
std::string_view end_reason(const Json& response) {
  const auto blocked = text_at(response, "/promptFeedback/blockReason");
  return blocked.empty() ? text_at(response, "/candidates/0/finishReason") : blocked;
}

StreamProgress fold(const Json& event, JsonObject& whole) {
  for (const auto& [key, value] : object_at(event, "")) {
    if (value.is_object()) merge(value.get_object(), object_in(whole, key));
  }
  JsonObject& candidate = first_in(whole, "candidates");
  JsonArray& parts = array_in(object_in(candidate, "content"), "parts");
  for (const auto& part : array_at(event, "/candidates/0/content/parts")) fold_part(part, parts);
  if (end_reason(event).empty())
    return parts.empty() ? StreamProgress::Nothing : StreamProgress::Output;
  candidate["finishReason"] = end_reason(event);
  return StreamProgress::Finished;
}

// Counts of zero are left out, and thinking is counted beside the output.
std::optional<Usage> decode_usage(const Json& usage) {
  const auto count = [&](std::string_view pointer) {
    return json_at(usage, pointer).is_null() ? 0 : tokens_at(usage, pointer);
  };
  const auto prompt = count("/promptTokenCount");
  const auto answer = count("/candidatesTokenCount");
  const auto thoughts = count("/thoughtsTokenCount");
  if (!prompt || !answer || !thoughts) return std::nullopt;
  return to_usage({.prompt = *prompt + count("/toolUsePromptTokenCount").value_or(0),
                   .cache_read = count("/cachedContentTokenCount"),
                   .output = *answer + *thoughts,
                   .reasoning = thoughts,
                   .total = count("/totalTokenCount")});
}

std::optional<Reply> decode(const Json& whole, const Request& request) {
  const auto reason = end_reason(whole);
  const JsonArray& parts = array_at(whole, "/candidates/0/content/parts");
  Reply reply{.usage = decode_usage(json_at(whole, "/usageMetadata"))};
  if (reason.empty() && parts.empty() && !reply.usage) return std::nullopt;
  for (const auto& part : parts) {
    (flag_at(part, "/thought") ? reply.reasoning : reply.text) += text_at(part, "/text");
    if (const Json& function = json_at(part, "/functionCall"); function.is_object()) {
      add_call(request, text_at(function, "/id"), function, "/args", reply);
    }
  }
  if (!reply.tool_calls.empty() || std::ranges::any_of(parts, is_signed)) {
    reply.native.content = parts;
  }
  // A botched tool call is billed and leaves nothing to act on, like any other malformed reply.
  const bool is_botched = reason.contains("_CALL");
  if (reason == "MAX_TOKENS") {
    reply.finish = Finish::Truncated;
  } else if (!reason.empty() && reason != "STOP" && !is_botched) {
    block(reply, reason);
  }
  return reply;
}

constexpr std::array<std::string_view, 4> cost_limits{
    "/generationConfig/maxOutputTokens", "/generationConfig/candidateCount",
    "/generationConfig/max_output_tokens", "/generationConfig/candidate_count"};

const Registered<Dialect> gemini{{"gemini", "x-goog-api-key: ", cost_limits, encode, fold, decode}};

}  // namespace
}  // namespace orrery
