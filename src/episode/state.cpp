#include "episode/state.hpp"

#include "base/text.hpp"

namespace orrery {
namespace {

std::string string_at(const Json& json, std::string_view pointer) {
  return std::string(text_at(json, pointer));
}

std::vector<int> numbers_at(const Json& json, std::string_view pointer) {
  std::vector<int> numbers;
  for (const auto& number : array_at(json, pointer)) numbers.push_back(number.to_number<int>());
  return numbers;
}

JsonObject to_json(const Delegate& delegate) {
  JsonObject json{{"action", "delegate_task"},
                  {"model", delegate.model},
                  {"view", name_of(delegate.view)},
                  {"instruction", delegate.instruction},
                  {"task_type", name_of(delegate.task_type)}};
  if (delegate.checks) json["checks"] = delegate.checks;
  if (!delegate.peers.empty())
    json["peers"] = JsonArray(delegate.peers.begin(), delegate.peers.end());
  return json;
}

JsonObject to_json(const CallTool& call) {
  JsonObject json{{"action", "call_tool"}, {"tool", call.tool}};
  json["arguments"] = call.arguments;
  if (!call.call_id.empty()) json["call_id"] = call.call_id;
  return json;
}

JsonObject to_json(const Submit& submit) {
  JsonObject json{{"action", "submit"},
                  {"ending", name_of(submit.ending)},
                  {"answer", submit.answer},
                  {"text", submit.text},
                  {"evidence_steps", JsonArray(submit.evidence.begin(), submit.evidence.end())},
                  {"would_overturn", submit.would_overturn},
                  {"cross_check", submit.cross_check}};
  if (submit.confidence) json["confidence"] = *submit.confidence;
  return json;
}

Step step_from_json(const Json& json) {
  Step step{.turn = static_cast<int>(integer_at(json, "/turn")),
            .action = {.reasoning = string_at(json, "/reasoning")}};
  for (const auto& call : array_at(json, "/deliberation")) {
    step.deliberation.push_back(call_from_json(call));
  }
  if (text_at(json, "/action") == "submit") {
    step.action.what = Submit{.ending = from_name<Ending>(text_at(json, "/ending")).value(),
                              .answer = string_at(json, "/answer"),
                              .text = string_at(json, "/text"),
                              .evidence = numbers_at(json, "/evidence_steps"),
                              .would_overturn = string_at(json, "/would_overturn"),
                              .cross_check = string_at(json, "/cross_check"),
                              .confidence = number_at(json, "/confidence")};
    return step;
  }
  step.finding = {.ending = from_name<Ending>(text_at(json, "/finding/ending")).value(),
                  .answer = string_at(json, "/finding/answer"),
                  .evidence = string_at(json, "/finding/evidence"),
                  .confidence = number_at(json, "/finding/confidence")};
  if (text_at(json, "/action") == "call_tool") {
    step.action.what = CallTool{string_at(json, "/tool"), json_at(json, "/arguments"),
                                string_at(json, "/call_id")};
    step.result = tool_result_from_json(json_at(json, "/result"));
    return step;
  }
  step.action.what = Delegate{.model = string_at(json, "/model"),
                              .view = from_name<View>(text_at(json, "/view")).value(),
                              .instruction = string_at(json, "/instruction"),
                              .task_type = from_name<TaskType>(text_at(json, "/task_type")).value(),
                              .peers = numbers_at(json, "/peers"),
                              .checks = static_cast<int>(integer_at(json, "/checks"))};
  step.call = call_from_json(json_at(json, "/call"));
  return step;
}

}  // namespace

Money Step::cost() const {
  Money total = call ? call->cost : Money{};
  for (const auto& own : deliberation) total += own.cost;
  return total;
}

std::optional<Finding> mishap(const Call& call) {
  if (!call.reply) return Finding{.ending = Ending::Failed, .evidence = call.reply.error().message};
  if (call.reply->finish == Finish::Truncated) {
    return Finding{.ending = Ending::Truncated, .evidence = "cut off at its output limit"};
  }
  if (call.reply->finish == Finish::Blocked) {
    const auto reason = clip(trim(call.reply->text), 300);
    return Finding{.ending = Ending::Blocked,
                   .evidence = reason.empty() ? "refused" : "refused: " + reason};
  }
  return std::nullopt;
}

std::vector<const Call*> calls_of(const State& state) {
  std::vector<const Call*> calls;
  for (const auto& step : state.steps) {
    for (const auto& call : step.deliberation) calls.push_back(&call);
    if (step.call) calls.push_back(&*step.call);
  }
  return calls;
}

const Failure* fatal_failure(const State& state) {
  if (!state.submission() || state.submission()->ending != Ending::Failed) return nullptr;
  const Failure* last = nullptr;
  for (const Call* call : calls_of(state)) {
    if (!call->reply) last = &call->reply.error();
  }
  return last;
}

Json to_json(const Question& question) {
  JsonObject json{{"id", question.id}, {"text", question.text}};
  json["options"] = JsonArray(question.options.begin(), question.options.end());
  json["multiple"] = question.multiple;
  json["unit"] = question.unit;
  json["discipline"] = question.discipline;
  if (!question.files.empty())
    json["files"] = JsonArray(question.files.begin(), question.files.end());
  if (!question.answer_shape.empty()) json["answer_shape"] = question.answer_shape;
  auto& images = json["images"].emplace_array();
  for (const auto& image : question.images) images.emplace_back(image->hash);
  return json;
}

Json to_json(const Step& step) {
  JsonObject json = std::visit([](const auto& what) { return to_json(what); }, step.action.what);
  json["reasoning"] = step.action.reasoning;
  json["turn"] = step.turn;
  json["cost_usd"] = step.cost().usd();
  if (step.call || step.result) {
    auto& finding = json["finding"].emplace_object();
    finding["ending"] = name_of(step.finding.ending);
    finding["answer"] = step.finding.answer;
    finding["evidence"] = step.finding.evidence;
    if (step.finding.confidence) finding["confidence"] = *step.finding.confidence;
  }
  if (step.call) json["call"] = to_json(*step.call);
  if (step.result) json["result"] = to_json(*step.result);
  auto& deliberation = json["deliberation"].emplace_array();
  for (const auto& call : step.deliberation) deliberation.push_back(to_json(call));
  return json;
}

Json to_json(const State& state) {
  JsonObject json;
  json["question"] = to_json(state.question);
  auto& steps = json["steps"].emplace_array();
  for (const auto& step : state.steps) steps.push_back(to_json(step));
  return json;
}

State state_from_json(const Json& json) {
  State state{.question = {.id = string_at(json, "/question/id"),
                           .text = string_at(json, "/question/text"),
                           .multiple = flag_at(json, "/question/multiple"),
                           .unit = string_at(json, "/question/unit"),
                           .discipline = string_at(json, "/question/discipline"),
                           .answer_shape = string_at(json, "/question/answer_shape")}};
  for (const auto& option : array_at(json, "/question/options")) {
    state.question.options.push_back(as_text(option));
  }
  for (const auto& step : array_at(json, "/steps")) state.steps.push_back(step_from_json(step));
  return state;
}

}  // namespace orrery
