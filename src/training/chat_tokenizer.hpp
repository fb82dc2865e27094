#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "models/local/checkpoint.hpp"
#include "models/model.hpp"

namespace orrery {

using TokenIds = std::vector<std::int64_t>;

// Turns conversations into tokens by asking the server that runs the model, so that the template
// and the tokenizer are those of inference. Thread-safe.
class ChatTokenizer {
 public:
  // A server with another tokenizer than `weights` is bad input.
  ChatTokenizer(const Model& model, const Checkpoint& weights, std::stop_token stop);

  // Up to where the reply begins. A figure is the model's image token, once or in a run.
  TokenIds prompt(Request request) const;

  // What the model must write after the `prompt` of `request` for that to read as `reply`, with its
  // end-of-turn token. Empty if the template shows earlier turns otherwise once a reply follows.
  TokenIds reply(Request request, const TokenIds& prompt, const Message& reply) const;

 private:
  JsonArray pieces_of(std::string_view text) const;
  TokenIds followed_by(Request request, const Message& reply) const;

  const Model& model_;
  const Checkpoint& weights_;
  std::stop_token stop_;
  std::int64_t end_of_turn_ = 0;
  // Tokens that end a prompt and that past turns lack, such as an empty thought.
  std::size_t overhang_ = 0;
  bool must_think_ = false;
};

}  // namespace orrery
