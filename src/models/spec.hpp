#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/names.hpp"
#include "models/price.hpp"

namespace orrery {

enum class Pool { Frontier, Vision, Strong, Lightweight };
constexpr auto names(Pool) { return std::array{"frontier", "vision", "strong", "lightweight"}; }

// How a reply can be held to a JSON Schema.
enum class SchemaSupport {
  None,     // no schema is sent
  Strict,   // one object, every property required, no bounds; it is part of the cached prompt
  Grammar,  // unions and length bounds too, and it may change freely from call to call
};
constexpr auto names(SchemaSupport) { return std::array{"none", "strict", "grammar"}; }

// All that is known of a model: data/models.toml, then the user's configuration over it.
// Quirks are fields here; no code looks at a model's or a provider's name.
struct ModelSpec {
  std::string name;          // what users and the orchestrator call it
  std::string provider;      // a table of data/models.toml
  std::string model;         // what the provider calls it
  std::string api = "chat";  // the name of a Dialect, or "local" or "recorded"
  std::string base_url;      // no slash at the end
  std::string unix_socket;   // if set, used in place of base_url's host
  std::string api_key_env;   // empty if no key is sent
  bool on_this_machine = false;

  Price price;
  std::vector<Pool> pools;
  std::optional<bool> vision;  // unset if unknown: images are sent, and the server may refuse

  // Sampling. What is unset is not sent.
  std::int64_t max_output_tokens = 0;
  std::optional<double> temperature;
  std::string effort;
  JsonObject extra_body;  // merged into each request, object by object

  // Quirks.
  SchemaSupport schema = SchemaSupport::Strict;
  std::string output_cap_field = "max_tokens";  // of the chat API
  bool function_calling = true;                 // if not, the agent writes its calls as text
  bool sends_seed = false;
  bool stream = false;
  std::int64_t image_tokens = 0;  // the most that one figure is billed as

  int timeout_seconds = 600;
  int max_attempts = 4;

  // Of a local model.
  std::int64_t context_tokens = 0;  // 0: as many as suit the model
  std::string llama_server;         // empty: the bundled one
  std::vector<std::string> server_arguments;

  bool is_local() const { return api == "local"; }
  bool is_recorded() const { return api == "recorded"; }
  // Names the writer of a NativeTurn.
  std::string origin() const { return provider + '/' + model + '@' + api; }
};

}  // namespace orrery
