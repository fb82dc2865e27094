#include "evaluation/selection.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "grading/grade.hpp"
#include "store/episodes.hpp"

namespace orrery {

std::vector<std::string> drop_unreadable_golds(Dataset& dataset) {
  constexpr std::size_t most_listed = 20;
  std::vector<std::string> ids;
  std::erase_if(dataset.items, [&](const Item& item) {
    const auto problem = gold_problem(item.question, item.gold);
    if (!problem) return false;
    ids.push_back(item.question.id);
    if (ids.size() <= most_listed) notice(fmt::format("{}: left out: {}", item.place, *problem));
    return true;
  });
  if (dataset.items.empty()) throw bad_input("no question has a gold answer that can be read");
  if (ids.size() > most_listed) notice(fmt::format("and {} more", ids.size() - most_listed));
  return ids;
}

Json apply_gate(Dataset& dataset, Store& store, const Run& profile) {
  if (profile.command != "profile") throw bad_input("--gate: run {} is not a profile", profile.id);
  std::unordered_map<std::string, std::string> covered;  // texts by id
  std::unordered_set<std::string> solved;
  for (const auto& row : list_episodes(store, profile.id)) {
    if (is_open(row.outcome)) {
      throw bad_input("--gate: profile {} is not finished; repeat its command first", profile.id);
    }
    covered[row.question_id] =
        text_at(parse_json(episode_text(store, profile.id, row)).value(), "/question/text");
    const Json grading = parse_json(row.grading).value();
    for (const auto& expert : array_at(grading, "/experts")) {
      if (text_at(expert, "/outcome") == name_of(Outcome::Correct)) solved.insert(row.question_id);
    }
  }
  const auto is_covered = [&](const Item& item) {
    const auto found = covered.find(item.question.id);
    return found != covered.end() && found->second == item.question.text;
  };
  const auto gated = std::ranges::count_if(dataset.items, is_covered);
  if (gated == 0) throw bad_input("--gate: profile {} has none of these questions", profile.id);
  const auto dropped = std::erase_if(dataset.items, [&](const Item& item) {
    return is_covered(item) && !solved.contains(item.question.id);
  });
  if (dataset.items.empty()) throw bad_input("--gate leaves no question");
  return JsonObject{{"profile", profile.id}, {"covered", gated}, {"dropped", dropped}};
}

void shuffle(Dataset& dataset, std::int64_t seed) {
  std::map<std::string, Item> by_lot;
  for (Item& item : dataset.items) {
    auto lot = sha256(fmt::format("sample {} {}", seed, item.question.id));
    by_lot.emplace(std::move(lot), std::move(item));
  }
  std::ranges::move(by_lot | std::views::values, dataset.items.begin());
}

Json describe(const Dataset& dataset) {
  Sha256 order;
  for (const auto& item : dataset.items) order.add(dump_json(Json(item.question.id)));
  return JsonObject{
      {"hash", dataset.hash}, {"questions", dataset.items.size()}, {"order", order.finish()}};
}

}  // namespace orrery
