#include "policies/agent.hpp"

#include "episode/expert.hpp"
#include "episode/model_json.hpp"
#include "episode/support.hpp"
#include "episode/tool_use.hpp"
#include "grading/answer.hpp"
#include "policies/method.hpp"

namespace orrery {
namespace {

// More than any task of SciAgentBench has, so that there the agent is shown them all.
constexpr std::size_t tools_shown_to_agent = 16;

Message observation(const State& state, int number, const Context& context, bool text_tools) {
  const Step& step = state.step(number);
  Message message{Role::Tool, {{step.result->text}}};
  if (text_tools) {
    message = text_observation(step.result->text, context.prompts);
  } else {
    message.tool_call_id = step.tool_call()->call_id;
    message.tool_name = step.source();
    message.is_error = step.result->is_error;
  }
  if (step.result->images.empty()) return message;
  add_pictures(message.parts, state, number, *context.roster.orchestrator, context.prompts);
  return message;
}

}  // namespace

Request agent_conversation(const State& state, const Context& context, bool text_tools) {
  const Prompts& prompts = context.prompts;
  const Toolbox& toolbox = context.tools.toolbox();
  const auto tools = first_tools(state.question, toolbox, tools_shown_to_agent);
  Request request;
  auto& messages = request.messages;
  if (!tools.empty()) messages.push_back(agent_rules(tools, prompts, text_tools));
  if (!text_tools) {
    for (const Tool* tool : with_found_tools(tools, state, toolbox)) {
      request.tools.push_back({tool->name, tool->description, tool->schema});
    }
  }

  messages.push_back(agent_task(state.question, prompts));
  for (int number = 1; number <= state.size(); ++number) {
    for (const auto& call : state.step(number).deliberation)
      messages.push_back(as_message(*call.reply));
    messages.push_back(observation(state, number, context, text_tools));
  }
  if (!tools.empty()) messages.back().parts.back().ends_stable_prefix = true;
  return request;
}

namespace {

std::vector<Action> tool_calls(const Reply& reply, bool text_tools) {
  std::vector<Action> actions;
  if (!text_tools) {
    for (const auto& call : reply.tool_calls) {
      actions.push_back({CallTool{call.name, read_arguments(Json(call.arguments)), call.id},
                         actions.empty() ? reply.text : ""});
    }
  } else if (const auto json = find_json_object(reply.text, {"tool"})) {
    actions.push_back(
        {CallTool{as_text(json_at(*json, "/tool")), read_arguments(json_at(*json, "/arguments"))},
         reply.text});
  }
  return actions;
}

Action conclusion(const State& state, const Call& call) {
  if (const auto problem = mishap(call)) return give_up(call.model, *problem);
  const auto& text = call.reply->text;
  const auto answer = extract_answer(text, state.question);
  return {Submit{.ending = answer ? Ending::Answered : Ending::NoAnswer,
                 .answer = answer.value_or(""),
                 .text = text,
                 .evidence = usable_steps(state)},
          answer ? text : call.model + ": its last reply holds no answer"};
}

Decision decide(const State& state, const Context& context, int max_rounds, bool text_tools) {
  Model& model = *context.roster.orchestrator;
  Request request = agent_conversation(state, context, text_tools);
  Decision decision{.deliberation = {context.caller.call(model, request, context.branch.draw)}};
  if (!mishap(decision.deliberation.back())) {
    const Reply& reply = *decision.deliberation.back().reply;
    if (state.next_turn() < max_rounds && !context.tools.toolbox().tools().empty()) {
      decision.actions = tool_calls(reply, text_tools);
      if (!decision.actions.empty()) return decision;
    }
    if (!state.question.answer_shape.empty()) {
      // Calls of the last round are not run, so only its text joins the conversation.
      if (!reply.text.empty()) request.messages.push_back({Role::Assistant, {{reply.text}}});
      const auto format = answer_format(state.question, context.prompts);
      request.messages.push_back(
          {Role::User, {{context.prompts.render("agent.restate", {{"format", format}})}}});
      decision.deliberation.push_back(context.caller.call(model, request, context.branch.draw));
    }
  }
  decision.actions.push_back(conclusion(state, decision.deliberation.back()));
  return decision;
}

bool calls_in_text(const Method& method, const ModelSpec& agent) {
  return method.text_tools || !agent.function_calling;
}

Policy agent_policy(const Method& method, const Roster& roster) {
  return [rounds = method.max_rounds, in_text = calls_in_text(method, roster.orchestrator->spec())](
             const State& state, const Context& context) {
    return decide(state, context, rounds, in_text);
  };
}

Load agent_load(const Method& method, const ModelSpec& agent, const std::vector<const Tool*>& tools,
                const Prompts& prompts) {
  if (tools.empty()) return {};
  const bool in_text = calls_in_text(method, agent);
  std::string briefing;
  for (const Part& part : agent_rules(tools, prompts, in_text).parts) briefing += part.text;
  for (const Tool* tool : tools) {
    if (!in_text) briefing += tool->name + tool->description + dump_json(tool->schema);
  }
  // Each request holds all earlier replies.
  const auto conversation = [](double rounds) { return Load::Calls{rounds, (rounds - 1) / 2}; };
  return {conversation(std::min(4, method.max_rounds)), conversation(method.max_rounds),
          briefing.size()};
}

const Registered<MethodKind> agent_method{{
    .name = "agent",
    .flags = {"--max-rounds", "--text-tools"},
    .policy = agent_policy,
    .settings =
        [](const Method& method, const Roster& roster) {
          return JsonObject{{"max_rounds", method.max_rounds},
                            {"text_tools", calls_in_text(method, roster.orchestrator->spec())}};
        },
    .most_experts = [](const Method&) { return 0UZ; },
    .lead = {{tools_shown_to_agent, agent_load}},
}};

}  // namespace

Message agent_rules(const std::vector<const Tool*>& tools, const Prompts& prompts,
                    bool text_tools) {
  Message rules{Role::System,
                {{prompts.render("agent.rules")}, {prompts.render("tools.argument_guide")}}};
  if (text_tools) {
    rules.parts.push_back({prompts.render("agent.text_calls")});
    rules.parts.push_back({list_tools(tools, prompts)});
  }
  return rules;
}

Message agent_task(const Question& question, const Prompts& prompts) {
  Message asking{Role::User, question_parts(question, true, prompts)};
  add_files_note(asking.parts, question, prompts);
  // The shape of an answer in parts would give the steps of the solution away, so it comes later.
  const auto format = question.answer_shape.empty() ? answer_format(question, prompts)
                                                    : prompts.render("question.open_answer");
  asking.parts.push_back({prompts.render("agent.task", {{"format", format}})});
  return asking;
}

Message text_observation(std::string_view result, const Prompts& prompts) {
  return {Role::User, {{prompts.render("agent.observation", {{"result", result}})}}};
}

}  // namespace orrery
