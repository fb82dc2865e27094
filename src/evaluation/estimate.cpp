#include "evaluation/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include "episode/tool_use.hpp"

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

// The mean over an even sample of the items, since each is shown other tools.
Load lead_load(std::span<const Item> items, const Method& method, const ModelSpec& leader,
               const Prompts& prompts, const Toolbox* toolbox) {
  constexpr std::size_t sample_size = 50;
  const MethodKind::Lead& lead = *method.kind().lead;
  const auto sample = items | std::views::stride(items.size() / sample_size + 1);
  Load load;
  std::size_t bytes = 0;
  for (const Item& item : sample) {
    std::vector<Tool> declared;
    declared.reserve(item.tools.size());
    for (const auto& tool : item.tools) {
      declared.push_back({.name = tool.name,
                          .description = tool.description,
                          .schema = JsonObject{{"properties", tool.parameters}}});
    }
    const auto shown = toolbox ? first_tools(item.question, *toolbox, lead.tools_shown)
                               : declared | std::views::take(lead.tools_shown) |
                                     std::views::transform([](const Tool& tool) { return &tool; }) |
                                     std::ranges::to<std::vector>();
    load = lead.load(method, leader, shown, prompts);
    bytes += load.briefing_bytes;
  }
  load.briefing_bytes = bytes / sample.size();
  return load;
}

}  // namespace

Report estimate_bill(std::span<const Item> items, int epochs, const Method& method,
                     const ModelOpener& models, const Prompts& prompts, const Toolbox* toolbox) {
  const auto episodes = static_cast<double>(items.size()) * epochs;
  const double question = mean_question_tokens(items);
  Table table{.header = {"model", "calls", "likely", "at its output limit"}};
  JsonArray lines;
  Money likely;
  Money high;
  const auto add = [&](const ModelSpec& spec, const Load& load, std::int64_t usual_output) {
    const auto bill = [&](Load::Calls calls, std::int64_t output) {
      const double input = question + double(load.briefing_bytes) / bytes_a_token +
                           calls.replies_read * double(output);
      const Money each = spec.price.cost({.input = std::llround(input), .output = output});
      return Money::from_usd(spec.is_recorded() ? 0 : each.usd() * calls.count * episodes);
    };
    const Money usual = bill(load.usual, std::min(usual_output, spec.max_output_tokens));
    const Money most = bill(load.most, spec.max_output_tokens);
    const auto count = std::llround(load.usual.count * episodes);
    likely += usual;
    high += most;
    lines.push_back(
        JsonObject{{"name", spec.name}, {"calls", count}, {"estimated_cost_usd", usual.usd()}});
    table.rows.push_back({spec.name, fmt::to_string(count), format_as(usual), format_as(most)});
  };

  const bool led = method.has_orchestrator();
  if (led) {
    const ModelSpec leader = models.resolve(models.orchestrator());
    add(leader, lead_load(items, method, leader, prompts, toolbox), decision_tokens);
  }
  const auto used = method.experts_used(models.experts().size());
  for (std::size_t i = 0; i < used; ++i) {
    Load load = method.kind().expert_load(method, i, used);
    load.briefing_bytes = prompts.render(led ? "expert.rules" : "expert.solver_rules").size();
    add(models.resolve(models.experts()[i]), load, solution_tokens);
  }
  Table summary{
      .title = "Dry run: nothing was called",
      .rows = {
          {"Questions", fmt::to_string(items.size())},
          {"Likely bill", fmt::format("{}, if an expert's reply is {} tokens with its thinking",
                                      likely, solution_tokens)},
          {"High bill",
           fmt::format("{}, if every step is taken and every reply runs to its limit", high)},
          {"Not counted", "replies already stored, which are free; tools' results; a judge"},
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
