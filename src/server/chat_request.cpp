#include "server/chat_request.hpp"

#include <cstring>
#include <ranges>

#include "base/base64.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace orrery::server {
namespace {

// Parameters that we take only at the values that change nothing.
constexpr std::string_view neutral_values = R"({
  "n": [1], "top_p": [1], "frequency_penalty": [0], "presence_penalty": [0], "logprobs": [false],
  "top_logprobs": [0], "logit_bias": [{}], "stop": [[]], "tools": [[]], "tool_choice": ["auto"],
  "parallel_tool_calls": [true], "response_format": [{"type": "text"}], "modalities": [["text"]],
  "service_tier": ["auto", "default"], "store": [false, true]
})";
constexpr std::array honoured{"model",
                              "messages",
                              "stream",
                              "stream_options",
                              "temperature",
                              "max_tokens",
                              "max_completion_tokens",
                              "seed",
                              "metadata",
                              "user",
                              "safety_identifier",
                              "prompt_cache_key",
                              "options",
                              "multiple",
                              "unit",
                              "discipline"};

Refusal invalid(const std::string& parameter, std::string_view why) {
  return {400, "invalid_request", fmt::format("{} {}", parameter, why), parameter};
}

Refusal unsupported(const std::string& parameter, std::string_view why) {
  return {400, "unsupported_parameter", fmt::format("Orrery cannot honour {}: {}", parameter, why),
          parameter};
}

void refuse_unhonoured(const Json& request, bool is_relayed) {
  static const JsonObject neutral = parse_json(neutral_values)->as_object();
  for (const auto& [key, value] : request.get_object()) {
    if (value.is_null() || std::ranges::contains(honoured, key) || (is_relayed && key == "tools"))
      continue;
    const bool forbids_calls = (key == "tool_choice" && value == "none") ||
                               (key == "parallel_tool_calls" && value == false);
    if (forbids_calls && array_at(request, "/tools").empty()) continue;
    const auto* usual = neutral.if_contains(key);
    const auto is_given = [&](const Json& one) { return dump_json(one) == dump_json(value); };
    if (usual && std::ranges::any_of(usual->get_array(), is_given)) continue;
    throw unsupported(clip(key, 80), key == "tools"
                                         ? "only the model \"single\" passes a client's tools on"
                                     : usual ? "leave it out, or give " + dump_json(usual->at(0))
                                             : "leave it out");
  }
}

// The member at `pointer`, which is null or of the kind that `is_wanted`.
const Json& member(const Json& request, std::string_view pointer,
                   bool (Json::*is_wanted)() const noexcept, std::string_view kind) {
  const Json& found = json_at(request, pointer);
  if (found.is_null() || (found.*is_wanted)()) return found;
  throw invalid(replace_all(pointer.substr(1), "/", "."), fmt::format("must be {}", kind));
}

bool flag(const Json& request, const std::string& pointer) {
  return member(request, pointer, &Json::is_bool, "true or false") == true;
}

std::string text(const Json& request, const std::string& pointer) {
  return as_text(member(request, pointer, &Json::is_string, "text"));
}

Sampling read_sampling(const Json& request) {
  Sampling sampling{
      .temperature = number_at(member(request, "/temperature", &Json::is_number, "a number"), "")};
  if (const double given = sampling.temperature.value_or(0); given < 0 || given > 2)
    throw invalid("temperature", "must be from 0 to 2");
  for (const char* pointer : {"/max_tokens", "/max_completion_tokens"}) {
    const Json& most = member(request, pointer, &Json::is_int64, "a whole number");
    if (most.is_null()) continue;
    if (most.get_int64() < 1) throw invalid(pointer + 1, "must be at least 1");
    sampling.max_output_tokens = most.get_int64();
  }
  return sampling;
}

Part read_part(const Json& part, const std::string& place) {
  const auto type = text_at(part, "/type");
  if (type == "text" && json_at(part, "/text").is_string())
    return {std::string(text_at(part, "/text"))};
  if (type != "image_url") throw unsupported(place, "a part is text or an image_url");
  const auto url = text_at(part, "/image_url/url");
  constexpr std::string_view marker = ";base64,";
  const auto start = url.substr(0, 100).find(marker);
  if (!url.starts_with("data:") || start == std::string_view::npos) {
    throw unsupported(place,
                      "it fetches no URL and opens no path; send the image as a base64 data URL");
  }
  return {.image = make_image(from_base64(url.substr(start + marker.size())).value_or(""), place)};
}

Message read_message(const Json& given, const std::string& place) {
  const auto name = text_at(given, "/role");
  const auto role = from_name<Role>(name == "developer" ? "system" : name);
  if (!role) throw invalid(place + ".role", "must be system, developer, user, assistant or tool");
  Message message{.role = *role, .tool_call_id = std::string(text_at(given, "/tool_call_id"))};
  const Json& content = json_at(given, "/content");
  if (content.is_string()) message.parts.push_back({as_text(content)});
  if (array_at(content, "").size() > 2 * max_images) throw invalid(place, "has too many parts");
  for (const auto& part : array_at(content, "")) {
    message.parts.push_back(
        read_part(part, fmt::format("{}.content[{}]", place, message.parts.size())));
  }
  for (const auto& call : array_at(given, "/tool_calls")) {
    message.tool_calls.push_back({as_text(json_at(call, "/id")),
                                  as_text(json_at(call, "/function/name")),
                                  as_text(json_at(call, "/function/arguments"))});
  }
  if (message.parts.empty() && message.tool_calls.empty())
    throw invalid(place + ".content", "must be text or a list of parts");
  return message;
}

std::optional<Reply> journalled_reply(Store& store, std::string_view id) {
  const auto pieces = split(id, '_');
  const auto stored = pieces.size() == 3 ? find_call(store, pieces[1]) : std::nullopt;
  return stored ? std::optional(reply_from_json(parse_json(stored->reply).value())) : std::nullopt;
}

// Gives each turn that called tools its provider's own form back, and each result its call's name.
void restore_tool_turns(std::vector<Message>& messages, Store& store) {
  std::map<std::string, ToolCall> calls;  // by the client's id
  for (auto& message : messages) {
    if (message.role == Role::Tool) {
      const auto call = calls.find(message.tool_call_id);
      if (call == calls.end())
        throw invalid("messages", "hold a tool's result with no call before it");
      message.tool_call_id = call->second.id;
      message.tool_name = call->second.name;
    }
    if (message.tool_calls.empty()) continue;
    const auto given = message.tool_calls;
    const auto reply = journalled_reply(store, given.front().id);
    const auto same = [](const ToolCall& a, const ToolCall& b) {
      return a.name == b.name && parse_json(a.arguments) == parse_json(b.arguments);
    };
    if (reply && std::ranges::equal(given, reply->tool_calls, same)) message = as_message(*reply);
    for (const auto& [theirs, own] : std::views::zip(given, message.tool_calls))
      calls[theirs.id] = own;
  }
}

std::vector<ToolDeclaration> read_tools(const Json& request) {
  std::vector<ToolDeclaration> tools;
  for (const auto& tool : array_at(member(request, "/tools", &Json::is_array, "a list"), "")) {
    const auto place = fmt::format("tools[{}]", tools.size());
    if (text_at(tool, "/function/name").empty())
      throw unsupported(place, "a tool is a function with a name");
    if (flag_at(tool, "/function/strict"))
      throw unsupported(place + ".function.strict", "leave it out");
    JsonObject parameters = object_at(tool, "/function/parameters");
    parameters.insert({{"type", "object"}, {"properties", JsonObject()}});
    tools.push_back({as_text(json_at(tool, "/function/name")),
                     as_text(json_at(tool, "/function/description")), std::move(parameters)});
  }
  return tools;
}

// Before any is decoded, which may take seconds.
void refuse_too_many_images(const JsonArray& messages) {
  std::size_t count = 0;
  for (const auto& message : messages) {
    for (const auto& part : array_at(message, "/content"))
      count += text_at(part, "/type") == "image_url";
  }
  if (count > max_images)
    throw invalid("messages",
                  fmt::format("hold {} images, over the limit of {}", count, max_images));
}

// Inspect AI's prompts ask for "ANSWER: $LETTER" and end with lines "A) …", "B) …". Without that
// cue a lettered list stays text, since it may be the parts of one problem.
void take_options(Message& latest, Question& question) {
  const auto part = std::ranges::find(latest.parts | std::views::reverse, nullptr, &Part::image);
  if (part == latest.parts.rend()) return;
  std::string& text = part->text;
  const auto start = text.rfind("\nA) ");
  if (start == std::string::npos) return;
  const auto stem = std::string_view(text).substr(0, start);
  if (!stem.contains("$LETTER")) return;
  Question form{.multiple = stem.contains("$LETTERS")};
  for (auto from = start; from != std::string::npos && form.options.size() <= max_options;) {
    from += std::strlen("\nA) ");
    const auto next =
        text.find(fmt::format("\n{}) ", option_letter(form.options.size() + 1)), from);
    form.options.emplace_back(trim(std::string_view(text).substr(from, next - from)));
    from = next;
  }
  if (!problem_with_options(form).empty()) return;
  question.options = std::move(form.options);
  question.multiple = form.multiple;
  text = std::string(trim(stem));
}

// A lone message is the question. Of a conversation, experts are shown all.
void put_as_question(const std::vector<Message>& messages, const Prompts& prompts,
                     Question& question) {
  std::string earlier;
  for (const auto& message : messages) {
    std::string said;
    for (const auto& part : message.parts) {
      if (part.image) question.images.push_back(part.image);
      if (!part.text.empty()) said.append(said.empty() ? "" : "\n\n").append(part.text);
    }
    if (&message != &messages.back()) {
      earlier +=
          prompts.render("question.turn", {{"role", name_of(message.role)}, {"text", said}}) + '\n';
    } else if (trim(said).empty() && question.images.empty() && message.role == Role::User) {
      throw invalid("messages", "end with an empty question");
    } else {
      question.text = earlier.empty()
                          ? said
                          : prompts.render("question.conversation",
                                           {{"earlier", trim(earlier)}, {"latest", said}});
    }
  }
  auto bytes = question.text.size();
  for (const auto& option : question.options) bytes += option.size();
  if (bytes > max_question_bytes) {
    throw Refusal(413, "request_too_large",
                  fmt::format("messages hold at most {} MiB of text", max_question_bytes >> 20),
                  "messages");
  }
  question.images = fit_together(std::move(question.images));
}

// `images` are those of the messages, in order, once they are fitted together.
void replace_images(std::vector<Message>& messages, const std::vector<Image>& images) {
  for (auto next = images.begin(); auto& message : messages) {
    for (auto& part : message.parts) {
      if (part.image) part.image = *next++;
    }
  }
}

Question read_answer_form(const Json& request) {
  Question question{.multiple = flag(request, "/multiple"),
                    .unit = text(request, "/unit"),
                    .discipline = text(request, "/discipline")};
  for (const auto& option : array_at(member(request, "/options", &Json::is_array, "a list"), "")) {
    question.options.emplace_back(trim(as_text(option)));
  }
  if (const auto problem = problem_with_options(question); !problem.empty())
    throw Refusal(400, "invalid_request", problem, "options");
  return question;
}

}  // namespace

std::string tool_call_id(const Call& call, std::size_t index) {
  return fmt::format("call_{}_{}", call.key, index);
}

ChatRequest read_chat_request(std::string_view body, const Desk& desk) {
  const auto parsed = parse_json(body);
  if (!parsed || !parsed->is_object())
    throw bad_input("the body must be a JSON object{}", parsed ? "" : ": " + parsed.error());
  const Json& request = *parsed;
  Query query{.model = text(request, "/model"),
              .question = read_answer_form(request),
              .sampling = read_sampling(request)};
  Question& question = query.question;
  const bool is_plain = question.options.empty() && question.unit.empty();
  const bool is_relayed = desk.offer(query.model).method == "single" && is_plain;
  refuse_unhonoured(request, is_relayed);

  refuse_too_many_images(array_at(request, "/messages"));
  std::vector<Message> messages;
  for (const auto& message : array_at(request, "/messages")) {
    messages.push_back(read_message(message, fmt::format("messages[{}]", messages.size())));
    const bool about_tools =
        messages.back().role == Role::Tool || !messages.back().tool_calls.empty();
    if (about_tools && !is_relayed)
      throw unsupported("messages", "only the model \"single\" takes tool calls and their results");
  }
  if (messages.empty() ||
      (messages.back().role != Role::User && messages.back().role != Role::Tool)) {
    throw invalid("messages", "must be a list that ends with the user's message");
  }
  if (is_plain && !is_relayed) take_options(messages.back(), question);
  put_as_question(messages, desk.prompts(), question);
  if (is_relayed) {
    replace_images(messages, question.images);
    restore_tool_turns(messages, desk.store());
    query.relayed = Request{.messages = std::move(messages), .tools = read_tools(request)};
  }
  // The same id draws the same replies, from the journal.
  question.id = text(request, "/metadata/question_id");
  if (const Json& seed = member(request, "/seed", &Json::is_int64, "a whole number");
      !seed.is_null()) {
    if (!question.id.empty())
      throw unsupported("seed", "metadata.question_id already fixes the draw");
    question.id = sha256(dump_json(JsonArray{seed, to_json(question)})).substr(0, 16);
  }
  return {std::move(query), flag(request, "/stream"),
          flag(request, "/stream_options/include_usage"),
          flag(request, "/stream_options/include_steps")};
}

}  // namespace orrery::server
