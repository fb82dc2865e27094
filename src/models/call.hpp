#pragma once

#include <cstdint>
#include <expected>
#include <string>

#include "models/model.hpp"

namespace orrery {

// A request's end, after any retries.
struct Call {
  std::string model;
  std::string key;  // in the store's journal
  std::expected<Reply, Failure> reply;
  Money cost;  // when it was made, whoever paid
};

Json to_json(const Failure& failure);
Failure failure_from_json(const Json& json);
Json to_json(const Call& call);
Call call_from_json(const Json& json);

// What besides the request decides a model's replies: its identity and its sampling settings.
Json reply_settings(const Model& model);

// The most tokens that `request` can be billed as. No tokenizer makes more than one of a byte.
std::int64_t prompt_token_bound(const Request& request, const ModelSpec& spec);

}  // namespace orrery
