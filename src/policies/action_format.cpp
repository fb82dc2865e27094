#include "policies/action_format.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "episode/model_json.hpp"
#include "episode/schema.hpp"
#include "episode/tool_use.hpp"
#include "grading/answer.hpp"

namespace orrery {
namespace {

using Reason = Rejection::Reason;

// In the short format, an action has just the fields that it cannot do without.
Json action_object(const SchemaWriter& write, const JsonObject& fields, const Turn& turn) {
  if (!turn.is_short) return write.object(fields);

  const auto* instruction =
      std::ranges::all_of(turn.offered, &ModelSpec::is_recorded) ? "" : "instruction";
  JsonObject needed;
  for (const auto* name : {"action", "model", instruction, "tool", "arguments", "final_answer"}) {
    if (const Json* schema = fields.if_contains(name)) needed[name] = *schema;
  }
  return write.object(std::move(needed));
}

JsonObject delegate_fields(const SchemaWriter& write, const std::vector<std::string_view>& models,
                           Json checks) {
  const auto task_types = names(TaskType{});
  return {{"model", SchemaWriter::one_of(models)},
          {"instruction", write.text(600)},
          {"task_type", SchemaWriter::one_of({task_types.begin(), task_types.end()})},
          {"checks", std::move(checks)}};
}

JsonObject submit_fields(const SchemaWriter& write, Json evidence_steps, Json final_answer) {
  return {{"evidence_steps", std::move(evidence_steps)},
          {"would_overturn", write.text(300)},
          {"cross_check", write.text(300)},
          {"final_answer", std::move(final_answer)}};
}

Json strict_schema(const SchemaWriter& write, const Roster& roster, const Turn& turn) {
  std::vector<std::string_view> models;
  models.reserve(roster.experts.size());
  for (const auto& expert : roster.experts) models.emplace_back(expert->spec().name);
  const Json integer = JsonObject{{"type", "integer"}};
  std::vector<std::string_view> actions{"delegate_task", "submit"};
  // A strict schema cannot hold an object of any shape, so the arguments come as JSON text.
  JsonObject tool_fields;
  if (!turn.tools.empty()) {
    actions.emplace_back("call_tool");
    tool_fields = {{"tool", write.text(0)}, {"arguments", write.text(0)}};
  }
  JsonObject fields{{"reasoning", write.text(0)}, {"action", SchemaWriter::one_of(actions)}};
  for (const auto& optional :
       {delegate_fields(write, models, integer), tool_fields,
        submit_fields(write, JsonObject{{"type", "array"}, {"items", integer}}, write.text(0))}) {
    for (const auto& [name, schema] : optional) fields[name] = SchemaWriter::or_null(schema);
  }
  return action_object(write, fields, turn);
}

Json final_answer_grammar(const SchemaWriter& write, const Question& question) {
  if (!question.answer_shape.empty()) return JsonObject{{"type", "string"}};
  // With a bound of 2000 or more, llama.cpp drops the whole grammar.
  if (question.options.empty() || question.multiple) return write.text(1500);
  std::vector<std::string> boxes(question.options.size());
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    boxes[i] = fmt::format("\\boxed{{{}}}", option_letter(i));
  }
  return SchemaWriter::one_of({boxes.begin(), boxes.end()});
}

// Names and plain types only: a tool's own schema may hold what no grammar can.
Json arguments_grammar(const Tool& tool) {
  JsonObject properties;
  for (const auto& [name, schema] : object_at(tool.schema, "/properties")) {
    const Json& type = json_at(schema, "/type");
    properties[name] = type.is_null() ? JsonObject() : JsonObject{{"type", type}};
  }
  return JsonObject{{"type", "object"},
                    {"properties", std::move(properties)},
                    {"required", array_at(tool.schema, "/required")},
                    {"additionalProperties", false}};
}

Json grammar_schema(const SchemaWriter& write, const State& state, const Turn& turn,
                    const Toolbox& toolbox) {
  const auto action = [&](std::string_view name, const JsonObject& own) {
    JsonObject fields{{"reasoning", write.text(800)}, {"action", SchemaWriter::one_of({name})}};
    for (const auto& [key, schema] : own) fields[key] = schema;
    return action_object(write, fields, turn);
  };
  const auto any_of = [](JsonArray values) {
    JsonObject schema;
    schema["enum"] = std::move(values);
    return schema;
  };
  const auto usable = usable_steps(state);
  JsonArray allowed;
  if (turn.may_delegate()) {
    std::vector<std::string_view> models;
    models.reserve(turn.offered.size());
    for (const ModelSpec* spec : turn.offered) models.emplace_back(spec->name);
    JsonArray checks(usable.begin(), usable.end());
    checks.emplace_back(nullptr);
    allowed.push_back(action("delegate_task", delegate_fields(write, models, any_of(checks))));
  }
  if (turn.may_call_tool()) {
    for (const Tool* tool : with_found_tools(turn.tools, state, toolbox)) {
      allowed.push_back(action("call_tool", {{"tool", SchemaWriter::one_of({tool->name})},
                                             {"arguments", arguments_grammar(*tool)}}));
    }
  }
  if (turn.may_submit()) {
    JsonObject steps{{"type", "array"}, {"minItems", 1}, {"maxItems", usable.size()}};
    steps["items"] = any_of(JsonArray(usable.begin(), usable.end()));
    allowed.push_back(
        action("submit", submit_fields(write, steps, final_answer_grammar(write, state.question))));
  }
  if (allowed.size() == 1) return allowed.front();
  JsonObject either;
  either["anyOf"] = std::move(allowed);
  return either;
}

std::string field(const Json& json, std::string_view name) {
  return std::string(trim(as_text(json_at(json, fmt::format("/{}", name)))));
}

bool names_usable_step(const State& state, std::int64_t number) {
  return number >= 1 && number <= state.size() && state.step(static_cast<int>(number)).usable();
}

std::expected<Delegate, Rejection> read_delegate(const Json& json, const State& state,
                                                 const Turn& turn) {
  if (!turn.may_delegate()) return std::unexpected(Rejection{Reason::MustSubmit});
  Delegate delegate{
      .model = field(json, "model"),
      .view = View::SubQuestion,
      .instruction = field(json, "instruction"),
      .task_type = from_name<TaskType>(field(json, "task_type")).value_or(TaskType::SciReasoning)};
  const auto expert = std::ranges::find(turn.offered, delegate.model, &ModelSpec::name);
  if (expert == turn.offered.end()) return std::unexpected(Rejection{Reason::UnknownModel});
  if ((*expert)->is_recorded()) {
    delegate = {delegate.model};  // Its one reply is to the whole question.
  } else if (delegate.instruction.empty()) {
    return std::unexpected(Rejection{Reason::Incomplete, "instruction"});
  }
  const auto came_to_nothing = [&](const Step& step) {
    return step.call && mishap(*step.call) && step.call->model == delegate.model &&
           step.delegation()->instruction == delegate.instruction;
  };
  if (std::ranges::any_of(state.steps, came_to_nothing))
    return std::unexpected(Rejection{Reason::Repeated});
  if (const auto checks = integer_at(json, "/checks"); names_usable_step(state, checks)) {
    delegate.checks = static_cast<int>(checks);
  }
  if (turn.kind == Turn::Kind::Conflict) delegate.checks = turn.conflict.first;
  return delegate;
}

std::expected<CallTool, Rejection> read_call(const Json& json, const Turn& turn) {
  if (turn.tools.empty()) return std::unexpected(Rejection{Reason::NotAnAction});
  if (!turn.may_call_tool()) return std::unexpected(Rejection{Reason::MustSubmit});
  CallTool call{field(json, "tool"), read_arguments(json_at(json, "/arguments"))};
  if (call.tool.empty()) return std::unexpected(Rejection{Reason::Incomplete, "tool"});
  return call;
}

std::expected<Submit, Rejection> read_submit(const Json& json, const State& state,
                                             const Turn& turn) {
  if (!turn.may_submit()) return std::unexpected(Rejection{Reason::MustDelegate});
  const auto given = field(json, "final_answer");
  auto answer = extract_answer(given, state.question);
  const bool is_marked = answer && given.contains("\\boxed");
  // The field holds nothing but the answer, so an open-ended one needs no marker, and loses no
  // part.
  const bool has_parts =
      is_marked
          ? given.find("\\boxed") != given.rfind("\\boxed") && !answer->starts_with("(a) ")
          : (given.contains('\n') || given.contains(". ")) && !lower(given).contains("answer");
  if (state.question.options.empty() && !given.empty() && (!answer || has_parts)) answer = given;
  if (!answer) return std::unexpected(Rejection{Reason::Incomplete, "final_answer"});
  for (const auto* name : {"reasoning", "would_overturn", "cross_check"}) {
    if (turn.kind != Turn::Kind::Forced && json.as_object().contains(name) &&
        field(json, name).empty()) {
      return std::unexpected(Rejection{Reason::Incomplete, name});
    }
  }
  Submit submit{.answer = std::move(*answer),
                .text = is_marked || has_parts ? given : "",
                .would_overturn = field(json, "would_overturn"),
                .cross_check = field(json, "cross_check")};
  const JsonArray& cited = array_at(json, "/evidence_steps");
  for (const int number : usable_steps(state)) {
    if (cited.empty() || std::ranges::contains(cited, Json(number)))
      submit.evidence.push_back(number);
  }
  if (submit.evidence.empty() && turn.kind != Turn::Kind::Forced) {
    return std::unexpected(Rejection{Reason::Incomplete, "evidence_steps"});
  }
  return submit;
}

}  // namespace

Json action_schema(const State& state, const Turn& turn, const Context& context) {
  const SchemaWriter write{context.roster.orchestrator->spec().schema};
  return write.support == SchemaSupport::Grammar
             ? grammar_schema(write, state, turn, context.tools.toolbox())
             : strict_schema(write, context.roster, turn);
}

std::string write_action(const JsonObject& values, const State& state, const Turn& turn,
                         const Context& context) {
  Json schema = action_schema(state, turn, context);
  if (schema.is_null()) {
    schema = grammar_schema({SchemaSupport::Grammar}, state, turn, context.tools.toolbox());
  }
  const Json* chosen = &schema;
  for (const Json& allowed : array_at(schema, "/anyOf")) {
    if (json_at(allowed, "/properties/action/enum/0") == values.at("action")) chosen = &allowed;
  }
  JsonObject reply;
  for (const auto& property : object_at(*chosen, "/properties")) {
    const Json* value = values.if_contains(property.key());
    reply[property.key()] = value ? *value : Json();
  }
  return dump_json(reply);
}

std::expected<Action, Rejection> read_action(std::string_view reply, const State& state,
                                             const Turn& turn) {
  const Json json = find_json_object(reply, {"action"}).value_or(nullptr);
  const auto with_reasoning = [&](auto what) {
    return Action{std::move(what), field(json, "reasoning")};
  };
  const auto kind = lower(field(json, "action"));
  if (kind == "delegate_task") return read_delegate(json, state, turn).transform(with_reasoning);
  if (kind == "call_tool") return read_call(json, turn).transform(with_reasoning);
  if (kind == "submit") return read_submit(json, state, turn).transform(with_reasoning);
  return std::unexpected(Rejection{Reason::NotAnAction});
}

}  // namespace orrery
