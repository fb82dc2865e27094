#include "policies/router_file.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace orrery::routing {
namespace {

constexpr std::string_view format_name = "orrery-router";
constexpr std::size_t max_file_bytes = 1 << 20;
constexpr double max_number = 1e9;

double rounded(double number) { return *number_at(*parse_json(fmt::format("{:.4g}", number)), ""); }

JsonArray rounded(std::span<const double> numbers) {
  JsonArray array;
  for (const double number : numbers)
    array.push_back(std::abs(number) < 1e-7 ? 0 : rounded(number));
  return array;
}

double read_number(const Json& json, const std::string& pointer, double least, double most) {
  const auto number = number_at(json, pointer);
  if (number && *number >= least && *number <= most) return *number;
  throw bad_input("{} must be a number from {} to {}", pointer, least, most);
}

void read_numbers(const Json& json, const std::string& pointer, std::span<double> numbers) {
  if (array_at(json, pointer).size() != numbers.size()) {
    throw bad_input("{} must have {} numbers", pointer, numbers.size());
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = read_number(json, fmt::format("{}/{}", pointer, i), -max_number, max_number);
  }
}

RoutedExpert read_expert(const Json& json, const std::string& at, const Router& router) {
  RoutedExpert expert{
      .name = std::string(text_at(json, at + "/name")),
      .model = std::string(text_at(json, at + "/model")),
      .input_price = read_number(json, at + "/price/input", 0, max_number),
      .output_price = read_number(json, at + "/price/output", 0, max_number),
      .accuracy = read_number(json, at + "/accuracy", 0, 1),
      .cost_usd = read_number(json, at + "/cost_usd", 0, max_number),
      .reliability = Weights(1 + Traits().size() + router.disciplines.size() + Cues().size())};
  if (expert.name.empty() ||
      std::ranges::contains(router.experts, expert.name, &RoutedExpert::name))
    throw bad_input("{} needs a name of its own", at);
  read_numbers(json, at + "/usual_cues", expert.usual_cues);
  read_numbers(json, at + "/reliability", expert.reliability);
  return expert;
}

void read_stage(const Json& json, const std::string& at, Router& router) {
  const auto read_index = [&](const std::string& pointer) {
    return std::size_t(read_number(json, pointer, 0, double(router.experts.size()) - 1));
  };
  ExpertSet asked = 0;
  for (std::size_t i = 0; i < array_at(json, at + "/asked").size(); ++i) {
    asked |= only_expert(read_index(fmt::format("{}/asked/{}", at, i)));
  }
  Stage stage{.belief = Weights(asked == 0 ? 0 : candidate_features + std::popcount(asked))};
  read_numbers(json, at + "/belief", stage.belief);
  if (!json_at(json, at + "/gates").is_array()) throw bad_input("{}/gates must be a list", at);
  stage.gates.resize(array_at(json, at + "/gates").size());
  for (Gate& gate : stage.gates) {
    const auto gate_at = fmt::format("{}/gates/{}", at, &gate - stage.gates.data());
    gate.expert = read_index(gate_at + "/ask");
    if (holds(asked, gate.expert)) throw bad_input("{} asks an expert twice", gate_at);
    read_numbers(json, gate_at + "/gain", gate.weights);
  }
  if (!router.stages.emplace(asked, std::move(stage)).second)
    throw bad_input("{} repeats a stage", at);
}

}  // namespace

Json to_json(const Router& router) {
  JsonArray experts;
  for (const auto& expert : router.experts) {
    experts.push_back(JsonObject{
        {"name", expert.name},
        {"model", expert.model},
        {"price", JsonObject{{"input", expert.input_price}, {"output", expert.output_price}}},
        {"accuracy", rounded(expert.accuracy)},
        {"cost_usd", rounded(expert.cost_usd)},
        {"usual_cues", rounded(expert.usual_cues)},
        {"reliability", rounded(expert.reliability)}});
  }
  JsonArray stages;
  for (const auto& [set, stage] : router.stages) {
    JsonArray gates;
    for (const Gate& gate : stage.gates) {
      gates.push_back(JsonObject{{"ask", gate.expert}, {"gain", rounded(gate.weights)}});
    }
    const auto asked = members(set);
    stages.push_back(JsonObject{{"asked", JsonArray(asked.begin(), asked.end())},
                                {"belief", rounded(stage.belief)},
                                {"gates", std::move(gates)}});
  }
  return JsonObject{
      {"format", format_name},
      {"version", router_version},
      {"max_cost_usd", router.max_cost_usd},
      {"max_calls", router.max_calls},
      {"tolerance", router.tolerance},
      {"disciplines", JsonArray(router.disciplines.begin(), router.disciplines.end())},
      {"usual_traits", rounded(router.usual_traits)},
      {"experts", std::move(experts)},
      {"belief", rounded(router.belief)},
      {"stages", std::move(stages)}};
}

Router router_from_json(const Json& json) {
  Router router{.tolerance = read_number(json, "/tolerance", 0, 1),
                .max_cost_usd = read_number(json, "/max_cost_usd", 0, max_number),
                .max_calls = int(read_number(json, "/max_calls", 1, max_routed_experts)),
                .belief = Weights(candidate_features)};
  for (const auto& name : array_at(json, "/disciplines"))
    router.disciplines.push_back(as_text(name));
  read_numbers(json, "/usual_traits", router.usual_traits);
  read_numbers(json, "/belief", router.belief);
  const auto experts = array_at(json, "/experts").size();
  if (experts == 0 || experts > max_routed_experts) {
    throw bad_input("/experts must list from 1 to {}", max_routed_experts);
  }
  for (std::size_t i = 0; i < experts; ++i) {
    router.experts.push_back(read_expert(json, fmt::format("/experts/{}", i), router));
  }
  for (std::size_t i = 0; i < array_at(json, "/stages").size(); ++i) {
    read_stage(json, fmt::format("/stages/{}", i), router);
  }
  if (!router.stages.contains(0) || router.stages[0].gates.empty()) {
    throw bad_input("/stages names no expert to ask first");
  }
  for (const auto& [asked, stage] : router.stages) {
    for (const Gate& gate : stage.gates) {
      if (router.stages.contains(asked | only_expert(gate.expert))) continue;
      throw bad_input("/stages lacks the one after asking {}", router.experts[gate.expert].name);
    }
  }
  return router;
}

Router read_router(const Path& file) {
  const auto json = parse_json(read_text(file, max_file_bytes));
  if (json && text_at(*json, "/format") != format_name) {
    throw bad_input("{} is not a router; `orrery train router` writes one", file.string());
  }
  if (json && integer_at(*json, "/version") > router_version) throw too_new(file.string());
  try {
    if (!json) throw bad_input("{}", json.error());
    read_number(*json, "/version", router_version, router_version);
    return router_from_json(*json);
  } catch (const Error& error) {
    throw bad_input("the router {} is damaged: {}; fit it again with `orrery train router`",
                    file.string(), error.what());
  }
}

}  // namespace orrery::routing
