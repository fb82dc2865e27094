#include "search/signal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "search/samples.hpp"

namespace orrery {
namespace {

constexpr std::array billed_counts{"paid_calls", "expert_calls", "policy_calls"};
constexpr std::array grown_counts{
    "nodes",  "leaves",      "correct_leaves", "unscored_leaves",          "delegations",
    "groups", "tied_groups", "samples",        "informative_expert_calls", "informative_samples"};

std::string share_of(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return "0";
  return fmt::format("{} ({})", part, percent(double(part) / double(whole)));
}

}  // namespace

Json measure_signal(const SearchTree& tree, const Bill& bill) {
  std::map<std::string, std::int64_t> counts{{"paid_calls", bill.paid_calls},
                                             {"expert_calls", bill.expert_calls},
                                             {"policy_calls", bill.policy_calls},
                                             {"nodes", std::ssize(tree.nodes) - 1}};
  for (std::size_t i = 0; i < tree.nodes.size(); ++i) {
    counts["delegations"] += std::ranges::count_if(tree.turns[i].steps, &Step::delegation);
    const Consequence& end = tree.nodes[i].consequence;
    if (end.ends) ++counts["leaves"];
    if (end.solved) ++counts["correct_leaves"];
    if (end.ends && !end.reward) ++counts["unscored_leaves"];
  }
  std::set<int> groups, informative_groups;
  std::set<std::string> informative_calls;
  for (const Sample& sample : samples_of(tree)) {
    ++counts["samples"];
    groups.insert(sample.group);
    if (sample.advantage == 0) continue;
    ++counts["informative_samples"];
    informative_groups.insert(sample.group);
    for (const Step& step : tree.turns[sample.node].steps) {
      if (step.call) informative_calls.insert(purchase_of(*step.call));
    }
  }
  counts["groups"] = std::ssize(groups);
  counts["tied_groups"] = std::ssize(groups) - std::ssize(informative_groups);
  counts["informative_expert_calls"] = std::ssize(informative_calls);
  JsonObject json(counts.begin(), counts.end());
  if (!bill.failure.empty()) json["failure"] = bill.failure;
  return json;
}

Report report_search(const Run& run, const std::vector<EpisodeRow>& rows) {
  std::map<std::string, std::int64_t> total;
  Money cost;
  std::string failure;
  for (const auto& row : rows) {
    const Json counts = parse_json(row.grading).value();
    for (const std::string name : billed_counts) total[name] += integer_at(counts, '/' + name);
    for (const std::string name : grown_counts) {
      total[name] += is_open(row.outcome) ? 0 : integer_at(counts, '/' + name);
    }
    cost += row.cost;
    if (failure.empty()) failure = text_at(counts, "/failure");
  }
  const auto open = std::ranges::count_if(rows, is_open, &EpisodeRow::outcome);
  const auto strategy = text_at(run.settings, "/search/strategy");
  const auto informative = total["informative_samples"];

  Report report{{{"run", run.id},
                 {"strategy", strategy},
                 {"trees", std::ssize(rows) - open},
                 {"unfinished_trees", open},
                 {"cost_usd", cost.usd()}}};
  report.json.insert(total.begin(), total.end());
  Table table{
      .rows = {
          {"Run", run.id},
          {"Search", fmt::format("{}, over {}", strategy, method_label(run))},
          {"Trees", fmt::format("{} of {}", std::ssize(rows) - open, rows.size())},
          {"Leaves", fmt::to_string(total["leaves"])},
          {"Correct leaves", share_of(total["correct_leaves"], total["leaves"])},
          {"Failed or unjudged", share_of(total["unscored_leaves"], total["leaves"])},
          {"Sibling groups", fmt::to_string(total["groups"])},
          {"Groups with no signal", share_of(total["tied_groups"], total["groups"])},
          {"Samples", fmt::to_string(total["samples"])},
          {"Informative samples", share_of(informative, total["samples"])},
          {"Expert calls",
           fmt::format("{} for {} delegations", total["expert_calls"], total["delegations"])},
          {"Informative calls", share_of(total["informative_expert_calls"], total["expert_calls"])},
          {"Policy calls", fmt::to_string(total["policy_calls"])},
          {"Paid calls", fmt::to_string(total["paid_calls"])},
          {"Cost", format_as(cost)},
      }};
  if (informative > 0) {
    table.rows.push_back({"Per 1,000 informative", per_thousand(cost.usd() / double(informative))});
  }
  if (!failure.empty()) {
    report.json["failure"] = failure;
    table.rows.push_back({"A failure", failure});
  }
  report.tables.push_back(std::move(table));
  return report;
}

}  // namespace orrery
