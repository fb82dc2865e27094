#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "episode/state.hpp"
#include "questions/dataset.hpp"
#include "search/tree.hpp"
#include "store/episodes.hpp"

namespace orrery {

inline constexpr int search_format_version = 1;

// What happened at a node.
struct NodeTurn {
  std::vector<Step> steps;  // none at the root; several where a policy does several things at once
  std::optional<Outcome> outcome;  // of a leaf
};

// A tree of episodes on one question.
struct SearchTree {
  Question question;       // read back without its figures
  std::string checkpoint;  // the identity of the model that sampled it; empty if no model did
  Tree nodes;
  std::vector<NodeTurn> turns;  // by node
};

// A tree's row among the run's episodes says how far it is, and what it cost: see list_episodes.
void save_tree(Store& store, std::string_view run, const EpisodeRow& row, const SearchTree& tree);

// Nothing if it was never begun. One that is unfinished has no returns.
std::optional<SearchTree> load_tree(Store& store, std::string_view run, const EpisodeRow& row);

// The run's finished trees, one at a time, in the order of the dataset, up to its first
// `questions`.
void for_each_tree(Store& store, std::string_view run,
                   const std::function<void(const SearchTree&)>& visit,
                   std::size_t questions = max_questions);

// As docs/search.md describes it: `nodes` with their `parent`, `return`, `advantage` and `steps`.
Json to_json(const SearchTree& tree);
std::string json_text(const SearchTree& tree);

// The same for two calls of a tree that were bought as one.
std::string purchase_of(const Call& call);

}  // namespace orrery
