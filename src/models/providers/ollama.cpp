#include "models/providers/ollama.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "models/providers/dialect.hpp"

namespace orrery {
namespace {

// Zero if the model is not listed.
std::int64_t context_tokens(const Json& running, const ModelSpec& spec) {
  const std::string wanted = lower(spec.model);
  for (const auto& model : array_at(running, "/models")) {
    const std::string name = lower(text_at(model, "/name"));
    if (name == wanted || name == wanted + ":latest") return integer_at(model, "/context_length");
  }
  return 0;
}

// A word is at least one token, so a prompt counted as less than this has lost whole messages.
std::int64_t count_words(const Request& request) {
  return std::ranges::count(collapse_space(text_of(request.messages)), ' ');
}

}  // namespace

bool is_from_ollama(const HttpResponse& response) {
  return response.body.contains("\"fp_ollama\"");
}

std::optional<std::string> dropped_by_ollama(const ModelSpec& spec, const Request& request,
                                             const Reply& reply, const Fetch& fetch) {
  if (!spec.base_url.ends_with("/v1")) return std::nullopt;
  const std::string api = spec.base_url.substr(0, spec.base_url.rfind('/')) + "/api";
  if (std::ranges::any_of(request.messages, has_image, &Message::parts)) {
    const Json model = fetch(api + "/show", dump_json(JsonObject{{"model", spec.model}}));
    const JsonArray& capabilities = array_at(model, "/capabilities");
    if (!capabilities.empty() && !std::ranges::contains(capabilities, Json("vision"))) {
      return "Ollama left out the images, which this model cannot see; use one that can";
    }
  }
  const auto context = context_tokens(fetch(api + "/ps", ""), spec);
  if (context <= 0 || !reply.usage) return std::nullopt;
  const auto prompt = reply.usage->prompt();
  if (prompt + reply.usage->output <= context && prompt >= count_words(request))
    return std::nullopt;
  return fmt::format(
      "Ollama left out part of the prompt to fit a context of {} tokens; "
      "restart it with a larger OLLAMA_CONTEXT_LENGTH",
      context);
}

}  // namespace orrery
