#include "models/local/model_facts.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "models/local/gguf_file.hpp"
#include "models/local/model_cache.hpp"
#include "models/local/tokenizer.hpp"

namespace orrery {
namespace {

constexpr std::int64_t values_per_block = 32;

std::string hash_of_file(const Path& path, const std::stop_token& stop) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Sha256 hash;
  std::string piece(std::size_t{1} << 20, '\0');
  while (const auto count = read(file.get(), piece.data(), piece.size())) {
    if (count < 0) throw bad_input("cannot read {}: {}", path.string(), system_error_text());
    if (stop.stop_requested()) throw interrupted();
    hash.add(std::string_view(piece).substr(0, count));
  }
  return hash.finish();
}

Json examine(const std::vector<Path>& files, const std::string& stamp,
             const std::stop_token& stop) {
  std::vector<GgufSummary> summaries;
  std::ranges::transform(files, std::back_inserter(summaries), summarize_gguf);
  JsonObject& metadata = summaries.front().metadata;
  const auto architecture = as_text(metadata["general.architecture"]);
  const auto size = [&](const char* key) { return integer_at(metadata[architecture + key], ""); };
  const auto fills_blocks = [&](const char* key) {
    const auto heads = size(".attention.head_count");
    const auto length = size(key) > 0 || heads == 0 ? size(key) : size(".embedding_length") / heads;
    return length > 0 && length % values_per_block == 0;
  };
  Sha256 hash;
  for (const auto& file : files) hash.add(hash_of_file(file, stop));
  const auto chat_template = as_text(metadata["tokenizer.chat_template"]);
  return JsonObject{
      {"stamp", stamp},
      {"hash", hash.finish()},
      {"context", size(".context_length")},
      {"has_chat_template", !chat_template.empty()},
      {"template_takes_tools", chat_template.contains("tools")},
      {"needs_nfc", needs_nfc(as_text(metadata["tokenizer.ggml.pre"]))},
      {"suits_quantised_cache", std::ranges::any_of(summaries, &GgufSummary::is_quantised) &&
                                    fills_blocks(".attention.key_length") &&
                                    fills_blocks(".attention.value_length")}};
}

}  // namespace

ModelFacts facts_of(const std::vector<Path>& files, const std::stop_token& stop) {
  std::string key = "version 1";  // of the record
  for (const auto& file : files) key += '\n' + file.string();
  const std::string stamp = stamp_of(files);
  const Json record = remembered(
      cache_entry("facts", key), [&](const Json& old) { return text_at(old, "/stamp") == stamp; },
      [&] { return examine(files, stamp, stop); }, stop);
  return {.stamp = stamp,
          .hash = std::string(text_at(record, "/hash")),
          .context = integer_at(record, "/context"),
          .has_chat_template = flag_at(record, "/has_chat_template"),
          .template_takes_tools = flag_at(record, "/template_takes_tools"),
          .needs_nfc = flag_at(record, "/needs_nfc"),
          .suits_quantised_cache = flag_at(record, "/suits_quantised_cache")};
}

}  // namespace orrery
