#include "models/catalogue.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/embedded.hpp"
#include "base/environment.hpp"
#include "base/http.hpp"
#include "base/text.hpp"
#include "models/providers/dialect.hpp"

namespace orrery {
namespace {

constexpr double most_usd_per_million = 1e7;
constexpr std::int64_t most_tokens = 100'000'000;

// A spec while its layers are applied.
struct Draft {
  ModelSpec spec;
  bool priced = false;
  bool free_on_this_machine = false;
  std::string default_port;
  std::vector<std::string> remote_suffixes;
};

// `more` reads the table's other keys. Providers that report cache writes bill them at 1.25x.
Rates read_rates(const Setting& table, Setting::Readers more) {
  std::map<std::string, double> given;
  for (const auto* key : {"input", "output", "cache_read", "cache_write"}) {
    more[key] = [&](const Setting& s) { given[s.key] = s.number(0, most_usd_per_million); };
  }
  table.read(more);
  if (!given.contains("input") || !given.contains("output")) {
    throw table.must_be("a table with input and output, in US dollars per million tokens");
  }
  given.emplace("cache_read", given["input"]);
  given.emplace("cache_write", given["input"] * 1.25);
  return {given["input"], given["output"], given["cache_read"], given["cache_write"]};
}

Price read_price(const Setting& table) {
  Price price;
  const auto read_limit = [&](const Setting& s) {
    price.long_prompt_tokens = s.integer(1, most_tokens);
  };
  const auto read_long = [&](const Setting& s) {
    price.long_rates = read_rates(s, {{"over", read_limit}});
    if (!price.long_prompt_tokens) throw s.must_be("a table with over = TOKENS");
  };
  price.rates = read_rates(table, {{"long", read_long}});
  return price;
}

std::string read_variable_name(const Setting& setting) {
  auto name = setting.text();
  const auto fits = [](unsigned char c) { return std::isupper(c) || std::isdigit(c) || c == '_'; };
  if (std::ranges::all_of(name, fits)) return name;
  throw setting.must_be("the name of an environment variable in capitals, not the key itself");
}

std::string read_api(const Setting& setting) {
  auto apis = Registered<Dialect>::names();
  apis.insert(apis.end(), {"local", "recorded"});
  if (std::ranges::contains(apis, setting.text())) return setting.text();
  throw setting.must_be(fmt::format("one of {}", fmt::join(apis, ", ")));
}

void apply(const Setting& table, Draft& draft) {
  using S = const Setting&;
  ModelSpec& spec = draft.spec;
  table.read({
      {"provider", [](S s) { s.text(); }},
      {"model", [](S s) { s.text(); }},
      {"also", [](S s) { s.texts(); }},
      {"api", [&](S s) { spec.api = read_api(s); }},
      {"base_url", [&](S s) { spec.base_url = s.text(); }},
      {"base_url_env",
       [&](S s) {
         const auto url = environment_variable(read_variable_name(s));
         if (!url.empty()) spec.base_url = url;
       }},
      {"default_port", [&](S s) { draft.default_port = fmt::to_string(s.integer(1, 65535)); }},
      {"api_key_env", [&](S s) { spec.api_key_env = read_variable_name(s); }},
      {"free_on_this_machine", [&](S s) { draft.free_on_this_machine = s.flag(); }},
      {"remote_suffixes", [&](S s) { draft.remote_suffixes = s.texts(); }},
      {"price",
       [&](S s) {
         spec.price = read_price(s);
         draft.priced = true;
       }},
      {"pools",
       [&](S s) {
         spec.pools.clear();
         for (const auto& pool : s.list()) spec.pools.push_back(pool.choice<Pool>());
       }},
      {"vision", [&](S s) { spec.vision = s.flag(); }},
      {"max_output_tokens", [&](S s) { spec.max_output_tokens = s.integer(1, most_tokens); }},
      {"temperature", [&](S s) { spec.temperature = s.number(0, 2); }},
      {"effort", [&](S s) { spec.effort = s.text(); }},
      {"extra_body",
       [&](S s) {
         for (const auto& member : s.table()) spec.extra_body[member.key] = member.value;
       }},
      {"schema", [&](S s) { spec.schema = s.choice<SchemaSupport>(); }},
      {"output_cap_field", [&](S s) { spec.output_cap_field = s.text(); }},
      {"function_calling", [&](S s) { spec.function_calling = s.flag(); }},
      {"sends_seed", [&](S s) { spec.sends_seed = s.flag(); }},
      {"stream", [&](S s) { spec.stream = s.flag(); }},
      {"image_tokens", [&](S s) { spec.image_tokens = s.integer(0, most_tokens); }},
      {"timeout_seconds", [&](S s) { spec.timeout_seconds = int(s.integer(1, 86400)); }},
      {"max_attempts", [&](S s) { spec.max_attempts = int(s.integer(1, 100)); }},
      {"context_tokens", [&](S s) { spec.context_tokens = s.integer(256, most_tokens); }},
      {"llama_server", [&](S s) { spec.llama_server = s.text(); }},
      {"server_arguments", [&](S s) { spec.server_arguments = s.texts(); }},
  });
}

void settle_address(Draft& draft) {
  ModelSpec& spec = draft.spec;
  if (spec.is_local() || spec.is_recorded()) {
    spec.on_this_machine = true;
    return;
  }
  auto& address = spec.base_url;
  if (address.empty()) throw bad_input("the model {} needs a base_url", spec.name);
  while (address.ends_with('/')) address.pop_back();
  // A provider with a port of its own is named by its host alone, as in OLLAMA_HOST=gpu-box.
  if (!draft.default_port.empty() && !address.contains("://")) {
    address = "http://" + address + (address.contains(':') ? "" : ':' + draft.default_port);
  }
  const auto url = parse_url(address);
  if (!url) throw bad_input("the base_url of {} is wrong: {}", spec.name, url.error());
  if (url->has_credentials || address.contains('?')) {
    throw bad_input("the base_url of {} holds a password or a query; name the key with api_key_env",
                    spec.name);
  }
  if (!draft.default_port.empty() && std::ranges::count(address, '/') == 2) address += "/v1";
  const auto names_model = [&](const auto& suffix) { return spec.model.ends_with(suffix); };
  spec.on_this_machine =
      url->is_loopback && std::ranges::none_of(draft.remote_suffixes, names_model);
}

void settle_pools(ModelSpec& spec) {
  if (std::ranges::contains(spec.pools, Pool::Vision)) {
    if (!spec.vision) spec.vision = true;
    if (!*spec.vision) std::erase(spec.pools, Pool::Vision);
  }
  if (spec.pools.empty()) spec.pools = {Pool::Strong};
}

const Setting* find_table(const Setting& file, std::string_view section, const std::string& name) {
  const Setting* tables = file.find(section);
  if (!tables) return nullptr;
  if (const Setting* table = tables->find(name)) return table;
  const auto found = std::ranges::find_if(tables->table(), [&](const Setting& table) {
    const Setting* other_names = table.find("also");
    return other_names && std::ranges::contains(other_names->texts(), name);
  });
  return found == tables->members.end() ? nullptr : &*found;
}

}  // namespace

Catalogue::Catalogue(Setting configuration)
    : built_in_(parse_toml(embedded_files().at("data/models.toml"), "data/models.toml")),
      configuration_(std::move(configuration)) {
  for (const auto* section : {"providers", "models"}) {
    const Setting* tables = configuration_.find(section);
    if (!tables) continue;
    for (const auto& table : tables->table()) {
      Draft unused;
      apply(table, unused);
    }
  }
}

std::vector<std::string> Catalogue::keys_of(std::string_view section) const {
  std::vector<std::string> keys;
  for (const Setting* file : {&built_in_, &configuration_}) {
    const Setting* tables = file->find(section);
    if (!tables) continue;
    for (const auto& table : tables->table()) {
      if (!std::ranges::contains(keys, table.key)) keys.push_back(table.key);
    }
  }
  return keys;
}

std::vector<const Setting*> Catalogue::layers(const std::string& provider,
                                              const std::string& model) const {
  std::vector<const Setting*> layers{built_in_.find("defaults")};
  for (const Setting* file : {&built_in_, &configuration_}) {
    layers.push_back(find_table(*file, "providers", provider));
    layers.push_back(find_table(*file, "models", fmt::format("{}/{}", provider, model)));
  }
  return layers;
}

bool Catalogue::is_configured(const std::string& name) const {
  return find_table(configuration_, "models", name) != nullptr;
}

ModelSpec Catalogue::resolve(const std::string& name) const {
  Draft draft{.spec = {.name = name}};
  ModelSpec& spec = draft.spec;
  const auto slash = name.find('/');
  if (slash != std::string::npos) spec.provider = name.substr(0, slash);
  spec.model = name.substr(slash + 1);
  const Setting* own = find_table(configuration_, "models", name);
  if (const Setting* provider = own ? own->find("provider") : nullptr) {
    if (spec.provider != provider->text()) spec.model = name;
    spec.provider = provider->text();
  }
  if (const Setting* model = own ? own->find("model") : nullptr) spec.model = model->text();

  const auto providers = keys_of("providers");
  if (!std::ranges::contains(providers, spec.provider) || spec.model.empty()) {
    if (own) {
      throw bad_input("{}: the model {} needs a provider, one of {}", own->place, name,
                      fmt::join(providers, ", "));
    }
    throw bad_input(
        "unknown model \"{}\"{}\nName a model of the configuration, or PROVIDER/NAME with one of "
        "{}",
        name, did_you_mean(name, keys_of("models")), fmt::join(providers, ", "));
  }

  auto tables = layers(spec.provider, spec.model);
  tables.push_back(own);
  for (const Setting* table : tables) {
    if (table) apply(*table, draft);
  }
  settle_address(draft);
  settle_pools(spec);
  if (draft.priced) return spec;
  if (draft.free_on_this_machine && spec.on_this_machine && spec.api_key_env.empty()) return spec;
  throw bad_input(
      "the price of {} is not known, so no budget could hold it{}\n"
      "Add it to orrery.toml, in US dollars per million tokens (0 for a server of your own):\n\n"
      "  [models.{}]\n  price = {{ input = INPUT, output = OUTPUT }}\n",
      name, own ? "" : did_you_mean(name, keys_of("models")), dump_json(Json(name)));
}

}  // namespace orrery
