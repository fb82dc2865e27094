// Anthropic's Messages API.

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "models/providers/dialect.hpp"

namespace orrery {
namespace {

// A longer reply may take over ten minutes, which the API allows only to a stream.
constexpr std::int64_t max_unstreamed_tokens = 21'333;

// Whether the block is text that the API refuses to take, though it may write such a block itself.
bool is_blank(const Json& block) {
  return text_at(block, "/type") == "text" && trim(text_at(block, "/text")).empty();
}

bool is_thinking(const Json& block) { return text_at(block, "/type").ends_with("thinking"); }

class BlockWriter {
 public:
  explicit BlockWriter(const Outgoing& call) : call_(call) {
    for (const auto& message : call.request.messages) {
      prefixes_left_ += std::ranges::count(message.parts, true, &Part::ends_stable_prefix);
    }
  }

  void add(const Message& message, JsonArray& blocks) {
    if (message.role == Role::System || message.role == Role::User) {
      for (const auto& part : message.parts) {
        add(part, blocks);
        mark_prefix(part, blocks);
      }
      return;
    }
    if (message.role == Role::Tool) {
      add_result(message, blocks);
    } else {
      add_assistant(message, blocks);
    }
    for (const auto& part : message.parts) mark_prefix(part, blocks);
  }

 private:
  // Each text stays a block of its own, because the cache is looked up at the ends of blocks.
  void add(const Part& part, JsonArray& blocks) const {
    if (part.image) {
      const JsonObject source{{"type", "base64"},
                              {"media_type", part.image->media_type},
                              {"data", call_.figures.base64(part.image)}};
      blocks.push_back(JsonObject{{"type", "image"}, {"source", source}});
    } else if (!trim(part.text).empty()) {
      const bool follows_text = !blocks.empty() && text_at(blocks.back(), "/type") == "text";
      JsonObject block{{"type", "text"}, {"text", follows_text ? "\n\n" : ""}};
      append_text(block, "text", part.text);
      blocks.push_back(std::move(block));
    }
  }

  void add_result(const Message& message, JsonArray& blocks) const {
    JsonObject result{{"type", "tool_result"},
                      {"tool_use_id", wire_id(call_, message.tool_call_id)}};
    JsonArray content;
    for (const auto& part : message.parts) add(part, content);
    // The API refuses an error with no content.
    if (message.is_error && content.empty())
      add({.text = text_of(result_in_words(message))}, content);
    if (!content.empty()) result["content"] = std::move(content);
    if (message.is_error) result["is_error"] = true;
    blocks.push_back(std::move(result));
  }

  void add_assistant(const Message& message, JsonArray& blocks) const {
    if (const Json* own = own_turn(call_, message)) {
      for (const auto& block : array_at(*own, "")) {
        if (!is_blank(block)) blocks.push_back(block);
      }
      return;
    }
    for (const auto& part : message.parts) add(part, blocks);
    for (const auto& tool_call : message.tool_calls) {
      blocks.push_back(JsonObject{{"type", "tool_use"},
                                  {"id", wire_id(call_, tool_call.id)},
                                  {"name", tool_call.name},
                                  {"input", arguments_object(tool_call.arguments)}});
    }
  }

  // Four marks are allowed: the first prefix, which most requests share, and the three longest.
  void mark_prefix(const Part& part, JsonArray& blocks) {
    if (!part.ends_stable_prefix) return;
    const bool is_kept = --prefixes_left_ < 3 || is_first_prefix_;
    is_first_prefix_ = false;
    if (!is_kept || blocks.empty() || !blocks.back().is_object() || is_thinking(blocks.back()))
      return;
    object_in(blocks.back().get_object(), "cache_control")["type"] = "ephemeral";
  }

  const Outgoing& call_;
  std::int64_t prefixes_left_ = 0;
  bool is_first_prefix_ = true;
};

void add_messages(const Outgoing& call, JsonObject& body) {
  const Messages messages = call.request.messages;
  const Messages system = preamble(messages);
  BlockWriter writer(call);
  JsonArray instructions;
  for (const auto& message : system) writer.add(message, instructions);
  if (!instructions.empty()) body["system"] = std::move(instructions);
  JsonArray& encoded = array_in(body, "messages");
  for (const Messages turn : turns(messages.subspan(system.size()))) {
    JsonArray blocks;
    for (const auto& message : turn) writer.add(message, blocks);
    if (blocks.empty()) continue;
    const char* role = turn.front().role == Role::Assistant ? "assistant" : "user";
    encoded.push_back(JsonObject{{"role", role}, {"content", std::move(blocks)}});
  }
}

WireRequest encode(const Outgoing& call) {
  const ModelSpec& spec = call.spec;
  JsonObject body{{"model", spec.model}, {"max_tokens", spec.max_output_tokens}};
  add_messages(call, body);
  if (spec.temperature) body["temperature"] = *spec.temperature;
  if (!spec.effort.empty()) object_in(body, "output_config")["effort"] = spec.effort;
  for (const auto& tool : call.request.tools) {
    array_in(body, "tools").push_back(declare(tool, "input_schema"));
  }
  if (sends_schema(call)) {
    object_in(body, "output_config")["format"] =
        JsonObject{{"type", "json_schema"}, {"schema", call.request.schema}};
  }
  if (spec.stream || spec.max_output_tokens > max_unstreamed_tokens) body["stream"] = true;
  return {.url = with_version(spec.base_url, "v1") + "/messages",
          .headers = {"anthropic-version: 2023-06-01"},
          .body = std::move(body)};
}

void fold_block(std::string_view type, const Json& event, JsonArray& blocks) {
  if (type == "content_block_start") blocks.push_back(object_at(event, "/content_block"));
  const auto index = static_cast<std::size_t>(integer_at(event, "/index"));
  if (index >= blocks.size() || !blocks[index].is_object()) return;
  JsonObject& block = blocks[index].get_object();
  for (const auto& [key, piece] : object_at(event, "/delta")) {
    if (key != "type" && piece.is_string()) append_text(block, key, piece.get_string());
  }
  if (type == "content_block_stop" && block.contains("partial_json")) {
    Json input = arguments_object(text_at(blocks[index], "/partial_json"));
    block.erase("partial_json");
    block["input"] = std::move(input);
  }
}

StreamProgress fold(const Json& event, JsonObject& whole) {
  const auto type = text_at(event, "/type");
  if (type.starts_with("content_block_")) {
    fold_block(type, event, array_in(whole, "content"));
    return StreamProgress::Output;
  }
  if (type == "message_start") merge(object_at(event, "/message"), whole);
  if (type == "message_delta") {
    merge(object_at(event, "/delta"), whole);
    merge(object_at(event, "/usage"), object_in(whole, "usage"));  // running totals
  }
  return text_at(event, "/delta/stop_reason").empty() ? StreamProgress::Nothing
                                                      : StreamProgress::Finished;
}

// Here alone, the input count leaves out what was cached.
std::optional<Usage> decode_usage(const Json& usage) {
  const auto read = tokens_at(usage, "/cache_read_input_tokens").value_or(0);
  const auto written = tokens_at(usage, "/cache_creation_input_tokens").value_or(0);
  const auto input = tokens_at(usage, "/input_tokens");
  if (!input) return std::nullopt;
  return to_usage({.prompt = *input + read + written,
                   .cache_read = read,
                   .cache_write = written,
                   .output = tokens_at(usage, "/output_tokens"),
                   .reasoning = tokens_at(usage, "/output_tokens_details/thinking_tokens")});
}

std::optional<Reply> decode(const Json& whole, const Request& request) {
  const Json& content = json_at(whole, "/content");
  if (!content.is_array()) return std::nullopt;
  Reply reply{.usage = decode_usage(json_at(whole, "/usage"))};
  for (const auto& block : content.get_array()) {
    const auto type = text_at(block, "/type");
    if (type == "text") reply.text += text_at(block, "/text");
    if (type == "thinking") add_paragraph(text_at(block, "/thinking"), reply.reasoning);
    if (type == "tool_use") add_call(request, text_at(block, "/id"), block, "/input", reply);
  }
  if (!reply.tool_calls.empty() || std::ranges::any_of(content.get_array(), is_thinking)) {
    reply.native.content = content;
  }
  const auto reason = text_at(whole, "/stop_reason");
  if (reason == "refusal") {
    const auto explanation = text_at(whole, "/stop_details/explanation");
    block(reply, explanation.empty() ? reason : explanation);
  } else if (reason == "max_tokens" || reason == "model_context_window_exceeded" ||
             reason == "pause_turn") {
    reply.finish = Finish::Truncated;
  }
  return reply;
}

constexpr std::array<std::string_view, 1> cost_limits{"/max_tokens"};

const Registered<Dialect> anthropic{
    {"anthropic", "x-api-key: ", cost_limits, encode, fold, decode}};

}  // namespace
}  // namespace orrery
