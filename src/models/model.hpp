#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "models/message.hpp"
#include "models/spec.hpp"

namespace orrery {

// Why a call gave no reply.
struct Failure {
  enum class Kind {
    Transient,    // worth repeating
    RateLimited,  // worth repeating, with fewer calls at once
    Quota,        // out of money or of the day's allowance: the run stops
    Unusable,     // a bad key or an unknown model: no request will work
    Rejected,     // this request will never work
  };
  Kind kind = Kind::Rejected;
  std::string message;  // valid UTF-8, short, and without the key
  std::optional<double> retry_after_seconds;
  bool maybe_billed = false;  // the request arrived, and its reply was lost on the way
};
constexpr auto names(Failure::Kind) {
  return std::array{"transient", "rate_limited", "quota", "unusable", "rejected"};
}

// One episode's own settings, over those of every model that it calls.
struct Sampling {
  std::optional<double> temperature;
  std::optional<std::int64_t> max_output_tokens;  // lowers a model's limit, and never raises it

  bool is_set() const { return temperature || max_output_tokens; }
  std::int64_t output_limit(const ModelSpec& spec) const {
    return std::min(spec.max_output_tokens, max_output_tokens.value_or(spec.max_output_tokens));
  }
};

// What a model may know about a call besides the request.
struct CallContext {
  std::string_view question_id;  // recorded replies are found by it
  std::uint32_t seed = 0;        // below 2^31; differs between independent draws
  std::stop_token stop;
  Sampling sampling;
};

// One attempt at one call: no retry, cache or budget, which are the Gateway's. Thread-safe.
class Model {
 public:
  virtual ~Model() = default;

  virtual const ModelSpec& spec() const = 0;

  // Differs whenever the weights behind it may: an endpoint and a name, or a hash of local files.
  virtual std::string identity() const = 0;

  // Throws interrupted() on a stop.
  virtual std::expected<Reply, Failure> send(const Request& request,
                                             const CallContext& context) = 0;
};

}  // namespace orrery
