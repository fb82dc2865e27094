#include "training/traces.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "episode/tool_use.hpp"
#include "forge/trace.hpp"
#include "policies/agent.hpp"
#include "questions/datasets/dataset_figures.hpp"
#include "questions/records.hpp"
#include "search/samples.hpp"
#include "store/episodes.hpp"

namespace orrery {
namespace {

// The results of a turn's calls follow it.
std::span<const Message> results_after(const Request& conversation, std::size_t place) {
  const auto first = conversation.messages.begin() + static_cast<std::ptrdiff_t>(place) + 1;
  return {first, std::find_if(first, conversation.messages.end(),
                              [](const Message& message) { return message.role != Role::Tool; })};
}

Trace trace_of(Store& store, const State& episode) {
  Trace trace;
  for (const Step& step : episode.steps) {
    const bool has_failed = std::ranges::any_of(episode.steps, [&](const Step& other) {
      return other.turn == step.turn && other.result && other.result->is_error;
    });
    for (const Call& call : step.deliberation) {
      if (!call.reply) continue;
      trace.conversation = request_of(store, call);
      auto& messages = trace.conversation.messages;
      if (!has_failed) trace.learnt[messages.size()] = trace.conversation.tools.size();
      messages.push_back(as_message(*call.reply));
    }
  }
  // What another model kept of its turn means nothing to this one.
  for (Message& message : trace.conversation.messages) message.native = {};
  return trace;
}

std::vector<Part> read_content(const Json& content) {
  if (content.is_string()) return {{as_text(content)}};
  std::vector<Part> parts;
  for (const Json& part : array_at(content, "")) {
    if (text_at(part, "/type") == "text") {
      parts.push_back({as_text(json_at(part, "/text"))});
    } else if (const auto url = text_at(part, "/image_url/url"); url.starts_with("data:")) {
      parts.push_back({.image = make_image(embedded_bytes(url), "a figure")});
    } else {
      throw bad_input("a part of a message must be a text, or an image_url with a data: URL");
    }
  }
  return parts;
}

Message read_message(const Json& json, std::size_t place) {
  const auto role = from_name<Role>(text_at(json, "/role"));
  if (!role) throw bad_input("a message's role must be system, user, assistant or tool");
  Message message{.role = *role,
                  .parts = read_content(json_at(json, "/content")),
                  .tool_call_id = as_text(json_at(json, "/tool_call_id")),
                  .is_error = flag_at(json, "/is_error")};
  // Chat Completions has no mark for a failed call, so Orrery's own chats say it in words.
  const auto failed = text_of(result_in_words({.is_error = true}));
  if (const auto text = text_at(json, "/content"); role == Role::Tool && text.starts_with(failed)) {
    message.is_error = true;
    message.parts = {{std::string(trim(text.substr(failed.size())))}};
  }
  for (const Json& call : array_at(json, "/tool_calls")) {
    const auto id = as_text(json_at(call, "/id"));
    message.tool_calls.push_back(
        {id.empty() ? fmt::format("call_{}_{}", place, message.tool_calls.size()) : id,
         as_text(json_at(call, "/function/name")), as_text(json_at(call, "/function/arguments"))});
    if (message.tool_calls.back().name.empty()) throw bad_input("a tool call has no function.name");
  }
  return message;
}

// Gives each result the id and the name of its call. One without an id answers the call in its
// place.
void pair_results(Request& conversation, std::size_t place) {
  const auto& calls = conversation.messages[place].tool_calls;
  if (results_after(conversation, place).size() != calls.size()) {
    throw bad_input("a message with {} tool calls needs as many results after it", calls.size());
  }
  const auto results = std::span(conversation.messages).subspan(place + 1, calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const auto found = std::ranges::find(results.subspan(i), calls[i].id, &Message::tool_call_id);
    if (found != results.subspan(i).end()) std::swap(results[i], *found);
    results[i].tool_call_id = calls[i].id;
    results[i].tool_name = calls[i].name;
  }
}

// A question that is not yet in the agent's words is put into them.
Message as_task(Message asked, const Prompts& prompts) {
  Question question{.text = text_of(asked.parts)};
  if (question.text.starts_with(prompts.render("question.text", {{"text", ""}}))) return asked;
  for (const Part& part : asked.parts) {
    if (part.image) question.images.push_back(part.image);
  }
  return agent_task(question, prompts);
}

Trace trace_of(const Json& chat, const Prompts& prompts) {
  // In a chat that has no shape, and so is not forge's, a version means something else.
  if (!text_at(chat, "/shape").empty() && integer_at(chat, "/version") > forge::trace_version)
    throw too_new("it");
  Trace trace;
  auto& [messages, schema, tools] = trace.conversation;
  for (const Json& tool : array_at(chat, "/tools")) {
    tools.push_back({as_text(json_at(tool, "/function/name")),
                     as_text(json_at(tool, "/function/description")),
                     json_at(tool, "/function/parameters")});
    if (tools.back().name.empty()) throw bad_input("a tool has no function.name");
  }
  if (!tools.empty()) messages.push_back(agent_rules({}, prompts, false));
  const auto first = messages.size();
  for (const Json& json : array_at(chat, "/messages")) {
    Message message = read_message(json, messages.size());
    if (message.role == Role::System) continue;
    if (message.role == Role::Assistant) {
      const auto turn = std::ranges::count(messages, Role::Assistant, &Message::role);
      const auto shown =
          static_cast<std::size_t>(integer_at(chat, fmt::format("/tools_shown/{}", turn)));
      if (number_at(json, "/weight") != 0) {
        trace.learnt[messages.size()] = shown > 0 ? std::min(shown, tools.size()) : tools.size();
      }
    }
    messages.push_back(std::move(message));
  }
  if (messages.size() < first + 2 || messages[first].role != Role::User) {
    throw bad_input("\"messages\" must hold a user's question, and then the assistant's work");
  }
  messages[first] = as_task(std::move(messages[first]), prompts);
  for (std::size_t place = first; place < messages.size(); ++place) {
    if (messages[place].role == Role::Tool) continue;
    if (tools.empty() && !messages[place].tool_calls.empty()) {
      throw bad_input("it calls tools, and declares none in \"tools\"");
    }
    pair_results(trace.conversation, place);
    if (std::ranges::any_of(results_after(trace.conversation, place), &Message::is_error)) {
      trace.learnt.erase(place);
    }
  }
  return trace;
}

// In text a turn makes one call, so parallel calls become turns of their own.
Trace with_calls_as_text(const Trace& trace, const Prompts& prompts) {
  const auto& [messages, schema, declared] = trace.conversation;
  const auto shown = trace.learnt.empty() ? declared.size() : trace.learnt.begin()->second;
  std::vector<Tool> tools(shown);
  std::vector<const Tool*> listed(shown);
  for (std::size_t i = 0; i < shown; ++i) {
    tools[i] = {.name = declared[i].name,
                .description = declared[i].description,
                .schema = declared[i].parameters};
    listed[i] = &tools[i];
  }
  Trace text{{{agent_rules(listed, prompts, true)}}};
  auto& written = text.conversation.messages;
  const auto write = [&](Message message, std::size_t place) {
    if (trace.learnt.contains(place)) text.learnt[written.size()] = 0;
    written.push_back(std::move(message));
  };
  for (std::size_t place = 1; place < messages.size(); ++place) {
    const Message& message = messages[place];
    const auto results = results_after(trace.conversation, place);
    if (message.role == Role::Tool) continue;
    if (results.empty()) write({message.role, message.parts}, place);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const ToolCall& call = message.tool_calls.at(i);
      const auto action = fmt::format(
          "{}\nAction: {{\"tool\": {}, \"arguments\": {}}}", i == 0 ? text_of(message.parts) : "",
          dump_json(Json(call.name)), dump_json(read_arguments(Json(call.arguments))));
      write({Role::Assistant, {{std::string(trim(action))}}}, place);
      written.push_back(text_observation(text_of(results[i].parts), prompts));
      std::ranges::copy_if(results[i].parts, std::back_inserter(written.back().parts),
                           [](const Part& part) { return !!part.image; });
    }
  }
  return text;
}

}  // namespace

void read_traces(Store& store, const Run& run, const TakeTrace& take) {
  for (const EpisodeRow& row : list_episodes(store, run.id)) {
    if (row.outcome != Outcome::Correct) continue;
    take(trace_of(store, state_from_json(parse_json(episode_text(store, run.id, row)).value())));
  }
}

void read_traces(const Path& file, const Prompts& prompts, const TakeTrace& take,
                 const std::stop_token& stop) {
  const auto take_right = [&](const Record& record) {
    if (text_at(record.fields, "/split") == "test") return;
    if (json_at(record.fields, "/correct") != Json(false)) take(trace_of(record.fields, prompts));
  };
  read_records(file, take_right, {.stop = stop});
}

Example example_of(const Trace& trace, const Prompts& prompts, bool text_tools) {
  const auto& [messages, schema, tools] = trace.conversation;
  if (text_tools && !tools.empty())
    return example_of(with_calls_as_text(trace, prompts), prompts, true);
  Example example;
  for (const auto& [place, shown] : trace.learnt) {
    // The last round's reply leaves the conversation if it has no text.
    if (messages[place].role != Role::Assistant) continue;
    Request request{.messages = {std::from_range, std::span(messages).first(place)},
                    .tools = {std::from_range, std::span(tools).first(shown)}};
    example.utterances.push_back({std::move(request), messages[place]});
  }
  return example;
}

}  // namespace orrery
