#include "training/sample_file.hpp"

#include <zlib.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_tokenizer_bytes = std::size_t{128} << 20;
constexpr std::size_t queries_at_once = 4;

std::vector<Image> images_of(const Request& request) {
  std::vector<Image> images;
  for (const auto& message : request.messages) {
    for (const auto& part : message.parts) {
      if (part.image) images.push_back(part.image);
    }
  }
  return images;
}

}  // namespace

struct SampleFile::Sample {
  TokenIds tokens;
  JsonArray spans;
  std::vector<Image> images;
};

SampleFile::SampleFile(const Path& path, const ChatTokenizer& tokenizer, const Checkpoint& weights)
    : folder_(path.parent_path()), tokenizer_(tokenizer), file_(path) {
  const auto bytes = read_file(weights.folder() / "tokenizer.json", max_tokenizer_bytes);
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  file_.write(dump_json(JsonObject{{"format", "orrery-samples"},
                                   {"version", 1},
                                   {"tokenizer_crc32", fmt::format("{:08x}", checksum)}}) +
              '\n');
}

// A model may spell a text in other tokens than its tokenizer would, above all under a grammar.
TokenIds SampleFile::reply_tokens(const Utterance& utterance, const TokenIds& prompt) const {
  const auto& usage = utterance.sampled;
  if (!usage) return tokenizer_.reply(utterance.request, prompt, utterance.reply);
  // A figure counts as many tokens as it has patches.
  if (images_of(utterance.request).empty() ? std::ssize(prompt) != usage->prompt()
                                           : std::ssize(prompt) > usage->prompt()) {
    return {};
  }
  TokenIds tokens;
  for (const Json& id : array_at(utterance.reply.native.content, "/token_ids")) {
    tokens.push_back(integer_at(id, ""));
  }
  return std::ssize(tokens) == usage->output ? tokens : TokenIds();
}

std::vector<SampleFile::Sample> SampleFile::samples_of(const Example& example) const {
  std::vector<Sample> samples;
  for (const Utterance& utterance : example.utterances) {
    TokenIds tokens = tokenizer_.prompt(utterance.request);
    const TokenIds reply = reply_tokens(utterance, tokens);
    if (reply.empty()) return {};
    if (samples.empty() ||
        std::ranges::mismatch(samples.back().tokens, tokens).in1 != samples.back().tokens.end()) {
      samples.emplace_back();
    }
    Sample& sample = samples.back();
    sample.spans.push_back(JsonArray{tokens.size(), tokens.size() + reply.size()});
    tokens.append_range(reply);
    sample.tokens = std::move(tokens);
    sample.images = images_of(utterance.request);
  }
  return samples;
}

std::string SampleFile::save_figure(const ImageData& image) const {
  std::string name = fmt::format("figures/{}.ppm", image.hash);
  if (exists(folder_ / name)) return name;
  make_folder(folder_ / "figures");
  const TemporaryFolder work(folder_);
  const Path source = work.path() / "source", result = work.path() / "result.ppm";
  write_file(source, image.bytes);
  const Child vips({{bundled_program("vips"), "colourspace", source, result, "srgb"},
                    {"VIPS_BLOCK_UNTRUSTED=1", "VIPS_WARNING=0"}});
  if (vips.wait({}) != 0) throw failed("cannot convert a figure: {}", trim(vips.output()));
  rename(result, folder_ / name);
  return name;
}

void SampleFile::add(const std::vector<Example>& examples) {
  std::vector<std::vector<Sample>> made(examples.size());
  parallel_for(examples.size(), queries_at_once,
               [&](std::size_t i) { made[i] = samples_of(examples[i]); });
  for (std::size_t i = 0; i < examples.size(); ++i) {
    if (made[i].empty() && !examples[i].utterances.empty()) ++mismatched_;
    for (Sample& sample : made[i]) {
      JsonObject line = examples[i].labels;
      line["tokens"] = JsonArray(sample.tokens.begin(), sample.tokens.end());
      line["spans"] = std::move(sample.spans);
      JsonArray figures;
      for (const Image& image : sample.images) figures.emplace_back(save_figure(*image));
      if (!figures.empty()) line["images"] = std::move(figures);
      file_.write(dump_json(line) + '\n');
      ++samples_;
    }
  }
}

JsonObject SampleFile::finish() {
  if (mismatched_ > samples_) {
    throw bad_input(
        "the tokens of {} examples, which is most of them, are not those of inference. "
        "The server must tell the tokens that it draws, as vLLM does from version "
        "0.10.2, and its chat template must leave earlier turns as they are",
        mismatched_);
  }
  file_.finish();
  return {{"samples", samples_}, {"mismatched", mismatched_}};
}

}  // namespace orrery
