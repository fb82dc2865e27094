#include "models/local/embedder.hpp"

#include <numeric>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/http.hpp"
#include "base/text.hpp"
#include "models/local/model_cache.hpp"
#include "models/local/model_files.hpp"
#include "models/local/server.hpp"

namespace orrery {
namespace {

constexpr std::size_t most_tokens = 256;
constexpr std::size_t most_remembered = 4096;

std::unique_ptr<LlamaServer> open_server(const std::string& model, const std::stop_token& stop) {
  const auto files = find_model_files(model + ":F32", stop).weights;
  return std::make_unique<LlamaServer>(
      ServerSettings{bundled_program("llama-server"),
                     {"--model", files.front(), "--embeddings", "--pooling", "mean", "--ctx-size",
                      "512", "--flash-attn", "off"},
                     files,
                     stamp_of(files)});
}

Json post(LlamaServer& server, std::string_view path, const Json& body,
          const std::stop_token& stop) {
  const auto outcome = server.serve(
      [&](const Path& socket) -> LlamaServer::Outcome {
        HttpRequest request{.url = fmt::format("http://localhost/{}", path), .unix_socket = socket};
        request.body.append(dump_json(body));
        auto response = send_http(request, stop);
        if (!response) {
          return std::unexpected(Failure{Failure::Kind::Transient, response.error().message});
        }
        if (response->status == 200) return Reply{std::move(response->body)};
        return std::unexpected(Failure{.message = clip(response->body, 300)});
      },
      stop);
  if (!outcome) throw failed("cannot embed a text: {}", outcome.error().message);
  return parse_json(outcome->text).value_or(nullptr);
}

}  // namespace

Embedder::Embedder(std::string model) : model_(std::move(model)) {}
Embedder::~Embedder() = default;

std::vector<float> Embedder::embed(const std::string& text, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = recent_.find(text); known != recent_.end()) return known->second;
  if (!server_) server_ = open_server(model_, stop);

  JsonArray tokens = array_at(
      post(*server_, "tokenize", JsonObject{{"content", text}, {"add_special", true}}, stop),
      "/tokens");
  // The last token closes the text, and stays.
  if (tokens.size() > most_tokens) tokens.erase(tokens.begin() + most_tokens - 1, tokens.end() - 1);
  const Json reply = post(*server_, "v1/embeddings", JsonObject{{"input", tokens}}, stop);
  std::vector<float> vector;
  for (const Json& value : array_at(reply, "/data/0/embedding")) {
    vector.push_back(static_cast<float>(number_at(value, "").value_or(0)));
  }
  if (vector.empty()) throw failed("{} gave no embedding", model_);
  if (recent_.size() == most_remembered) recent_.clear();
  return recent_[text] = std::move(vector);
}

double Embedder::cosine(const std::string& a, const std::string& b, const std::stop_token& stop) {
  const auto first = embed(a, stop), second = embed(b, stop);
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

}  // namespace orrery
