#include "training/chat_tokenizer.hpp"

#include <algorithm>
#include <ranges>

#include "training/trainee.hpp"

namespace orrery {
namespace {

// llama-server marks a figure's place with these two around a random text.
constexpr std::string_view marker_start = "<__media_";
constexpr std::string_view marker_end = "__>";
// Every vocabulary spells plain letters as they are, and each in tokens of its own.
constexpr std::string_view probe = "1photosynthesisQuantumEnthalpy";

Message said(Role role, std::string text) { return {role, {{std::move(text)}}}; }

std::size_t count_images(const Request& request) {
  std::size_t count = 0;
  for (const auto& message : request.messages) {
    count += std::ranges::count_if(message.parts, [](const Part& part) { return !!part.image; });
  }
  return count;
}

std::string spelt_by(const Json& tokenizer, std::span<const std::int64_t> tokens) {
  const JsonObject& vocabulary = object_at(tokenizer, "/model/vocab");
  std::string text;
  for (const std::int64_t token : tokens) {
    const auto* entry = std::ranges::find_if(
        vocabulary, [&](const auto& entry) { return entry.value() == Json(token); });
    if (entry == vocabulary.end()) return {};
    text += entry->key();
  }
  return text;
}

}  // namespace

// Two replies that differ from their first token show where a template puts a reply, and which
// token ends it.
ChatTokenizer::ChatTokenizer(const Model& model, const Checkpoint& weights, std::stop_token stop)
    : model_(model), weights_(weights), stop_(std::move(stop)) {
  const Request greeting{{said(Role::User, "Hello")}};
  const TokenIds asked = prompt(greeting);
  const TokenIds probed = followed_by(greeting, said(Role::Assistant, std::string(probe)));
  const TokenIds brief = followed_by(greeting, said(Role::Assistant, "2"));
  const auto [digit, word] = std::ranges::mismatch(brief, probed);
  if (brief.end() - digit < 2) {
    throw bad_input("the chat template of {} does not show replies", model.spec().name);
  }
  end_of_turn_ = digit[1];
  overhang_ = asked.size() - std::min<std::size_t>(asked.size(), digit - brief.begin());

  const Json tokenizer = weights.read_json("tokenizer.json");
  const JsonArray& added = array_at(tokenizer, "/added_tokens");
  const auto id_of = [](const Json& token) { return integer_at(token, "/id"); };
  if (spelt_by(tokenizer, {word, std::find(word, probed.end(), end_of_turn_)}) != probe ||
      !std::ranges::contains(added, end_of_turn_, id_of)) {
    throw bad_input(
        "{} is served with another tokenizer than the tokenizer.json of {}; name its own "
        "safetensors with --weights",
        model.spec().name, weights.name());
  }
  const auto overhangs = [&](std::string_view text) {
    return std::ranges::any_of(added, [&](const Json& token) {
      return text_at(token, "/content") == text &&
             std::ranges::contains(std::span(asked).last(overhang_), id_of(token));
    });
  };
  must_think_ = overhangs("<think>") && !overhangs("</think>");
}

// What /tokenize takes: texts, and between them the tokens of each figure.
JsonArray ChatTokenizer::pieces_of(std::string_view text) const {
  JsonArray pieces;
  for (auto at = text.find(marker_start); at != text.npos; at = text.find(marker_start)) {
    pieces.emplace_back(text.substr(0, at));
    for (const auto* key : {"/vision_start_token_id", "/image_token_id", "/vision_end_token_id"}) {
      if (pieces.emplace_back(json_at(weights_.config(), key)).is_null()) {
        throw bad_input("{} cannot be trained on figures; add --no-figures", weights_.name());
      }
    }
    text.remove_prefix(std::min(text.find(marker_end, at), text.size() - marker_end.size()) +
                       marker_end.size());
  }
  pieces.emplace_back(text);
  return pieces;
}

TokenIds ChatTokenizer::prompt(Request request) const {
  const bool has_images = count_images(request) > 0;
  ServerQuery query{"/tokenize", {{"add_generation_prompt", true}}, std::move(request)};
  if (model_.spec().is_local()) {
    query.path = "/apply-template";
    const Json rendered = query_server(model_, query, stop_);
    const auto text = text_at(rendered, "/prompt");
    query = {"/tokenize", {{"add_special", true}}};
    query.fields["content"] = has_images ? Json(pieces_of(text)) : Json(text);
  }
  const Json answer = query_server(model_, query, stop_);
  TokenIds tokens;
  for (const Json& token : array_at(answer, "/tokens")) tokens.push_back(integer_at(token, ""));
  if (tokens.empty()) throw bad_input("{} gave no tokens at /tokenize", model_.spec().name);
  return tokens;
}

// A server would take a last turn of the assistant's as one to go on with, and leave it open.
TokenIds ChatTokenizer::followed_by(Request request, const Message& reply) const {
  request.messages.push_back(reply);
  for (const ToolCall& call : reply.tool_calls) {
    request.messages.push_back(said(Role::Tool, "."));
    request.messages.back().tool_call_id = call.id;
  }
  if (reply.tool_calls.empty()) request.messages.push_back(said(Role::User, "."));
  return prompt(std::move(request));
}

TokenIds ChatTokenizer::reply(Request request, const TokenIds& prompt, const Message& reply) const {
  if (must_think_) {
    throw bad_input(
        "{} must think before each reply, and these examples show no thoughts; train "
        "an instruct model",
        model_.spec().name);
  }
  const TokenIds whole = followed_by(std::move(request), reply);
  const auto before = std::span(prompt).first(prompt.size() - overhang_);
  const auto [rest, begin] = std::ranges::mismatch(before, whole);
  const auto end = std::find(begin, whole.end(), end_of_turn_);
  if (rest != before.end() || end == whole.end()) return {};
  return {begin, end + 1};
}

}  // namespace orrery
