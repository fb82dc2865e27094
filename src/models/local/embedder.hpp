#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

namespace orrery {

class LlamaServer;

// Sentence embeddings by a BERT model on this machine: the mean over a text's first 256 tokens, at
// unit length. The model is downloaded and started with the first text. Thread-safe.
class Embedder {
 public:
  // A hub id or a folder of safetensors.
  explicit Embedder(std::string model);
  ~Embedder();

  std::vector<float> embed(const std::string& text, const std::stop_token& stop);
  double cosine(const std::string& a, const std::string& b, const std::stop_token& stop);

 private:
  const std::string model_;
  // One text at a time, since a vector's last digits depend on what shares its batch.
  std::mutex mutex_;
  std::unique_ptr<LlamaServer> server_;
  std::unordered_map<std::string, std::vector<float>> recent_;
};

}  // namespace orrery
