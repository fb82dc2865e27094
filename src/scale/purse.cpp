#include "scale/purse.hpp"

#include <algorithm>

namespace orrery {

std::vector<std::string> Purse::ids_of(Shard shard) const {
  std::vector<std::string> ids;
  for (auto position = shard.number - 1; position < std::ssize(question_ids);
       position += shard.count) {
    ids.push_back(question_ids[position]);
  }
  return ids;
}

Money Purse::left() const {
  return std::max(budget - paid_by_run(store, run.id) - held_by_run(store, run.id), Money{});
}

Money Purse::cap_for(Shard shard) const {
  Money for_others = paid_by_run(store, run.id);
  for (const auto& id : ids_of(shard)) for_others -= paid_for_question(store, run.id, id);
  return std::min(budget, for_others + Money{budget.nanos / shard.count});
}

}  // namespace orrery
