#include <gtest/gtest.h>

#include <random>

#include "base/text.hpp"
#include "models/providers/response.hpp"
#include "models/providers/thinking.hpp"

namespace orrery {
namespace {

using Kind = Failure::Kind;
constexpr std::string_view key = "sk-live/0123456789abcdef";

const Dialect& api(std::string_view name) { return Registered<Dialect>::named(name); }

std::expected<Reply, Failure> read(const Dialect& dialect, const HttpResponse& response) {
  return read_response({dialect, ModelSpec(), Request(), key}, response);
}

Reply reply_to(const Dialect& dialect, const std::string& body) {
  return read(dialect, {.status = 200, .body = body}).value();
}

Failure failure_of(int status, const std::string& body,
                   const decltype(HttpResponse::headers)& headers = {}) {
  const auto result = read(api("chat"), {status, headers, body});
  return result ? throw std::logic_error("a reply: " + body) : result.error();
}

Reply chat_reply(const std::string& usage) {
  return reply_to(api("chat"),
                  R"({"choices":[{"message":{"content":"B"}}],"usage":)" + usage + "}");
}

Reply gemini_reply(const std::string& usage) {
  return reply_to(api("gemini"),
                  R"({"candidates":[{"finishReason":"STOP"}],"usageMetadata":)" + usage + "}");
}

double usd(const Reply& reply, Rates rates) { return Price{rates}.cost(reply.usage.value()).usd(); }

TEST(Accounting, OpenAiCountsCachedTokensInsideThePrompt) {
  const Rates rates{.input = 2.5, .output = 15, .cache_read = 0.25};
  const Reply chat = chat_reply(R"({"prompt_tokens":10000,"completion_tokens":3000,
      "prompt_tokens_details":{"cached_tokens":8000},
      "completion_tokens_details":{"reasoning_tokens":2500}})");
  const Reply responses = reply_to(api("responses"), R"({"output":[],"usage":{
      "input_tokens":10000,"input_tokens_details":{"cached_tokens":8000},
      "output_tokens":3000,"output_tokens_details":{"reasoning_tokens":2500}}})");
  const Reply mostly_cached = chat_reply(R"({"prompt_tokens":1000,"completion_tokens":0,
      "prompt_tokens_details":{"cached_tokens":900}})");
  EXPECT_EQ(usd(chat, rates), 0.052);
  EXPECT_EQ(usd(responses, rates), 0.052);
  EXPECT_EQ(usd(mostly_cached, {.input = 2, .cache_read = 0.2}), 0.00038);
}

TEST(Accounting, AnthropicCountsCachedTokensBesideThePrompt) {
  const Reply reply = reply_to(api("anthropic"), R"({"content":[],"usage":{"input_tokens":2000,
      "cache_read_input_tokens":8000,"cache_creation_input_tokens":1000,"output_tokens":3000}})");
  EXPECT_EQ(usd(reply, {.input = 3, .output = 15, .cache_read = 0.3, .cache_write = 3.75}),
            0.05715);
}

TEST(Accounting, GeminiBillsThinkingAsOutput) {
  const Reply reply = gemini_reply(R"({"promptTokenCount":10000,"cachedContentTokenCount":8000,
      "candidatesTokenCount":500,"thoughtsTokenCount":2500})");
  const Reply mostly_thought =
      gemini_reply(R"({"promptTokenCount":5,"candidatesTokenCount":10,"thoughtsTokenCount":990})");
  EXPECT_EQ(usd(reply, {.input = 2, .output = 12, .cache_read = 0.2}), 0.0416);
  EXPECT_EQ(usd(mostly_thought, {.output = 12}), 0.012);
}

TEST(Accounting, ThinkingCountedOnlyInTheTotalIsBilled) {
  const Reply reply =
      chat_reply(R"({"prompt_tokens":5,"completion_tokens":10,"total_tokens":905})");
  EXPECT_EQ(reply.usage->output, 900);
}

TEST(Accounting, OddCountsNeverLowerTheBill) {
  const Reply overcached = chat_reply(R"({"prompt_tokens":10,"completion_tokens":1,
      "prompt_tokens_details":{"cached_tokens":50,"cache_write_tokens":-3},"cost":-1})");
  EXPECT_EQ(overcached.usage->input, 0);
  EXPECT_EQ(overcached.usage->prompt(), 10);
  EXPECT_FALSE(overcached.charged);
  EXPECT_FALSE(chat_reply("{}").usage);
  EXPECT_FALSE(chat_reply(R"({"prompt_tokens":10})").usage);
  EXPECT_FALSE(chat_reply(R"({"prompt_tokens":0,"completion_tokens":0,"total_tokens":0})").usage);
}

TEST(Accounting, OpenRoutersFeeIsAddedToWhatOnesOwnKeyPaid) {
  const std::string usage = R"({"cost":0.001,"cost_details":{"upstream_inference_cost":0.02})";
  EXPECT_EQ(chat_reply(usage + R"(,"is_byok":true})").charged, Money::from_usd(0.021));
  EXPECT_EQ(chat_reply(usage + R"(,"is_byok":false})").charged, Money::from_usd(0.001));
}

std::string gemini_limit(const std::string& quota, const std::string& limit) {
  return R"([{"error":{"code":429,"status":"RESOURCE_EXHAUSTED",
      "message":"You exceeded your current quota, limit: )" +
         limit + R"(","details":[
      {"violations":[{"quotaId":")" +
         quota + R"("}]},{"retryDelay":"1.5s"}]}}])";
}

TEST(Failures, ASpentQuotaIsToldFromARateLimit) {
  for (const auto& body :
       std::vector<std::string>{R"({"error":{"code":"insufficient_quota"}})",
                                R"({"error":{"type":"insufficient_quota","code":null}})",
                                R"({"error":{"code":"project_spend_limit_exceeded"}})",
                                gemini_limit("RequestsPerDayPerProject", "250"),
                                gemini_limit("RequestsPerMinute", "0")}) {
    EXPECT_EQ(failure_of(429, body).kind, Kind::Quota) << body;
  }
  EXPECT_EQ(failure_of(400, R"({"error":{"message":"Your credit balance is too low"}})").kind,
            Kind::Quota);
  const Failure per_minute = failure_of(429, gemini_limit("RequestsPerMinute", "10"));
  EXPECT_EQ(per_minute.kind, Kind::RateLimited);
  EXPECT_EQ(per_minute.retry_after_seconds, 1.5);
  EXPECT_EQ(failure_of(429, R"({"error":{"message":"insufficient_quota"}})").kind,
            Kind::RateLimited);
  EXPECT_EQ(failure_of(402, "{}", {{"retry-after", "2"}}).kind, Kind::RateLimited);
}

TEST(Failures, TheWaitIsReadInEveryForm) {
  const auto wait = [](const decltype(HttpResponse::headers)& headers) {
    return failure_of(429, "", headers).retry_after_seconds;
  };
  EXPECT_EQ(wait({{"retry-after-ms", "250"}, {"retry-after", "1"}}), 0.25);
  EXPECT_EQ(wait({{"retry-after", "0.5"}}), 0.5);
  EXPECT_EQ(wait({{"retry-after", "Fri, 01 Jan 2027 00:00:20 GMT"},
                  {"date", "Thu, 31 Dec 2026 23:59:50 GMT"}}),
            30);
  EXPECT_EQ(wait({{"retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"}}), 0);
  for (const char* nonsense : {"", "soon", "-1", "nan", "inf", "3 hours"}) {
    EXPECT_FALSE(wait({{"retry-after", nonsense}})) << nonsense;
  }
}

TEST(Failures, TheServerMayOverruleTheStatus) {
  EXPECT_EQ(failure_of(500, "", {{"x-should-retry", "false"}}).kind, Kind::Rejected);
  EXPECT_EQ(failure_of(400, "", {{"x-should-retry", "true"}}).kind, Kind::Transient);
}

TEST(Failures, WhatOnlyThisRequestCannotDoIsRejectedWhateverTheStatus) {
  EXPECT_EQ(failure_of(500, R"({"error":{"type":"exceed_context_size_error"}})").kind,
            Kind::Rejected);
  EXPECT_EQ(failure_of(500, R"({"error":{"message":"image input is not supported"}})").kind,
            Kind::Rejected);
}

TEST(Failures, AnErrorAfterOutputMayHaveBeenBilled) {
  EXPECT_TRUE(failure_of(200, R"({"choices":[{"message":{"content":"The answer"},
      "finish_reason":"error","error":{"code":502,"message":"gone"}}]})")
                  .maybe_billed);
  const auto failed = read(api("responses"), {.status = 200, .body = R"({"status":"failed",
      "output":[],"error":{"code":"server_error"},"usage":{"input_tokens":9,"output_tokens":7}})"});
  EXPECT_TRUE(failed.error().maybe_billed);
}

TEST(Failures, MessagesAreOneShortLineWithNoPartOfTheKey) {
  for (std::size_t before = 270; before < 310; ++before) {
    const auto body = "\x1b[2J\n" + std::string(before, 'x') + std::string(key) + "é\xff" +
                      std::string(5000, 'y');
    const auto message = failure_of(502, body).message;
    EXPECT_LT(message.size(), 400);
    EXPECT_EQ(valid_utf8_prefix(message), message);
    EXPECT_FALSE(message.contains("sk-") || message.contains('\n') || message.contains('\x1b'));
  }
  EXPECT_EQ(failure_of(400, R"({"error":"bad sk-live\/0123456789abcdef"})").message,
            "HTTP 400: bad [key]");
}

TEST(Replies, ABlockedGeminiPromptHasNoCandidates) {
  const std::string body = R"({"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}})";
  for (const auto& form : {body, "data: " + body + "\n\n"}) {
    EXPECT_EQ(reply_to(api("gemini"), form).finish, Finish::Blocked);
    EXPECT_EQ(reply_to(api("gemini"), form).text, "PROHIBITED_CONTENT");
  }
}

TEST(Replies, ABotchedGeminiCallIsBilledAndEmpty) {
  const Reply reply = reply_to(api("gemini"), R"({"usageMetadata":{"promptTokenCount":9},
      "candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]})");
  EXPECT_EQ(reply.finish, Finish::Done);
  EXPECT_EQ(reply.text, "");
  EXPECT_EQ(reply.usage->input, 9);
}

TEST(Replies, CommentaryIsNotPartOfTheAnswer) {
  const Reply reply = reply_to(api("responses"), R"({"status":"completed","output":[
      {"type":"message","phase":"commentary","content":[{"text":"Let me see."}]},
      {"type":"message","phase":"final_answer","content":[{"text":"{}"}]}]})");
  EXPECT_EQ(reply.text, "{}");
  EXPECT_EQ(reply.reasoning, "Let me see.");
}

TEST(Streams, FramingVariesAndALostEventIsNoticed) {
  const std::string first =
      ": ping\r\n\r\nid: 1\r\ndata:{\"choices\":\r\n"
      "data: [{\"delta\":{\"content\":\"A\"}}]}\r\n\r\n";
  const std::string last =
      R"(data: {"choices":[{"delta":{"content":"B"},"finish_reason":"stop"}]})";
  EXPECT_EQ(reply_to(api("chat"), first + last).text, "AB");
  EXPECT_EQ(reply_to(api("chat"), first + last + "\n\ndata: {\"usa").text, "AB");
  EXPECT_TRUE(failure_of(200, first + "data: {\"choi\n\n" + last).maybe_billed);
  EXPECT_TRUE(failure_of(200, first + "data: [DONE]\n\n").maybe_billed);
}

TEST(Streams, EncryptedThoughtsThatShareAnIndexAreAllKept) {
  const Reply reply = reply_to(api("chat"), R"(
data: {"choices":[{"delta":{"content":"B","reasoning_details":[{"index":0,"data":"one"}]}}]}

data: {"choices":[{"delta":{"reasoning_details":[{"index":0,"data":"two"}]},"finish_reason":"stop"}]}
)");
  EXPECT_EQ(dump_json(json_at(reply.native.content, "/reasoning_details")),
            R"([{"index":0,"data":"one"},{"index":0,"data":"two"}])");
}

// Replaces values at random by others of any type.
void damage(Json& json, std::mt19937& random) {
  static const JsonArray others =
      parse_json(R"([null,-1,1e300,7,"","x",[],[1],{},true])")->as_array();
  if (random() % 14 == 0) {
    json = others[random() % others.size()];
  } else if (auto* object = json.if_object()) {
    for (auto& member : *object) damage(member.value(), random);
  } else if (auto* array = json.if_array()) {
    for (auto& element : *array) damage(element, random);
  }
}

TEST(Streams, DamagedEventsGiveASoundReplyOrAFailure) {
  const std::vector<std::pair<const Dialect*, std::string>> streams{
      {&api("chat"), R"([{"choices":[{"delta":{"content":"a","tool_calls":[{"index":0,"id":"c",
          "function":{"name":"f","arguments":"{"}}],"reasoning_details":[{"type":"t"}]}}]},
          {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"}"}}]},
          "finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":2,"cost":1}}])"},
      {&api("responses"), R"([{"type":"response.output_item.done","item":{"type":"function_call",
          "call_id":"c","arguments":"{}"}},{"type":"response.completed","response":{"output":[],
          "status":"completed","usage":{"input_tokens":3,"output_tokens":2}}}])"},
      {&api("anthropic"), R"([{"type":"message_start","message":{"content":[],"usage":{
          "input_tokens":3}}},{"type":"content_block_start","index":0,"content_block":{
          "type":"tool_use","id":"c"}},{"type":"content_block_delta","index":0,"delta":{
          "partial_json":"{}"}},{"type":"content_block_stop","index":0},{"type":"message_delta",
          "delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":2}}])"},
      {&api("gemini"), R"([{"candidates":[{"content":{"parts":[{"text":"a"},{"text":"b"},
          {"functionCall":{"name":"f","args":{}}}]}}]},{"candidates":[{"finishReason":"STOP"}],
          "usageMetadata":{"promptTokenCount":3,"cachedContentTokenCount":2}}])"}};
  std::mt19937 random(1);
  for (const auto& [dialect, events] : streams) {
    int replies = 0;
    for (int round = 0; round < 500; ++round) {
      std::string body;
      for (Json event : parse_json(events)->as_array()) {
        damage(event, random);
        body += "data: " + dump_json(event) + "\n\n";
      }
      const auto reply = read(*dialect, {.status = 200, .body = body});
      if (!reply) continue;
      ++replies;
      const Usage usage = reply->usage.value_or(Usage());
      EXPECT_GE(std::min({usage.input, usage.cache_read, usage.output - usage.reasoning}), 0)
          << body;
      EXPECT_EQ(reply->finish == Finish::ToolCalls, !reply->tool_calls.empty()) << body;
    }
    EXPECT_GT(replies, 100);
  }
}

using Split = std::pair<std::string, std::string>;

Split answer_and_thought(std::string text) {
  Reply reply{.text = std::move(text)};
  separate_thinking(reply);
  return {reply.text, reply.reasoning};
}

TEST(Thinking, SpansAreCutWhetherOrNotTheyOpenAndClose) {
  EXPECT_EQ(answer_and_thought("\n<think>A?</think>\n\nD"), Split("D", "A?"));
  EXPECT_EQ(answer_and_thought("A?\n</think>\nD"), Split("D", "A?"));
  EXPECT_EQ(answer_and_thought("<think>It is A"), Split("", "It is A"));
  EXPECT_EQ(answer_and_thought("So <think>A?</think>D\n<think>B?"), Split("So D", "A?\n\nB?"));
}

TEST(Thinking, TagsThatAreContentStay) {
  const std::string json = R"({"answer":"between <think> and </think>"})";
  EXPECT_EQ(answer_and_thought(json), Split(json, ""));
  EXPECT_EQ(answer_and_thought("<think>Hm.</think>" + json), Split(json, "Hm."));
  EXPECT_EQ(answer_and_thought("It writes <think> first. B").first, "It writes <think> first. B");
}

TEST(Thinking, MegabytesOfTagsAreReadInOnePass) {
  std::string spans, mentions;
  for (int i = 0; i < 100'000; ++i) {
    spans += "<think>A</think>";
    mentions += "a <think>";
  }
  EXPECT_EQ(answer_and_thought(spans + "D").first, "D");
  EXPECT_EQ(answer_and_thought(mentions).first, mentions);
}

}  // namespace
}  // namespace orrery
