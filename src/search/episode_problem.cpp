#include "search/episode_problem.hpp"

#include <algorithm>
#include <semaphore>

#include "episode/tool_use.hpp"

namespace orrery {
namespace {

// Each branch that calls a tool starts workers of its own.
constexpr std::ptrdiff_t most_workspaces = 16;
std::counting_semaphore<most_workspaces> free_workspaces{most_workspaces};

class WorkspaceTurn {
 public:
  WorkspaceTurn() { free_workspaces.acquire(); }
  WorkspaceTurn(const WorkspaceTurn&) = delete;
  WorkspaceTurn& operator=(const WorkspaceTurn&) = delete;
  ~WorkspaceTurn() { free_workspaces.release(); }
};

// Equal just when `step` would make the same call.
std::string request_name(const State& state, DrawId from, const Delegate& delegate,
                         const Roster& roster) {
  if (roster.find_expert(delegate.model)->spec().is_recorded()) return delegate.model;
  const auto repeats = std::ranges::count_if(state.steps, [&](const Step& step) {
    return step.delegation() && same_request(*step.delegation(), delegate);
  });
  return dump_json(JsonArray{delegate.model, name_of(delegate.view), delegate.instruction,
                             name_of(delegate.task_type), repeats,
                             delegate.peers.empty() ? start_state : from});
}

Move describe(const Decision& decision, const State& state, DrawId from, const Roster& roster) {
  Move move{.by_rule = decision.by_rule};
  for (const Action& action : decision.actions) {
    if (const auto* delegate = std::get_if<Delegate>(&action.what)) {
      move.purchase += request_name(state, from, *delegate, roster);
      move.text += delegate->instruction;
    } else if (const auto* call = std::get_if<CallTool>(&action.what)) {
      move.text += call->tool + ' ' + dump_json(call->arguments);
    } else {
      const auto& submit = std::get<Submit>(action.what);
      move.ends = true;
      move.meaning = fmt::format("{} {}", name_of(submit.ending), submit.answer);
    }
  }
  if (!move.ends) move.meaning = move.purchase + move.text;
  return move;
}

// All that the grader reads of an ended episode: the submit, or the reply that it passes on.
std::string submitted(const State& state) {
  const Submit& submit = *state.submission();
  JsonArray name{name_of(submit.ending), submit.answer, submit.text};
  if (state.steps.back().deliberation.empty() && state.size() > 1) {
    const auto& call = state.step(submit.evidence.empty() ? 1 : submit.evidence.front()).call;
    if (call) name.emplace_back(purchase_of(*call));
  }
  return dump_json(name);
}

// A failed call, a provider's refusal and an unjudged answer say nothing about the policy.
bool is_scored(Outcome outcome) {
  return outcome != Outcome::Failed && outcome != Outcome::Blocked && outcome != Outcome::Unjudged;
}

}  // namespace

EpisodeProblem::EpisodeProblem(const Evaluation& evaluation, const Player& player, const Item& item,
                               Caller& caller, Embedder& embedder, double cost_weight)
    : evaluation_(evaluation),
      player_(player),
      gold_(item.gold),
      question_(item.with_figures()),
      toolbox_(player.tools(item).toolbox),
      caller_(caller),
      embedder_(embedder),
      cost_weight_(cost_weight) {}

EpisodeProblem::Drawn& EpisodeProblem::drawn(DrawId draw) {
  const std::scoped_lock lock(mutex_);
  return drawn_[draw];
}

State EpisodeProblem::state_after(DrawId draw) {
  if (draw == start_state) return {question_};
  const Drawn& last = drawn(draw);
  State state = state_after(last.from);
  state.steps.append_range(last.turn.steps);
  return state;
}

Context EpisodeProblem::context(Instance& tools) const {
  return {player_.roster, evaluation_.prompts, caller_, tools, player_.repeats_failed_calls};
}

void EpisodeProblem::account_for(const Call& call, int& count) {
  const std::scoped_lock lock(mutex_);
  if (!call.reply) {
    bill_.failure = fmt::format("{}: {}", call.model, call.reply.error().message);
    if (call.reply.error().kind != Failure::Kind::Rejected) throw TreeSetback(bill_.failure);
  } else if (billed_.insert(purchase_of(call)).second) {
    ++count;
    bill_.cost += call.cost;
    if (call.cost > Money{}) ++bill_.paid_calls;
  }
}

Move EpisodeProblem::propose(DrawId state, const Offer& offer, DrawId draw) {
  evaluation_.gateway.throw_if_halted();
  const State before = state_after(state);
  Instance tools = open_instance(toolbox_, caller_);
  Context prompted = context(tools);
  prompted.branch = {draw, offer.pool, offer.must_end};
  Decision decision = player_.policy(before, prompted);
  for (const Call& call : decision.deliberation) account_for(call, bill_.policy_calls);
  Move move = describe(decision, before, state, player_.roster);
  drawn(draw) = {state, std::move(decision)};
  return move;
}

// A branch has a workspace of its own, which the journal of its earlier tool calls restores.
void EpisodeProblem::carry_out(State& state, Decision decision) {
  const bool calls_tool = std::ranges::any_of(decision.actions, [](const Action& action) {
    return std::holds_alternative<CallTool>(action.what);
  });
  std::optional<WorkspaceTurn> turn;
  Instance tools = open_instance(toolbox_, caller_);
  if (calls_tool) {
    turn.emplace();
    State earlier{question_};
    for (Step again : state.steps) {
      if (again.tool_call()) run_tool(earlier, again, context(tools));
      earlier.steps.push_back(std::move(again));
    }
  }
  step(state, std::move(decision), context(tools));
}

Outcome EpisodeProblem::outcome_of(const State& state) {
  std::unique_lock lock(mutex_);
  Grade& grade = grades_[submitted(state)];
  lock.unlock();
  const std::scoped_lock grading(grade.mutex);
  if (grade.outcome) return *grade.outcome;
  const auto row = evaluation_.grader.row(state, {}, gold_, evaluation_.prompts, caller_);
  if (row.outcome == Outcome::Failed && !fatal_failure(state)) {
    throw TreeSetback(as_text(json_at(parse_json(row.grading).value(), "/reason")));
  }
  lock.lock();
  // Equal answers are judged by one call.
  if (row.cost > Money{} && billed_.insert("judge " + row.answer).second) {
    bill_.cost += row.cost;
    ++bill_.paid_calls;
  }
  return grade.outcome.emplace(row.outcome);
}

Consequence EpisodeProblem::play(DrawId draw) {
  Drawn& played = drawn(draw);
  State state = state_after(played.from);
  const int before = state.size();
  carry_out(state, std::move(played.decision));
  NodeTurn& turn = played.turn;
  turn.steps.assign(state.steps.begin() + before, state.steps.end());
  for (const Step& step : turn.steps) {
    if (!step.call) continue;
    account_for(*step.call, bill_.expert_calls);
    if (!step.call->reply) turn.outcome = Outcome::Failed;
  }
  if (state.submission()) turn.outcome = outcome_of(state);
  if (!turn.outcome || !is_scored(*turn.outcome)) return {.ends = turn.outcome.has_value()};
  Money cost;
  for (const Step& step : state.steps) cost += step.cost();
  const bool correct = turn.outcome == Outcome::Correct;
  return {true, (correct ? 1 : 0) - cost_weight_ * cost.usd(), correct};
}

SearchTree EpisodeProblem::take_tree(Tree nodes) {
  const auto& orchestrator = player_.roster.orchestrator;
  SearchTree tree{question_, orchestrator ? orchestrator->identity() : "", std::move(nodes)};
  for (const Node& node : tree.nodes) tree.turns.push_back(std::move(drawn_[node.draw].turn));
  return tree;
}

}  // namespace orrery
