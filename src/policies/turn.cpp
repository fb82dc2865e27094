#include "policies/turn.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "episode/expert.hpp"
#include "episode/tool_use.hpp"
#include "policies/action_format.hpp"

namespace orrery {
namespace {

constexpr std::size_t short_answer_bytes = 200;

// Fields are folded or indented, so that an expert's or a tool's text cannot pass for another step.
std::string history_entry(const State& state, int number, const Turn& turn,
                          const Prompts& prompts) {
  const Step& step = state.step(number);
  if (const CallTool* call = step.tool_call()) {
    return prompts.render(
        step.result->is_error ? "orchestrator.failed_tool_step" : "orchestrator.tool_step",
        {{"number", fmt::to_string(number)},
         {"tool", collapse_space(call->tool)},
         {"arguments", dump_json(call->arguments)},
         {"result", replace_all(step.result->text, "\n", "\n  ")}});
  }
  const Delegate& delegate = *step.delegation();
  const Finding& finding = step.finding;
  const auto instruction = delegate.view == View::SubQuestion
                               ? collapse_space(delegate.instruction)
                               : prompts.render("orchestrator.whole_question");
  const auto answer = collapse_space(finding.answer);
  return prompts.render(
      step.usable() ? "orchestrator.step" : "orchestrator.failed_step",
      {{"number", fmt::to_string(number)},
       {"model", delegate.model},
       {"instruction", instruction},
       {"answer", turn.is_short ? clip(answer, short_answer_bytes) : answer},
       {"evidence", collapse_space(finding.evidence)},
       {"confidence", finding.confidence ? fmt::format("{:.2f}", *finding.confidence) : "-"}});
}

// After one failed call, or two replies that were cut off or refused.
bool is_withdrawn(const State& state, std::string_view expert) {
  int strikes = 0;
  for (const auto& step : state.steps) {
    if (step.call && step.call->model == expert && mishap(*step.call))
      strikes += step.call->reply ? 1 : 2;
  }
  return strikes >= 2;
}

std::string offer(const std::vector<const ModelSpec*>& experts, const Prompts& prompts) {
  std::vector<std::string> lines;
  for (const ModelSpec* spec : experts) {
    std::vector<std::string_view> pools(spec->pools.size());
    std::ranges::transform(spec->pools, pools.begin(), name_of<Pool>);
    const auto price =
        prompts.render(spec->price.is_free() ? "orchestrator.free" : "orchestrator.price",
                       {{"input", fmt::to_string(spec->price.rates.input)},
                        {"output", fmt::to_string(spec->price.rates.output)}});
    lines.push_back(
        prompts.render("orchestrator.expert", {{"name", spec->name},
                                               {"pools", fmt::to_string(fmt::join(pools, ", "))},
                                               {"price", price}}));
  }
  return prompts.render("orchestrator.offer",
                        {{"experts", fmt::to_string(fmt::join(lines, "\n"))}});
}

std::string directive(const State& state, const Turn& turn, const Prompts& prompts) {
  constexpr std::array keys{"orchestrator.first_turn", "orchestrator.conflict_turn",
                            "orchestrator.open_turn", "orchestrator.forced_turn"};
  return prompts.render(keys.at(static_cast<std::size_t>(turn.kind)),
                        {{"first", fmt::to_string(turn.conflict.first)},
                         {"second", fmt::to_string(turn.conflict.second)},
                         {"format", answer_format(state.question, prompts)}});
}

const auto& tool_briefing(const Question& question, const Context& context) {
  if (!context.briefing) {
    const auto tools = first_tools(question, context.tools.toolbox(), tools_shown_to_orchestrator);
    context.briefing = {tools, list_tools(tools, context.prompts)};
  }
  return *context.briefing;
}

}  // namespace

Turn plan_turn(const State& state, const Context& context, int max_steps) {
  Turn turn{.tools = tool_briefing(state.question, context).first,
            .is_short = context.prompts.render("orchestrator.action_format") == "short"};
  turn.offered = experts_on_offer(context, [&](const Model& expert) {
    return (!is_blind(expert) || state.question.images.empty()) &&
           !is_withdrawn(state, expert.spec().name);
  });
  const bool has_findings = !usable_steps(state).empty();
  if (state.next_turn() >= max_steps || turn.offered.empty() ||
      (context.branch.must_submit && has_findings)) {
    turn.kind = Turn::Kind::Forced;
  } else if (!has_findings) {
    turn.kind = Turn::Kind::First;
  } else if (const auto conflict = open_conflict(state)) {
    turn.kind = Turn::Kind::Conflict;
    turn.conflict = *conflict;
  }
  return turn;
}

Request orchestrator_request(const State& state, const Turn& turn, const Context& context) {
  const Prompts& prompts = context.prompts;
  const Model& orchestrator = *context.roster.orchestrator;
  Message system{Role::System, {{prompts.render("orchestrator.rules")}}};
  if (!turn.tools.empty()) {
    system.parts.push_back({prompts.render("orchestrator.tool_rules")});
    system.parts.push_back({prompts.render("tools.argument_guide")});
  }
  std::vector<const ModelSpec*> listed;
  if (turn.is_short) {
    for (const auto& expert : context.roster.experts) listed.push_back(&expert->spec());
    system.parts.push_back({offer(listed, prompts)});
  }
  system.parts.back().ends_stable_prefix = true;
  Message user{Role::User, question_parts(state.question, true, prompts)};
  if (is_blind(orchestrator) && !state.question.images.empty()) {
    std::erase_if(user.parts, [](const Part& part) { return part.image != nullptr; });
    user.parts.push_back({prompts.render(
        "orchestrator.unseen_figures", {{"count", fmt::to_string(state.question.images.size())}})});
  }
  add_files_note(user.parts, state.question, prompts);
  if (!turn.tools.empty()) user.parts.push_back({tool_briefing(state.question, context).second});
  for (int number = 1; number <= state.size(); ++number) {
    user.parts.push_back({history_entry(state, number, turn, prompts)});
    add_pictures(user.parts, state, number, orchestrator, prompts);
  }
  user.parts.back().ends_stable_prefix = true;
  if (turn.may_delegate() && turn.offered != listed) {
    user.parts.push_back({offer(turn.offered, prompts)});
  }
  user.parts.push_back({directive(state, turn, prompts)});
  Request request{.schema = action_schema(state, turn, context)};
  request.messages.push_back(std::move(system));
  request.messages.push_back(std::move(user));
  return request;
}

}  // namespace orrery
