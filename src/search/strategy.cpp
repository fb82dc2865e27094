#include "search/strategy.hpp"

#include "base/names.hpp"
#include "search/growth.hpp"

namespace orrery {
namespace {

void grow_rollouts(Growth& growth, int count) {
  for (std::vector<int> open(count, 0); !open.empty();) {
    std::vector<Prompting> promptings;
    promptings.reserve(open.size());
    for (const int node : open) promptings.push_back({node});
    open = growth.play(growth.draw(promptings));
  }
  back_up(growth.tree, Backup::Leaves);
}

}  // namespace

JsonObject Strategy::settings() const {
  JsonObject json{{"strategy", name_of(kind)}, {"leaves", leaves}};
  if (kind != Kind::Rollouts) json["candidates"] = candidates;
  if (kind == Kind::Thrifty) json["purchases"] = purchases;
  if (kind == Kind::Paper) {
    json["pruning"] = name_of(pruning);
    json["keep"] = keep;
  }
  return json;
}

void grow(Tree& tree, Problem& problem, const Strategy& strategy, std::uint64_t seed,
          std::size_t threads) {
  tree = Tree(1);
  Growth growth(tree, problem, seed, threads);
  switch (strategy.kind) {
    case Strategy::Kind::Thrifty:
      grow_thriftily(growth, strategy);
      break;
    case Strategy::Kind::Paper:
      grow_as_in_paper(growth, strategy);
      break;
    case Strategy::Kind::Rollouts:
      grow_rollouts(growth, strategy.leaves);
      break;
  }
  set_advantages(tree);
}

}  // namespace orrery
