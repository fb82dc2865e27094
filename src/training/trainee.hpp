#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "models/local/checkpoint.hpp"
#include "models/providers/api_model.hpp"
#include "models/roster.hpp"

namespace orrery {

// A checkpoint of the trainee, for as long as it is being served.
struct Served {
  ModelPointer model;    // as it will be used
  ModelPointer sampler;  // draws from its whole distribution, and tells the tokens that it drew
  std::shared_ptr<void> lease;  // on a remote server's memory
};

// The language model that is being trained: its safetensors, and the server that runs it. That is
// llama-server for a local model, and for any other vLLM, which loads adapters from their folders.
class Trainee {
 public:
  // `weights` is a hub id or a folder; if empty, the model's own.
  Trainee(ModelSpec spec, const std::string& weights, std::stop_token stop);

  const Checkpoint& weights() const { return weights_; }
  // The adapter that the model came with; empty if it is not a trained folder.
  const Path& start() const { return start_; }

  // `adapter` is a trainer's output that has been through finish_adapter, or empty for none.
  Served serve(const Path& adapter) const;
  // Adds the GGUF form.
  void finish_adapter(const Path& adapter) const;
  // Throws if the server cannot load adapters, or tell the tokens that it draws.
  void check_server() const;

 private:
  ModelPointer open(ModelSpec spec) const;

  ModelSpec spec_;  // of the model without any adapter
  Path start_;
  Checkpoint weights_;
  std::stop_token stop_;
};

// Asks the server of `model`, and throws unless it answers.
Json query_server(const Model& model, const ServerQuery& query, const std::stop_token& stop);

}  // namespace orrery
