#include "evaluation/grader.hpp"

#include <algorithm>

#include "episode/model_json.hpp"
#include "episode/record.hpp"
#include "evaluation/judge.hpp"
#include "evaluation/tool_metrics.hpp"
#include "grading/lenient.hpp"

namespace orrery {
namespace {

Json to_json(const Gold& gold) {
  JsonObject json;
  json["answer"] = gold.answer;
  if (gold.kind) json["kind"] = name_of(*gold.kind);
  if (!gold.steps.empty()) json["steps"] = JsonArray(gold.steps.begin(), gold.steps.end());
  return json;
}

// The step whose whole reply the policy passed on as its answer, if it did that.
const Step* passed_on(const State& state) {
  if (!state.steps.back().deliberation.empty()) return nullptr;
  const auto& evidence = state.submission()->evidence;
  if (!evidence.empty()) return &state.step(evidence.front());
  return state.size() == 2 ? &state.step(1) : nullptr;
}

// The reply itself where there is one, so that it is graded just as `orrery grade` would.
std::string graded_text(const State& state) {
  if (const Step* step = passed_on(state)) return step->call->reply->text;
  if (!state.submission()->text.empty()) return state.submission()->text;
  const auto& answer = state.submission()->answer;
  return answer.empty() ? "" : fmt::format("\\boxed{{{}}}", answer);
}

std::string reasoning_of(const State& state) {
  if (const Step* step = passed_on(state)) return step->call->reply->text;
  std::string text;
  for (const auto& step : state.steps) {
    text += step.action.reasoning + '\n';
    if (step.result) text += fmt::format("{}: {}\n\n", step.source(), step.result->text);
    if (!step.usable() || step.result) continue;
    text += fmt::format("{}\n{}\n{}\n\n", step.delegation()->instruction, step.finding.evidence,
                        step.finding.answer);
  }
  return text;
}

bool has_text(Ending ending) { return ending == Ending::Answered || ending == Ending::NoAnswer; }

Outcome outcome_of(Verdict::Kind kind) {
  constexpr std::array outcomes{Outcome::Correct, Outcome::Wrong, Outcome::NoAnswer,
                                Outcome::Unjudged};
  return outcomes.at(static_cast<std::size_t>(kind));
}

}  // namespace

Json Grader::settings(const Prompts& prompts) const {
  JsonObject json{{"tolerance", rules.tolerance}};
  if (scoring != Scoring::Strict) json["scoring"] = name_of(scoring);
  if (judge) {
    json["judge"] = describe(*judge);
    json["scores_reasoning"] = scores_reasoning;
    json["prompts"] = prompts.to_json({"judge"});
  }
  return json;
}

EpisodeRow Grader::row(const State& state, Money cost, const Gold& gold, const Prompts& prompts,
                       Caller& caller) const {
  EpisodeRow row = episode_row(state, cost, {{"gold", to_json(gold)}});
  std::optional<Judge> judging;
  if (judge) judging.emplace(*judge, prompts, caller);
  JsonObject grading;
  const auto graded = [&](std::string_view text) {
    Verdict verdict = grade(text, state.question, gold, rules);
    if (scoring == Scoring::Authors && !state.question.answer_shape.empty()) {
      // The rules have found the object among the reply's others.
      if (const auto answer = find_json_object(verdict.extracted, {})) {
        verdict = grade_leniently(*answer, state.question, gold.answer, rules);
      }
    }
    if (judging && judging->settle(verdict, state.question, gold, rules.tolerance)) {
      grading["judged"] = true;
    }
    return verdict;
  };

  if (const Submit* submit = state.submission(); submit && has_text(submit->ending)) {
    const Verdict verdict = graded(graded_text(state));
    row.outcome = outcome_of(verdict.kind);
    if (!verdict.extracted.empty()) row.answer = verdict.extracted;
    grading["reason"] = verdict.reason;
    if (!verdict.fields.empty()) {
      grading["field_score"] = verdict.score();
      grading["fields_unjudged"] = verdict.undecided_share();
    }
    if (judging && scores_reasoning && !gold.steps.empty()) {
      const auto score = judging->score_reasoning(reasoning_of(state), state.question, gold);
      if (score) grading["reasoning_score"] = *score;
    }
  } else if (submit) {
    grading["reason"] = state.steps.back().action.reasoning;
    if (scores_reasoning && !gold.steps.empty()) grading["reasoning_score"] = 0;
  }

  if (!state.question.answer_shape.empty()) {
    // An episode that gave no answer has no field right.
    for (const auto* share : {"field_score", "fields_unjudged"}) grading.emplace(share, 0);
  }
  if (auto use = summarize_tool_use(state); !use.is_null()) grading["tool_use"] = std::move(use);

  JsonArray experts;
  for (const auto& step : state.steps) {
    if (!grades_each_expert || !step.call) continue;
    const auto outcome = has_text(step.finding.ending)
                             ? name_of(outcome_of(graded(step.call->reply->text).kind))
                             : name_of(step.finding.ending);
    experts.push_back(JsonObject{{"outcome", outcome}, {"cost_usd", step.call->cost.usd()}});
  }
  if (!experts.empty()) grading["experts"] = std::move(experts);

  const auto lost = std::ranges::count_if(calls_of(state), [](auto* call) { return !call->reply; });
  if (lost > 0) grading["failed_calls"] = lost;
  if (judging) {
    row.cost += judging->cost();
    grading["judge_cost_usd"] = judging->cost().usd();
    if (judging->failure()) {
      row.outcome = Outcome::Failed;
      grading["reason"] = "the judge: " + judging->failure()->message;
    }
  }
  row.grading = dump_json(grading);
  return row;
}

Gold gold_from_json(const Json& json) {
  Gold gold{.answer = json_at(json, "/answer"),
            .kind = from_name<AnswerKind>(text_at(json, "/kind"))};
  for (const auto& step : array_at(json, "/steps")) gold.steps.push_back(as_text(step));
  return gold;
}

Money judge_cost(const Json& grading) {
  return Money::from_usd(number_at(grading, "/judge_cost_usd").value_or(0));
}

}  // namespace orrery
