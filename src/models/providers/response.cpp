#include "models/providers/response.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/event_stream.hpp"
#include "base/text.hpp"
#include "models/providers/failures.hpp"
#include "models/providers/thinking.hpp"

namespace orrery {
namespace {

std::unexpected<Failure> lost_reply(std::string message) {
  return std::unexpected(Failure{
      .kind = Failure::Kind::Transient, .message = std::move(message), .maybe_billed = true});
}

std::unexpected<Failure> not_a_reply(const Exchange& exchange, const HttpResponse& response,
                                     const Json& document) {
  auto failure =
      lost_reply(fmt::format("the response is no reply of the {} API (check base_url and api): {}",
                             exchange.spec.api, error_text(response, document, exchange.key)));
  // A web page comes from a proxy or a wrong address, not from a model.
  failure.error().maybe_billed = !trim(response.body).starts_with('<');
  return failure;
}

std::expected<Reply, Failure> read_error(const Exchange& exchange, const HttpResponse& response,
                                         const Json& document, bool output_began) {
  if (is_block(document)) {
    return Reply{.text = error_text(response, document, exchange.key),
                 .finish = Finish::Blocked,
                 .usage = output_began ? std::nullopt : std::optional(Usage())};
  }
  Failure failure = classify(response, document, exchange.spec, exchange.key);
  failure.maybe_billed = output_began;
  return std::unexpected(std::move(failure));
}

// What holds for a reply in every dialect.
void finish_reply(const ModelSpec& spec, Reply& reply) {
  separate_thinking(reply);
  if (reply.finish == Finish::Truncated || reply.finish == Finish::Blocked) {
    reply.tool_calls.clear();  // half a call can look whole, and must not be run
    reply.native = {};
  } else if (!reply.tool_calls.empty()) {
    reply.finish = Finish::ToolCalls;
  } else if (reply.text.empty()) {
    reply.native = {};  // no API takes back a turn of nothing but thinking
  }
  if (!reply.native.content.is_null()) reply.native.model = spec.origin();
}

std::expected<Reply, Failure> read_whole(const Exchange& exchange, const HttpResponse& response,
                                         Json whole) {
  scrub(whole, exchange.key);
  auto reply = exchange.dialect.decode(whole, exchange.request);
  if (reports_error(whole)) {
    const bool output_began =
        reply && (!reply->text.empty() || !reply->reasoning.empty() || !reply->tool_calls.empty() ||
                  reply->usage.value_or(Usage()).output > 0);
    return read_error(exchange, response, whole, output_began);
  }
  if (!reply) return not_a_reply(exchange, response, whole);
  finish_reply(exchange.spec, *reply);
  return *std::move(reply);
}

std::expected<Reply, Failure> read_stream(const Exchange& exchange, const HttpResponse& response) {
  JsonObject whole;
  auto progress = StreamProgress::Nothing;
  std::string_view stream = response.body;
  for (auto data = next_event(stream); !data.empty() && data != "[DONE]";
       data = next_event(stream)) {
    const auto event = parse_json(data);
    if (event && !reports_error(*event)) {
      progress = std::max(progress, exchange.dialect.fold(*event, whole));
    } else if (progress == StreamProgress::Finished) {
      break;  // the reply is whole and paid for
    } else if (event) {
      return read_error(exchange, response, *event, progress == StreamProgress::Output);
    } else {
      return lost_reply("the stream holds an event that is not JSON");
    }
  }
  if (progress != StreamProgress::Finished)
    return lost_reply("the stream ended before the reply did");
  return read_whole(exchange, response, std::move(whole));
}

bool is_stream(const HttpResponse& response) {
  return response.body.starts_with("data:") || response.body.contains("\ndata:");
}

}  // namespace

std::expected<Reply, Failure> read_response(const Exchange& exchange,
                                            const HttpResponse& response) {
  auto document = parse_json(response.body);
  if (response.status / 100 != 2) {
    return read_error(exchange, response, document.value_or(nullptr), false);
  }
  if (document) return read_whole(exchange, response, *std::move(document));
  if (is_stream(response)) return read_stream(exchange, response);
  return not_a_reply(exchange, response, nullptr);
}

}  // namespace orrery
