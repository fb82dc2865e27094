#include "episode/record.hpp"

namespace orrery {

EpisodeRow episode_row(const State& state, Money cost, const JsonObject& extra) {
  Json episode = to_json(state);
  episode.as_object().insert(extra.begin(), extra.end());
  const Submit* submit = state.submission();
  return {.question_id = state.question.id,
          .discipline = state.question.discipline,
          // Each ending is the outcome of the same name.
          .outcome = submit ? *from_name<Outcome>(name_of(submit->ending)) : Outcome::Unfinished,
          .answer = submit ? submit->answer : "",
          .cost = cost,
          .episode = dump_json(episode)};
}

}  // namespace orrery
