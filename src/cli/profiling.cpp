#include "cli/profiling.hpp"

#include "training/fit_router.hpp"

namespace orrery {

void profile_experts(BenchmarkOptions options,
                     const std::function<void(Profiled&, const Evaluation&, const Roster&)>& use,
                     const std::function<void(const State&)>& visit) {
  options.method.name = "vote";
  const auto work = [&](const Evaluation& evaluation, std::span<const Item> items,
                        const Player& player, const Spread&) {
    routing::check_training_size(player.roster, items.size());
    evaluate(evaluation, items, 1, player);
    Gateway& gateway = evaluation.gateway;
    auto rows = list_episodes(gateway.store(), gateway.run().id);
    std::erase_if(rows, [&](const EpisodeRow& row) { return row.position >= std::ssize(items); });
    Profiled profiled{
        {player.roster, evaluation.grader.rules.tolerance}, gateway.run().id, gateway.spent()};
    add_profile_cases(profiled.book, gateway.store(), gateway.run(), rows, visit);
    use(profiled, evaluation, player.roster);
  };
  run_benchmark("profile", options, {.work = work});
}

}  // namespace orrery
