#pragma once

#include <optional>
#include <vector>

#include "training/chat_tokenizer.hpp"

namespace orrery {

// One reply to learn from.
struct Utterance {
  Request request;
  Message reply;
  // If the trainee itself said it: what its server counted. `reply` then holds the tokens drawn.
  std::optional<Usage> sampled;
};

// Utterances that extend one another become one sample.
struct Example {
  std::vector<Utterance> utterances;
  JsonObject labels;  // such as its group and return
};

// Writes the samples file of docs/trainer.md, with figures beside it.
class SampleFile {
 public:
  SampleFile(const Path& path, const ChatTokenizer& tokenizer, const Checkpoint& weights);

  // An example is left out, and counted, unless its tokens are those that inference had.
  void add(const std::vector<Example>& examples);
  // Returns the counts `samples` and `mismatched`.
  JsonObject finish();

 private:
  struct Sample;
  std::vector<Sample> samples_of(const Example& example) const;
  TokenIds reply_tokens(const Utterance& utterance, const TokenIds& prompt) const;
  std::string save_figure(const ImageData& image) const;

  Path folder_;
  const ChatTokenizer& tokenizer_;
  FileWriter file_;
  std::int64_t samples_ = 0;
  std::int64_t mismatched_ = 0;
};

}  // namespace orrery
