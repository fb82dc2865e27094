#include "training/demonstration.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "grading/answer.hpp"
#include "policies/action_format.hpp"

namespace orrery {
namespace {

// Gives one reply to anything.
class Script final : public Model {
 public:
  explicit Script(std::string reply) : reply_(std::move(reply)) {}
  const ModelSpec& spec() const override { return spec_; }
  std::string identity() const override { return "script " + reply_; }
  std::expected<Reply, Failure> send(const Request&, const CallContext&) override {
    return Reply{.text = reply_};
  }

 private:
  ModelSpec spec_{.name = "demonstration"};
  std::string reply_;
};

// An expert that saw no options names the thing, and not its letter.
std::optional<std::string> answer_of(const Step& step, const Question& question) {
  const std::string& found = step.finding.answer;
  if (question.options.empty() || step.delegation()->view != View::SubQuestion) return found;
  const auto option = std::ranges::find_if(question.options, [&](const std::string& text) {
    return compare_answers(found, text, {}) == Agreement::Same;
  });
  if (option == question.options.end()) return std::nullopt;
  return std::string(1, option_letter(option - question.options.begin()));
}

// Empty if there is nothing more to show.
JsonObject next_action(const State& state, const Turn& turn, const Context& context) {
  const auto shown = [&](const char* field) {
    return context.prompts.render(fmt::format("orchestrator.shown_{}", field));
  };
  if (const auto heard = usable_steps(state); !heard.empty()) {
    const auto answer = answer_of(state.step(heard.front()), state.question);
    if (!answer) return {};
    return {{"action", "submit"},
            {"reasoning", shown("reasoning")},
            {"evidence_steps", JsonArray(1, heard.front())},
            {"would_overturn", shown("would_overturn")},
            {"cross_check", shown("cross_check")},
            {"final_answer", fmt::format("\\boxed{{{}}}", *answer)}};
  }
  auto unasked = turn.offered;
  std::erase_if(unasked, [&](const ModelSpec* spec) {
    return std::ranges::contains(state.steps, spec->name, &Step::source);
  });
  if (!turn.may_delegate() || unasked.empty()) return {};
  const auto random =
      digest_prefix(sha256(dump_json(JsonArray{context.caller.draw(), state.size()})));
  return {{"action", "delegate_task"},
          {"reasoning", shown("reasoning")},
          {"model", unasked[random % unasked.size()]->name},
          {"instruction", shown("instruction")},
          {"task_type", name_of(TaskType::SciReasoning)}};
}

}  // namespace

Policy demonstration_policy(int max_steps) {
  return [max_steps](const State& state, const Context& context) -> Decision {
    const Turn turn = plan_turn(state, context, max_steps);
    if (const JsonObject values = next_action(state, turn, context); !values.empty()) {
      const auto reply = write_action(values, state, turn, context);
      if (auto action = read_action(reply, state, turn)) {
        Script script(reply);
        return {{std::move(*action)},
                {context.caller.call(script, orchestrator_request(state, turn, context))}};
      }
    }
    return {{give_up("demonstration", {.evidence = "there is no answer to copy"})}};
  };
}

}  // namespace orrery
