#include "models/providers/failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "base/console.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

using Kind = Failure::Kind;
constexpr std::string_view hidden_key = "[key]";

const Json* nested_error(const Json& document) {
  for (const auto* pointer : {"/error", "/0/error", "/response/error", "/choices/0/error"}) {
    const Json& error = json_at(document, pointer);
    if (!object_at(error, "").empty() || !text_at(error, "").empty()) return &error;
  }
  return nullptr;
}

// The object or the string that describes the error.
Json error_in(const Json& document) {
  const Json* nested = nested_error(document);
  return nested ? *nested : document;
}

// Fields are compared exactly, since per-minute limits are worded much like spent quotas.
bool is_named(const Json& error, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, text_at(error, "/code")) ||
         std::ranges::contains(names, text_at(error, "/type"));
}

// The HTTP status, or the one that an error inside a successful response stands for.
int status_of(const HttpResponse& response, const Json& error) {
  if (response.status / 100 != 2) return response.status;
  const auto code = integer_at(error, "/code");
  if (code >= 400 && code < 600) return static_cast<int>(code);
  if (is_named(error, {"rate_limit_error", "rate_limit_exceeded"})) return 429;
  if (is_named(error, {"authentication_error", "invalid_api_key"})) return 401;
  if (is_named(error, {"permission_error"})) return 403;
  if (is_named(error, {"not_found_error", "model_not_found"})) return 404;
  if (is_named(error, {"invalid_request_error", "invalid_image"})) return 400;
  return 500;
}

// The field `pointer` of the first of Gemini's details that has it.
Json detail(const Json& error, std::string_view pointer) {
  for (const auto& entry : array_at(error, "/details")) {
    if (const Json& found = json_at(entry, pointer); !found.is_null()) return found;
  }
  return nullptr;
}

bool is_out_of_quota(const HttpResponse& response, const Json& error, int status) {
  const auto message = text_at(error, "/message");
  const auto is_daily = [](const Json& limit) {
    return text_at(limit, "/quotaId").contains("PerDay");
  };
  return is_named(error, {"insufficient_quota", "credit_balance_exhausted", "billing_error",
                          "organization_spend_limit_exceeded", "project_spend_limit_exceeded",
                          "organization_usage_limit_exceeded"}) ||
         (status == 400 && message.contains("credit balance is too low")) ||
         (status == 402 && response.header("retry-after").empty()) ||
         std::ranges::any_of(array_at(detail(error, "/violations"), ""), is_daily) ||
         (text_at(error, "/status") == "RESOURCE_EXHAUSTED" && message.contains("limit: 0"));
}

struct Verdict {
  Kind kind;
  std::string advice;
};

Verdict judge(const HttpResponse& response, const Json& error, const ModelSpec& spec) {
  const int status = status_of(response, error);
  const auto message = text_at(error, "/message");
  const auto parameter = text_at(error, "/param");
  if (is_out_of_quota(response, error, status)) {
    return {Kind::Quota, "add credit, or wait until the allowance is renewed"};
  }
  if (status == 429 || status == 402) return {Kind::RateLimited};
  if (is_named(error, {"context_length_exceeded", "exceed_context_size_error"}) ||
      message.contains("prompt is too long")) {
    return {Kind::Rejected, "shorten the question, or use a model with a longer context"};
  }
  // llama-server says this with a 500 and OpenRouter with a 404, though text would still work.
  if (message.contains("image input") && message.contains("support")) {
    return {Kind::Rejected, "if this model cannot see images, set vision = false for it"};
  }
  if (status == 401 || text_at(detail(error, "/reason"), "") == "API_KEY_INVALID") {
    return {Kind::Unusable, spec.api_key_env.empty()
                                ? "set api_key_env to the variable that holds the key"
                                : fmt::format("check the key in {}", spec.api_key_env)};
  }
  if (status == 403) return {Kind::Unusable, "check that this account may use the model"};
  if (status == 404) {
    return {Kind::Unusable, fmt::format("check base_url and the model name \"{}\"", spec.model)};
  }
  if (status < 400 || status == 405) return {Kind::Unusable, "check base_url"};
  if (status == 408 || status == 409 || (status >= 500 && status != 501)) return {Kind::Transient};
  if (spec.api == "chat" && parameter == "reasoning_effort" && message.contains("tools")) {
    return {Kind::Rejected, "to use tools with reasoning, set api = \"responses\" for this model"};
  }
  if (parameter == "max_tokens" && is_named(error, {"unsupported_parameter"})) {
    return {Kind::Rejected, "set output_cap_field = \"max_completion_tokens\" for this model"};
  }
  return {Kind::Rejected};
}

// A number that is not negative, followed by exactly `unit`.
std::optional<double> amount(std::string_view text, std::string_view unit = "") {
  if (!text.ends_with(unit)) return std::nullopt;
  const auto number = parse_number<double>(text.substr(0, text.size() - unit.size()));
  return number >= 0 ? number : std::nullopt;
}

std::optional<std::time_t> http_date(std::string_view text) {
  std::tm time{};
  if (!strptime(std::string(text).c_str(), "%a, %d %b %Y %H:%M:%S", &time)) return std::nullopt;
  return timegm(&time);
}

std::optional<double> seconds_to_wait(const HttpResponse& response, const Json& error) {
  if (const auto wait = amount(response.header("retry-after-ms"))) return *wait / 1000;
  if (const auto wait = amount(response.header("retry-after"))) return wait;
  if (const auto until = http_date(response.header("retry-after"))) {
    // By the server's clock where it tells it, since ours may be off.
    const auto now = http_date(response.header("date")).value_or(std::time(nullptr));
    return std::max(0.0, std::difftime(*until, now));
  }
  return amount(text_at(detail(error, "/retryDelay"), ""), "s");
}

}  // namespace

bool reports_error(const Json& document) {
  return nested_error(document) || text_at(document, "/type") == "error" ||
         text_at(document, "/choices/0/finish_reason") == "error";
}

bool is_block(const Json& document) {
  const Json error = error_in(document);
  return is_named(error, {"invalid_prompt", "content_policy_violation", "content_filter",
                          "cyber_policy"}) ||
         !json_at(error, "/metadata/flagged_input").is_null();
}

std::string error_text(const HttpResponse& response, const Json& document, std::string_view key) {
  const Json error = error_in(document);
  std::string text = as_text(error.is_object() ? json_at(error, "/message") : error);
  // OpenRouter's own message says only that the provider behind it failed.
  if (const auto raw = text_at(error, "/metadata/raw"); !raw.empty()) text.append(": ").append(raw);
  if (text.empty()) text = error.is_null() ? valid_utf8_prefix(response.body) : dump_json(error);
  text = collapse_space(printable(text));
  // Before clipping, which could leave half a key.
  if (key.size() >= 4) text = replace_all(text, key, hidden_key);
  return clip(text, 300);
}

Failure classify(const HttpResponse& response, const Json& document, const ModelSpec& spec,
                 std::string_view key) {
  const Json error = error_in(document);
  auto [kind, advice] = judge(response, error, spec);
  const bool is_passing = kind == Kind::Transient || kind == Kind::RateLimited;
  const auto should_retry = response.header("x-should-retry");
  if (should_retry == "false" && is_passing) kind = Kind::Rejected;
  if (should_retry == "true" && !is_passing && kind != Kind::Quota) kind = Kind::Transient;

  std::string message = response.status / 100 == 2 ? "the server reported an error"
                                                   : fmt::format("HTTP {}", response.status);
  if (const auto said = error_text(response, document, key); !said.empty()) message += ": " + said;
  if (!advice.empty()) message += fmt::format(" ({})", advice);
  return {kind, std::move(message), seconds_to_wait(response, error)};
}

void scrub(Json& document, std::string_view key) {
  // A shorter key is a local server's placeholder, such as "none", and may be a word of the answer.
  if (key.size() < 12) return;
  if (auto* object = document.if_object()) {
    for (auto& member : *object) scrub(member.value(), key);
  } else if (auto* array = document.if_array()) {
    for (auto& element : *array) scrub(element, key);
  } else if (const auto text = text_at(document, ""); text.contains(key)) {
    document = replace_all(text, key, hidden_key);
  }
}

}  // namespace orrery
