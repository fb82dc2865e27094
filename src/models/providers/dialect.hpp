#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/registry.hpp"
#include "models/message.hpp"
#include "models/providers/figures.hpp"
#include "models/spec.hpp"

// What a wire format must supply, and what all of them share.
namespace orrery {

// One call to be encoded.
struct Outgoing {
  const ModelSpec& spec;
  const Request& request;
  const Figures& figures;
  std::uint32_t seed = 0;
};

struct WireRequest {
  std::string url;
  std::vector<std::string> headers;  // besides the key and the content type
  JsonObject body;
};

// The furthest that a stream has got.
enum class StreamProgress { Nothing, Output, Finished };

// Pure functions between our types and one API's JSON. Errors, keys, <think> spans, image bytes and
// extra_body are dealt with around them. Each has a file that ends with its Registered<Dialect>.
struct Dialect {
  std::string_view name;        // a model's `api`
  std::string_view key_header;  // the key is appended to it
  // JSON Pointers to the request's fields that bound its cost, which extra_body may not set.
  std::span<const std::string_view> cost_limits;

  WireRequest (*encode)(const Outgoing& call);
  // Adds one event of a stream to `whole`, which ends up as the reply would be without streaming.
  StreamProgress (*fold)(const Json& event, JsonObject& whole);
  // Nothing if `whole` is no reply of this API. `request` is what it answers.
  std::optional<Reply> (*decode)(const Json& whole, const Request& request);
};

// Encoding.

// `base_url` if it ends in a version such as /v1 or /v1beta; otherwise with `version` added.
std::string with_version(std::string_view base_url, std::string_view version);

using Messages = std::span<const Message>;

// The system messages that open a conversation.
Messages preamble(Messages messages);

// Each message alone, except that the results of parallel tool calls stay together.
std::vector<Messages> turns(Messages messages);

// The texts as paragraphs of one text, without the images.
std::string text_of(Messages messages);

using PartEncoder = JsonObject (*)(const Figures& figures, const Part& part);

// The parts in order, with each run of texts made one and empty texts left out.
JsonArray encode_parts(const Outgoing& call, std::span<const Part> parts, PartEncoder encode);

// The same, but text alone is a plain string, which is all that some chat templates take.
Json string_or_parts(const Outgoing& call, std::span<const Part> parts, PartEncoder encode);

// A user's turn that shows the images of tool results, for an API whose results hold only text.
std::vector<Part> images_of_results(Messages results);

// The turn as this very model wrote it, or null if it has to be rebuilt.
const Json* own_turn(const Outgoing& call, const Message& message);

// `id`, or a stand-in if another model wrote it in a form that not every API takes.
std::string wire_id(const Outgoing& call, const std::string& id);

// Every API wants an object back, even where the model wrote none.
Json arguments_object(std::string_view arguments);

// A tool's name, description and, under `schema_field`, its parameters.
JsonObject declare(const ToolDeclaration& tool, std::string_view schema_field);

bool sends_schema(const Outgoing& call);

// The reply's schema as both of OpenAI's APIs describe it.
JsonObject named_schema(const Outgoing& call);

// Decoding.

// Adds the call that `function` names. If `id` is empty, one is invented that is unique within the
// conversation.
void add_call(const Request& request, std::string_view id, const Json& function,
              std::string_view arguments_pointer, Reply& reply);
bool is_invented(std::string_view id);

// Makes the reply a refusal. What it said before is no answer, and goes.
void block(Reply& reply, std::string_view reason);

// Nothing if the count is missing, negative or absurd.
std::optional<std::int64_t> tokens_at(const Json& json, std::string_view pointer);

// Counts as OpenAI and Gemini give them: the prompt includes what was cached.
struct InclusiveCounts {
  std::optional<std::int64_t> prompt, cache_read, cache_write, output, reasoning, total;
};
std::optional<Usage> to_usage(const InclusiveCounts& counts);

// Folding.

// The object that begins the array `key`, made if need be.
JsonObject& first_in(JsonObject& parent, std::string_view key);

// Appends to the string `key`.
void append_text(JsonObject& parent, std::string_view key, std::string_view text);

}  // namespace orrery
