#include "forge/task.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "forge/graph.hpp"
#include "forge/numbers.hpp"

namespace orrery::forge {
namespace {

constexpr std::size_t option_count = 4;
// Options are further apart than the grader's tolerance, and than any rounding.
constexpr double option_gap = 0.15;

std::string with_subscript(std::string symbol, std::size_t number) {
  constexpr std::array digits{"₀", "₁", "₂", "₃", "₄", "₅", "₆", "₇", "₈", "₉"};
  for (const char digit : fmt::to_string(number)) symbol += digits.at(digit - '0');
  return symbol;
}

std::string stated(const Json& value, std::string_view unit) {
  if (const auto number = number_at(value, "")) return quantity_text(*number, unit);
  if (!value.is_array()) return as_text(value);
  std::vector<std::string> items;
  for (const auto& item : value.get_array()) items.push_back(stated(item, ""));
  return fmt::format("[{}]{}{}", fmt::join(items, ", "), unit.empty() ? "" : " ", unit_text(unit));
}

// The scene's text, with a symbol for each linked slot.
std::string describe(Task& task, const Part& part) {
  return fill_slots(part.scene->text, [&](std::string_view name, std::string_view member) {
    const auto index = part.scene->slot_named(name);
    const Slot& slot = part.scene->slots[index];
    if (const auto& link = part.links[index]) {
      const auto& symbol = std::ranges::find(task.results, *link, &Result::link)->symbol;
      if (member.empty() || slot.unit.empty()) return symbol;
      return fmt::format("({}/{})", symbol, unit_text(slot.unit));
    }
    const Json& value = task.givens.emplace_back(member_of(part.values[index], member));
    return stated(value, member.empty() ? slot.unit : "");
  });
}

bool states(const std::vector<double>& numbers, double value, double tolerance) {
  return std::ranges::any_of(numbers,
                             [&](double n) { return is_near(n, std::abs(value), tolerance); });
}

bool is_missing(const Json& given, std::string_view text, const std::vector<double>& numbers) {
  if (const auto number = number_at(given, "")) return !states(numbers, *number, 1e-9);
  if (given.is_string()) return !lower(text).contains(lower(given.get_string()));
  return std::ranges::any_of(array_at(given, ""),
                             [&](const Json& item) { return is_missing(item, text, numbers); });
}

// Another result of the same part, a unit left unconverted, or a lost factor.
std::optional<double> mistaken_answer(const Program& program, Dice& dice, Instance& tools) {
  const auto index = dice.below(program.parts.size());
  const Part& part = program.parts[index];
  if (dice.chance(0.2)) {
    const Link other{0, dice.below(program.parts[0].scene->finds.size())};
    if (program.find(other).unit == program.find(program.goal()).unit) return program.number(other);
  }
  if (part.values.empty()) return {};
  const auto slot = dice.below(part.values.size());
  const auto value = number_at(part.values[slot], "");
  if (!value) return {};
  if (const auto& link = part.links[slot]; link && dice.chance(0.5)) {
    const Link other{link->part, dice.below(program.parts[link->part].scene->finds.size())};
    const auto wrong = program.value_for(part.scene->slots[slot], other);
    return wrong ? answer_with(program, index, slot, *wrong, tools) : std::nullopt;
  }
  return answer_with(program, index, slot, *value * dice.pick(std::array{0.1, 0.5, 2.0, 10.0}),
                     tools);
}

}  // namespace

std::string Task::value_text(Link link) const {
  const auto number = program.number(link);
  return number ? quantity_text(rounded(*number, 4), program.find(link).unit) : "";
}

Task write_task(Program made, const Prompts& prompts, Instance& tools) {
  Task task{.program = std::move(made)};
  const Program& program = task.program;
  const Find& asked = program.find(program.goal());
  const auto order = program.order();
  std::string all_texts;
  for (const auto& part : program.parts) all_texts += part.scene->text;
  std::vector<std::string> paragraphs;
  if (order.size() > 1) paragraphs.push_back(prompts.render("forge.opening"));
  for (std::size_t place = 1; place <= order.size(); ++place) {
    const auto index = order[place - 1];
    const Part& part = program.parts[index];
    auto text = (order.size() > 1 ? fmt::format("({}) ", place) : "") + describe(task, part);
    for (const Link link : program.used(index)) {
      const Find& find = program.find(link);
      std::string symbol;
      for (auto number = place; index != 0 && all_texts.contains(symbol); ++number) {
        symbol = with_subscript(find.symbol, number);
      }
      all_texts += symbol;
      task.results.push_back({link, symbol, place});
      text += ' ' + (index == 0 ? prompts.render("forge.find", {{"what", find.what}})
                                : prompts.render("forge.define",
                                                 {{"symbol", symbol}, {"what", find.what}}));
    }
    paragraphs.push_back(std::move(text));
    if (const CallPattern& figure = part.scene->figure; figure.tool) {
      const auto drawn = tools.call(figure.tool->name, arguments_of(figure, program, index));
      if (drawn.is_error) throw bad_input("the figure of {}: {}", part.scene->name, drawn.text);
      task.question.images = drawn.images;
    }
  }
  task.question.text = fmt::to_string(fmt::join(paragraphs, "\n\n"));
  task.question.unit = asked.unit;
  task.question.discipline = program.parts[0].scene->discipline;
  task.gold = {rounded(program.number(program.goal()).value(), 6), AnswerKind::Quantity};
  return task;
}

std::optional<std::string> wording_fault(const Task& task, std::string_view text,
                                         const Toolbox& toolbox) {
  const auto numbers = numbers_in(text);
  for (const auto& given : task.givens) {
    if (is_missing(given, text, numbers)) return "it does not state " + stated(given, "");
  }
  auto added = numbers;
  std::erase_if(added,
                [own = numbers_in(task.question.text)](double n) { return states(own, n, 1e-9); });
  for (const auto& result : task.results) {
    const auto value = task.program.number(result.link);
    // A small count is in most texts by chance.
    if (!value || (*value == std::round(*value) && std::abs(*value) <= 12)) continue;
    // A given may be close to a result by chance too, but not a number that a writer has added.
    if (states(numbers, *value, 1e-6) || states(added, *value, 0.02)) {
      return "it gives away " + task.program.find(result.link).what;
    }
  }
  // A name of one word is also a word of the science.
  for (const auto& tool : toolbox.tools()) {
    if (text.contains('_') && tool.name.contains('_') && text.contains(tool.name))
      return "it names " + tool.name;
  }
  return {};
}

void add_options(Task& task, Dice& dice, Instance& tools) {
  const double answer = task.program.number(task.program.goal()).value();
  std::vector<double> values{answer};
  for (int attempt = 0; values.size() < option_count; ++attempt) {
    // Mistakes are made on top of one another too, or the answer would be the option in the middle.
    const double base = dice.pick(values) / answer;
    const auto wrong = attempt < 16 ? mistaken_answer(task.program, dice, tools)
                                    : answer * dice.pick(std::array{0.25, 0.5, 2.0, 4.0});
    if (!wrong || std::abs(std::log10(std::abs(*wrong / answer))) > 2) continue;
    const auto is_close = [&](double other) { return is_near(other, *wrong * base, option_gap); };
    if (std::ranges::none_of(values, is_close)) values.push_back(*wrong * base);
  }
  dice.shuffle(values);
  for (const double value : values) {
    if (value == answer)
      task.gold = {Json(std::string{option_letter(task.question.options.size())}),
                   AnswerKind::Choice};
    task.question.options.push_back(quantity_text(rounded(value, 3), task.question.unit));
  }
  task.question.unit.clear();
}

JsonObject to_json(const Task& task) {
  const Question& question = task.question;
  const Program& program = task.program;
  JsonObject json{{"id", question.id}, {"question", question.text}};
  if (!question.options.empty())
    json["options"] = JsonArray(question.options.begin(), question.options.end());
  json["answer"] = task.gold.answer;
  json["kind"] = name_of(task.gold.kind.value());
  json["unit"] = question.unit;
  json["discipline"] = question.discipline;
  json["level"] = level_name(program.parts.size());
  json["shape"] = program.shape();
  JsonArray tools, scenes, sub_questions;
  for (const auto index : program.order()) {
    tools.emplace_back(program.parts[index].scene->call.tool->name);
    scenes.emplace_back(program.parts[index].scene->name);
  }
  for (const auto& [link, symbol, place] : task.results) {
    const auto value = program.number(link);
    if (!value) continue;
    const Find& find = program.find(link);
    sub_questions.push_back(JsonObject{{"part", place},
                                       {"symbol", symbol},
                                       {"find", find.what},
                                       {"answer", rounded(*value, 6)},
                                       {"unit", find.unit}});
  }
  json["tool_expected"] = std::move(tools);
  json["scenes"] = std::move(scenes);
  json["sub_questions"] = std::move(sub_questions);
  return json;
}

}  // namespace orrery::forge
