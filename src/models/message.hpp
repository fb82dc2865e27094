#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/money.hpp"
#include "questions/image.hpp"

// What goes to a model and what comes back, in no provider's dialect.
namespace orrery {

// Text, or an image if there is one. Adjacent texts read as paragraphs of one text.
struct Part {
  std::string text;
  Image image;
  // Later requests repeat the prompt up to here, so a provider that must be asked should cache it.
  bool ends_stable_prefix = false;
};

void add_paragraph(std::string_view paragraph, std::string& text);
// The texts as paragraphs of one text, without the images.
std::string text_of(std::span<const Part> parts);
bool has_image(std::span<const Part> parts);

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  // as the model wrote them: JSON, unless it erred
};

struct ToolDeclaration {
  std::string name;
  std::string description;
  Json parameters;  // JSON Schema
};

// An assistant's turn in its provider's own JSON, with call ids and opaque reasoning state.
// It is sent back as it is, and only to the model that wrote it.
struct NativeTurn {
  std::string model;  // ModelSpec::origin() of its writer
  Json content;
};

enum class Role { System, User, Assistant, Tool };
constexpr auto names(Role) { return std::array{"system", "user", "assistant", "tool"}; }

struct Message {
  Role role = Role::User;
  std::vector<Part> parts;
  // Role::Assistant
  std::vector<ToolCall> tool_calls;
  NativeTurn native;
  // Role::Tool: the call that this answers
  std::string tool_call_id;
  std::string tool_name;
  bool is_error = false;
};

// A tool's result, for a format that cannot mark one as an error.
std::vector<Part> result_in_words(const Message& result);

struct Request {
  std::vector<Message> messages;
  Json schema;  // of the reply; null for free text
  std::vector<ToolDeclaration> tools;
};

// Tokens. The four billed counts do not overlap, whatever the provider's own convention.
struct Usage {
  std::int64_t input = 0;  // neither read from a cache nor written to one
  std::int64_t cache_read = 0;
  std::int64_t cache_write = 0;
  std::int64_t output = 0;
  std::int64_t reasoning = 0;  // the part of `output` that was thinking

  std::int64_t prompt() const { return input + cache_read + cache_write; }
};

enum class Finish { Done, ToolCalls, Truncated, Blocked };
constexpr auto names(Finish) { return std::array{"done", "tool_calls", "truncated", "blocked"}; }

// Anything that a provider billed, even if it is empty, cut off or a refusal.
struct Reply {
  std::string text;  // without thinking; for a refusal, its reason
  std::string reasoning;
  std::vector<ToolCall> tool_calls;
  Finish finish = Finish::Done;
  std::optional<Usage> usage;
  std::optional<Money> charged;  // where the provider states its own charge
  NativeTurn native;
};

// The assistant's message that continues a conversation after `reply`.
Message as_message(const Reply& reply);

// The stored forms. Images appear as their hashes.
Json to_json(const Request& request);
Json to_json(const Reply& reply);
Reply reply_from_json(const Json& json);

}  // namespace orrery
