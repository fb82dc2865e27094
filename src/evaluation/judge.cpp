#include "evaluation/judge.hpp"

#include "base/text.hpp"
#include "episode/model_json.hpp"
#include "episode/schema.hpp"

namespace orrery {

Json Judge::ask(std::string rules, std::string material, std::string_view field,
                std::string_view type) {
  const SchemaWriter write{model_.spec().schema};
  const Request request{
      .messages = {{Role::System, {{std::move(rules)}}}, {Role::User, {{std::move(material)}}}},
      .schema = write.object({{"reason", write.text(400)}, {field, JsonObject{{"type", type}}}})};
  const Call call = caller_.call(model_, request);
  if (calls_.insert(call.key).second) cost_ += call.cost;
  if (!call.reply) failure_ = call.reply.error();
  if (mishap(call)) return nullptr;
  return find_json_object(call.reply->text, {field}).value_or(nullptr);
}

bool Judge::settle(Verdict& verdict, const Question& question, const Gold& gold, double tolerance) {
  using Kind = Verdict::Kind;
  if (verdict.kind != Kind::Undecided) return false;
  const auto judged = [&](std::string_view expected, std::string_view found) {
    const Json reply =
        ask(prompts_.render("judge.rules", {{"tolerance", fmt::format("{:g}%", tolerance * 100)}}),
            prompts_.render("judge.answer",
                            {{"question", question.text}, {"gold", expected}, {"answer", found}}),
            "correct", "boolean");
    if (!json_at(reply, "/correct").is_bool()) return Kind::Undecided;
    verdict.reason = clip(text_at(reply, "/reason"), 400);
    return flag_at(reply, "/correct") ? Kind::Correct : Kind::Wrong;
  };
  if (verdict.fields.empty()) {
    const auto expected = as_text(gold.answer) + (question.unit.empty() ? "" : ' ' + question.unit);
    verdict.kind = judged(expected, verdict.extracted);
    return verdict.kind != Kind::Undecided;
  }
  for (auto& field : verdict.fields) {
    if (field.kind != Kind::Undecided) continue;
    field.kind = judged(field.path + ": " + field.expected, field.path + ": " + field.found);
  }
  verdict.add_up_fields();
  return verdict.kind != Kind::Undecided;
}

std::optional<double> Judge::score_reasoning(std::string_view reasoning, const Question& question,
                                             const Gold& gold) {
  std::string steps;
  for (const auto& step : gold.steps) steps += fmt::format("- {}\n", step);
  const Json reply = ask(prompts_.render("judge.reasoning_rules"),
                         prompts_.render("judge.reasoning", {{"question", question.text},
                                                             {"steps", trim(steps)},
                                                             {"reasoning", reasoning}}),
                         "score", "integer");
  const auto score = number_at(reply, "/score");
  return score >= 0 && score <= 10 ? std::optional(*score / 10) : std::nullopt;
}

}  // namespace orrery
