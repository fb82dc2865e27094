// Sends one request to an API model. Standard input is a JSON object: "spec" has ModelSpec's
// fields, and "messages", "schema" and "tools" are the request's. A part is {"text"} or
// {"image": FILE}; a message {"reply": R} continues after an earlier reply R. Each of "calls" calls
// (default 1, on up to "threads" threads) prints a line: the reply, or {"failure", "message", ...}.

#include <unistd.h>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "models/providers/api_model.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_bytes = std::size_t{64} << 20;

std::string string_at(const Json& json, std::string_view pointer) {
  return std::string(text_at(json, pointer));
}

ModelSpec read_spec(const Json& json) {
  ModelSpec spec{.name = "tested",
                 .provider = string_at(json, "/provider"),
                 .model = string_at(json, "/model"),
                 .api = std::string(text_at(json, "/api")),
                 .base_url = string_at(json, "/base_url"),
                 .unix_socket = string_at(json, "/unix_socket"),
                 .api_key_env = string_at(json, "/api_key_env"),
                 .max_output_tokens = integer_at(json, "/max_output_tokens"),
                 .temperature = number_at(json, "/temperature"),
                 .effort = string_at(json, "/effort"),
                 .extra_body = object_at(json, "/extra_body"),
                 .sends_seed = flag_at(json, "/sends_seed"),
                 .stream = flag_at(json, "/stream")};
  if (json_at(json, "/vision").is_bool()) spec.vision = flag_at(json, "/vision");
  spec.schema = from_name<SchemaSupport>(text_at(json, "/schema")).value_or(spec.schema);
  if (const auto field = text_at(json, "/output_cap_field"); !field.empty()) {
    spec.output_cap_field = field;
  }
  if (const auto seconds = integer_at(json, "/timeout_seconds")) {
    spec.timeout_seconds = static_cast<int>(seconds);
  }
  return spec;
}

Part read_part(const Json& json) {
  Part part{.text = string_at(json, "/text"), .ends_stable_prefix = flag_at(json, "/stable")};
  if (const auto file = text_at(json, "/image"); !file.empty()) {
    part.image = std::make_shared<const ImageData>(
        read_file(file, max_bytes), file.ends_with(".png") ? "image/png" : "image/jpeg");
  }
  return part;
}

Message read_message(const Json& json) {
  if (const Json& reply = json_at(json, "/reply"); reply.is_object()) {
    return as_message(reply_from_json(reply));
  }
  Message message{.role = from_name<Role>(text_at(json, "/role")).value(),
                  .tool_call_id = string_at(json, "/tool_call_id"),
                  .tool_name = string_at(json, "/tool_name"),
                  .is_error = flag_at(json, "/is_error")};
  for (const auto& part : array_at(json, "/parts")) message.parts.push_back(read_part(part));
  return message;
}

Request read_request(const Json& json) {
  Request request;
  request.schema = json_at(json, "/schema");
  for (const auto& message : array_at(json, "/messages")) {
    request.messages.push_back(read_message(message));
  }
  for (const auto& tool : array_at(json, "/tools")) {
    request.tools.push_back(
        {string_at(tool, "/name"), string_at(tool, "/description"), json_at(tool, "/parameters")});
  }
  return request;
}

Json describe(const Failure& failure) {
  JsonObject json{{"failure", name_of(failure.kind)},
                  {"message", failure.message},
                  {"maybe_billed", failure.maybe_billed}};
  if (failure.retry_after_seconds) json["retry_after"] = *failure.retry_after_seconds;
  return json;
}

void run() {
  const Json job = parse_json(read_all(STDIN_FILENO, "standard input", max_bytes)).value();
  const auto model = open_api_model(read_spec(json_at(job, "/spec")));
  const Request request = read_request(job);
  const auto count = [&](const char* pointer) {
    return static_cast<std::size_t>(number_at(job, pointer).value_or(1));
  };
  parallel_for(count("/calls"), count("/threads"), [&](std::size_t) {
    const auto seed = static_cast<std::uint32_t>(integer_at(job, "/seed"));
    const auto reply = model->send(request, {.seed = seed});
    print_line(Stream::Out, dump_json(reply ? to_json(*reply) : describe(reply.error())));
  });
}

}  // namespace
}  // namespace orrery

int main() {
  try {
    orrery::run();
  } catch (const orrery::Error& error) {
    orrery::notice(error.what());
    return static_cast<int>(error.kind());
  }
}
