#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <random>
#include <set>

#include "search/samples.hpp"
#include "search/strategy.hpp"

namespace orrery {
namespace {

// Ask experts, then submit. The answer is right just if expert 2 was asked, and each one asked
// costs 0.01. So the best play is to ask that expert and stop.
class Toy : public Problem {
 public:
  static constexpr std::size_t best = 2;
  explicit Toy(int seed, std::size_t experts = 4) : seed_(seed), experts_(experts) {}

  std::size_t experts() const override { return experts_; }

  Move propose(DrawId state, const Offer& offer, DrawId draw) override {
    const std::scoped_lock lock(mutex_);
    std::mt19937 random(seed_ * 100'003 + draw);
    auto& path = asked[draw] = asked[state];
    offers[draw] = offer;
    if (path.size() >= least_asked && (offer.must_end || path.size() == 4 || random() % 2 == 0)) {
      submits.insert(draw);
      return {.ends = true, .meaning = "submit"};
    }
    path.push_back(offer.pool.empty() ? random() % experts_
                                      : offer.pool[random() % offer.pool.size()]);
    const auto name = std::to_string(path.back());
    return {.meaning = name, .purchase = name, .text = name};
  }

  Consequence play(DrawId draw) override {
    const std::scoped_lock lock(mutex_);
    const auto& path = asked[draw];
    if (!submits.contains(draw)) {
      bought.insert(path.back());
      return {};
    }
    const bool solved = always_solved || std::ranges::contains(path, best);
    return {true, (solved ? 1 : 0) - 0.01 * double(path.size()), solved};
  }

  double similarity(const std::string& a, const std::string& b) override {
    return 1 - std::abs(std::stod(a) - std::stod(b)) / 100;
  }

  std::map<DrawId, std::vector<std::size_t>> asked;
  std::map<DrawId, Offer> offers;
  std::set<DrawId> submits;
  std::set<std::size_t> bought;
  bool always_solved = false;
  std::size_t least_asked = 1;

 private:
  int seed_;
  std::size_t experts_;
  std::mutex mutex_;
};

Tree grown(Toy& toy, Strategy strategy, int seed, std::size_t threads = 1) {
  Tree tree;
  grow(tree, toy, strategy, seed, threads);
  return tree;
}

// A root with one leaf for each reward.
Tree fan(const std::vector<std::optional<double>>& rewards) {
  Tree tree(1);
  for (const auto& reward : rewards) {
    tree[0].children.push_back(static_cast<int>(tree.size()));
    tree.push_back({.parent = 0, .depth = 1, .consequence = {true, reward}});
  }
  back_up(tree, Backup::Leaves);
  return tree;
}

std::multiset<double> kept_returns(Tree tree, Pruning pruning) {
  prune(tree, pruning, 4);
  std::multiset<double> kept;
  for (const int child : tree[0].children) {
    if (!tree[child].pruned) kept.insert(tree[child].value.value_or(-1));
  }
  return kept;
}

constexpr std::array kinds{Strategy::Kind::Thrifty, Strategy::Kind::Paper,
                           Strategy::Kind::Rollouts};

TEST(Search, AdvantagesPointToTheBestAction) {
  for (const auto kind : kinds) {
    std::map<std::size_t, double> first_move;
    double stopping_when_solved = 0;
    for (int seed = 0; seed < 30; ++seed) {
      Toy toy(seed);
      const Tree tree = grown(toy, {.kind = kind}, seed);
      for (const Node& node : tree) {
        const double advantage = node.advantage.value_or(0);
        if (node.depth == 1) first_move[toy.asked[node.draw][0]] += advantage;
        // To stop is never worse than to go on once the answer is known.
        if (node.consequence.solved) {
          EXPECT_GE(advantage, 0);
          stopping_when_solved += advantage;
        }
      }
    }
    for (const auto& [expert, sum] : first_move) EXPECT_EQ(sum > 0, expert == Toy::best) << expert;
    EXPECT_EQ(stopping_when_solved > 0, kind != Strategy::Kind::Rollouts);
  }
}

TEST(Search, TreesAreTheSameOnAnyNumberOfThreads) {
  const auto shape = [](Strategy::Kind kind, std::size_t threads) {
    Toy toy(7);
    std::vector<std::tuple<int, DrawId, std::optional<double>>> nodes;
    for (const Node& node : grown(toy, {.kind = kind}, 7, threads)) {
      nodes.emplace_back(node.parent, node.draw, node.advantage);
    }
    return nodes;
  };
  for (const auto kind : kinds) EXPECT_EQ(shape(kind, 1), shape(kind, 8));
}

TEST(Search, TreesKeepToTheirLimitsAndEveryNodeHasAReturn) {
  for (int seed = 0; seed < 60; ++seed) {
    const int leaves = 2 + seed;
    for (const auto kind : kinds) {
      Toy toy(seed, 1 + seed % 12);
      const Tree tree = grown(toy, {.kind = kind, .leaves = leaves, .purchases = 5}, seed);
      for (const Node& node : tree) EXPECT_TRUE(node.value);
      if (kind == Strategy::Kind::Thrifty) {
        EXPECT_LE(count_leaves(tree), leaves);
        EXPECT_LE(toy.bought.size(), 5U);
      } else {
        EXPECT_GE(count_leaves(tree), leaves);
        EXPECT_LE(count_leaves(tree), leaves + 1);
      }
    }
  }
}

TEST(Search, ThePaperTakesTheFarthestPairFromDisjointPools) {
  for (int seed = 0; seed < 20; ++seed) {
    Toy toy(seed, 15);
    const Tree tree = grown(toy, {.kind = Strategy::Kind::Paper}, seed);
    std::set<std::size_t> offered(toy.offers[1].pool.begin(), toy.offers[1].pool.end());
    offered.insert_range(toy.offers[5].pool);
    EXPECT_EQ(offered.size(), 8U);
    const auto gap = [&](DrawId a, DrawId b) {
      return std::abs(int(toy.asked[a][0]) - int(toy.asked[b][0]));
    };
    ASSERT_TRUE(tree[1].draw <= 4 && tree[2].draw >= 5);
    for (DrawId a = 1; a <= 4; ++a) {
      for (DrawId b = 5; b <= 8; ++b) EXPECT_LE(gap(a, b), gap(tree[1].draw, tree[2].draw));
    }
  }
}

// Every path is a move and an ending. Only paths through the very first node differ in reward.
class OneLivelyNode : public Problem {
 public:
  std::size_t experts() const override { return 1; }
  Move propose(DrawId state, const Offer&, DrawId draw) override {
    (paths_[draw] = paths_[state]).push_back(draw);
    return {.ends = paths_[draw].size() == 2};
  }
  Consequence play(DrawId draw) override {
    if (paths_[draw].size() < 2) return {};
    return {true, paths_[draw][0] == 1 ? (draws_++ % 2) * gap : gap / 2};
  }
  double similarity(const std::string&, const std::string&) override {
    throw std::logic_error("no text");
  }
  double gap = 0;

 private:
  std::map<DrawId, std::vector<DrawId>> paths_;
  int draws_ = 0;
};

TEST(Search, ThePaperGoesDeeperOnlyForAGapOverHalfALevel) {
  for (const double gap : {0.4, 0.6}) {
    OneLivelyNode problem;
    problem.gap = gap;
    Tree tree;
    grow(tree, problem, {.kind = Strategy::Kind::Paper, .leaves = 12, .keep = 64}, 0, 1);
    EXPECT_EQ(tree[0].children.size(), gap < 0.5 ? 6U : 2U);
    EXPECT_EQ(tree[1].children.size(), gap < 0.5 ? 2U : 10U);
  }
}

TEST(Search, ThriftStopsBuyingWhereAllIsSolved) {
  Toy toy(1, 15);
  toy.always_solved = true;
  grown(toy, {}, 1);
  EXPECT_EQ(toy.bought.size(), 2U);
}

TEST(Search, ThriftFollowsAPolicyThatWillNotEndEarly) {
  Toy toy(1, 15);
  toy.least_asked = 2;
  EXPECT_GT(count_leaves(grown(toy, {}, 1)), 0);
}

TEST(Search, AMissingRewardIsNotZero) {
  Tree tree = fan({1, 0, std::nullopt});
  set_advantages(tree);
  EXPECT_EQ(tree[0].value, 0.5);
  EXPECT_EQ(tree[1].advantage, 0.5);
  EXPECT_EQ(tree[2].advantage, -0.5);
  EXPECT_FALSE(tree[3].advantage);
}

TEST(Search, EqualRewardsHaveNoAdvantage) {
  for (const double reward : {1.0, 0.1, 0.7})
    EXPECT_EQ(centred({reward, reward, reward}), std::vector(3, 0.0));
}

TEST(Search, PruningKeepsTheBestOrASpread) {
  const Tree tree = fan({0.5, 0.4, 0.7, 0.45, 0.6, 0.3});
  EXPECT_EQ(kept_returns(tree, Pruning::Top), (std::multiset{0.45, 0.5, 0.6, 0.7}));
  // The deviation is 0.13, so 4 + round(2 * 0.26) stay.
  EXPECT_EQ(kept_returns(tree, Pruning::Spread), (std::multiset{0.3, 0.4, 0.5, 0.6, 0.7}));
  EXPECT_EQ(kept_returns(fan({1, 1, 1, 1, 1, 0, 0, 0, 0, 0}), Pruning::Spread).size(), 8U);
}

TEST(Search, TrajectoriesRunFromTheRootToEachScoredLeaf) {
  const auto asks = [](const std::string& key, const std::string& expert) {
    return NodeTurn{{{.action = {Delegate{expert}},
                      .deliberation = {{.key = "rejected"}, {.key = key}},
                      .call = Call{expert}}}};
  };
  const auto submits = [](const std::string& key) {
    return NodeTurn{{{.action = {Submit{}}, .deliberation = {{.key = key}}}}};
  };
  const SearchTree tree{
      .nodes = {{},
                {.parent = 0},
                {.parent = 1, .by_rule = true},
                {.parent = 1, .consequence = {true, 1, true}},
                {.parent = 2, .consequence = {true, 0}},
                {.parent = 2, .consequence = {true}}},
      .turns = {{}, asks("a", "x"), asks("b", "x"), submits("c"), submits("d"), submits("e")}};
  std::vector<std::tuple<std::string, bool, double>> found;
  for (const auto& trajectory : trajectories_of(tree)) {
    std::string keys;
    for (const Call* call : trajectory.calls) keys += call->key;
    found.emplace_back(keys, trajectory.correct, trajectory.advantage);
  }
  EXPECT_EQ(found, (decltype(found){{"ac", true, 0.5}, {"ad", false, -0.5}}));
}

}  // namespace
}  // namespace orrery
