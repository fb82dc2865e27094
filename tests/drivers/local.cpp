// drive-local SPEC_JSON...: opens local models and prints a line that describes them. Each line of
// input is then an array of calls, made at once, and is answered by an array of their outcomes.
#include <iostream>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "models/local/local_model.hpp"

using namespace orrery;

namespace {

ModelSpec read_spec(const Json& json) {
  ModelSpec spec{.name = "model",
                 .provider = "local",
                 .model = std::string(text_at(json, "/model")),
                 .api = "local",
                 .on_this_machine = true,
                 .max_output_tokens = integer_at(json, "/max_output_tokens"),
                 .temperature = 0,
                 .extra_body = object_at(json, "/extra_body"),
                 .timeout_seconds = 1,
                 .context_tokens = integer_at(json, "/context_tokens"),
                 .llama_server = std::string(text_at(json, "/llama_server"))};
  for (const Json& argument : array_at(json, "/server_arguments")) {
    spec.server_arguments.push_back(as_text(argument));
  }
  return spec;
}

Json send(Model& model, const Json& call) {
  Message message;
  if (const auto image = text_at(call, "/image"); !image.empty()) {
    message.parts.push_back({.image = load_image(image)});
  }
  message.parts.push_back({.text = std::string(text_at(call, "/text"))});
  const auto outcome = model.send({.messages = {message}, .schema = json_at(call, "/schema")}, {});
  if (outcome) return to_json(*outcome);
  return JsonObject{{"failure", name_of(outcome.error().kind)},
                    {"message", outcome.error().message}};
}

}  // namespace

int main(int count, char** arguments) try {
  std::vector<std::unique_ptr<Model>> models;
  JsonArray opened;
  for (int i = 1; i < count; ++i) {
    const Model& model =
        *models.emplace_back(open_local_model(read_spec(parse_json(arguments[i]).value()), {}));
    opened.push_back(JsonObject{{"identity", model.identity()},
                                {"vision", model.spec().vision.value()},
                                {"context_tokens", model.spec().context_tokens}});
  }
  print_line(Stream::Out, dump_json(opened));
  for (std::string line; std::getline(std::cin, line);) {
    const JsonArray calls = parse_json(line).value().as_array();
    JsonArray outcomes(calls.size());
    parallel_for(calls.size(), calls.size(), [&](std::size_t i) {
      outcomes[i] = send(*models.at(integer_at(calls[i], "/model")), calls[i]);
    });
    print_line(Stream::Out, dump_json(outcomes));
  }
} catch (const Error& error) {
  notice(error.what());
  return static_cast<int>(error.kind());
}
