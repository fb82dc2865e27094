#include "evaluation/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace orrery {
namespace {

constexpr double bytes_a_token = 3.5;
constexpr double figure_tokens = 1000;
constexpr std::int64_t solution_tokens = 1000;
constexpr std::int64_t decision_tokens = 400;

double mean_question_tokens(std::span<const Item> items) {
  double tokens = 0;
  for (const auto& item : items) {
    std::size_t bytes = item.question.text.size();
    for (const auto& option : item.question.options) bytes += option.size() + 4;
    tokens += double(bytes) / bytes_a_token + double(item.figures.size()) * figure_tokens;
  }
  return tokens / static_cast<double>(items.size());
}

// What a mean call to an expert reads of other experts' replies, in replies.
double peers_read(const Method& method) {
  if (method.kind == Method::Kind::SelfConsistency && method.merge) {
    return method.samples / (method.samples + 1.0);
  }
  if (method.kind != Method::Kind::Debate) return 0;
  const double calls = method.agents * method.rounds + 1;
  return method.agents * (calls - method.agents) / calls;
}

}  // namespace

Report estimate_bill(std::span<const Item> items, int epochs, const Method& method,
                     const ModelOpener& models, const Prompts& prompts) {
  const auto episodes = static_cast<double>(items.size()) * epochs;
  const double question = mean_question_tokens(items);
  Table table{.header = {"model", "calls", "likely", "at its output limit"}};
  JsonArray lines;
  Money likely;
  Money high;
  const auto add = [&](const std::string& name, Method::Calls calls, std::string_view rules,
                       double replies_read, std::int64_t usual_output) {
    const ModelSpec spec = models.resolve(name);
    const auto bill = [&](double count, std::int64_t output) {
      const double input = question + double(prompts.render(rules).size()) / bytes_a_token +
                           replies_read * double(output);
      const Money each = spec.price.cost({.input = std::llround(input), .output = output});
      return Money::from_usd(spec.api == Api::Recorded ? 0 : each.usd() * count * episodes);
    };
    const Money usual = bill(calls.usual, std::min(usual_output, spec.max_output_tokens));
    const Money most = bill(calls.most, spec.max_output_tokens);
    const auto count = std::llround(calls.usual * episodes);
    likely += usual;
    high += most;
    lines.push_back(
        JsonObject{{"name", name}, {"calls", count}, {"estimated_cost_usd", usual.usd()}});
    table.rows.push_back({name, fmt::to_string(count), format_as(usual), format_as(most)});
  };

  const bool led = method.has_orchestrator();
  if (led)
    add(models.orchestrator(), method.calls_to_orchestrator(), "orchestrator.rules", 1,
        decision_tokens);
  const auto used = method.experts_used(models.experts().size());
  for (std::size_t i = 0; i < used; ++i) {
    add(models.experts()[i], method.calls_to_expert(i, used),
        led ? "expert.rules" : "expert.solver_rules", peers_read(method), solution_tokens);
  }
  Table summary{
      .title = "Dry run: nothing was called",
      .rows = {
          {"Questions", fmt::to_string(items.size())},
          {"Likely bill", fmt::format("{}, if an expert's reply is {} tokens with its thinking",
                                      likely, solution_tokens)},
          {"High bill",
           fmt::format("{}, if every step is taken and every reply runs to its limit", high)},
          {"Not counted", "replies already stored, which are free, and a judge"},
          {"To measure", "run it with --limit 20; the whole run reuses those replies"}}};
  return {.json = {{"dry_run", true},
                   {"questions", items.size()},
                   {"estimated_cost_usd", likely.usd()},
                   {"high_cost_usd", high.usd()},
                   {"spent_usd", 0},
                   {"models", std::move(lines)}},
          .tables = {std::move(summary), std::move(table)}};
}

}  // namespace orrery
