#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/money.hpp"
#include "store/store.hpp"

// The journal of model calls.
namespace orrery {

struct EpisodeId {
  std::string run;
  std::string question_id;
  int epoch = 0;
};

// What requests repeat, such as a figure, is stored once and named by its SHA-256.
struct Blob {
  std::string hash;
  std::string_view media_type;
  std::string_view bytes;
};

struct NewCall {
  std::string_view key;
  std::string_view model;
  Json request;
  std::string_view reply;
  Money cost;
};

struct StoredCall {
  std::string paying_run;
  std::string reply;
  Money cost;
};

std::optional<StoredCall> find_call(Store& store, std::string_view key);

struct StoredBlob {
  std::string media_type;
  std::string bytes;
};
std::optional<StoredBlob> find_blob(Store& store, std::string_view hash);

// A hold is written before a paid request leaves, for the most that it can cost, and is dropped
// when its fate is known. One that remains stands for a request that may have been billed.
using Hold = std::int64_t;
inline constexpr Hold no_hold = 0;
Hold add_hold(Store& store, std::string_view run, Money amount);
void drop_hold(Store& store, Hold hold);

// Stores the call and drops its hold, in one transaction.
void add_call(Store& store, const EpisodeId& payer, NewCall call, const std::vector<Blob>& blobs,
              Hold hold);

Money paid_by_run(Store& store, std::string_view run);
Money held_by_run(Store& store, std::string_view run);
Money paid_for_question(Store& store, std::string_view run, std::string_view question_id);
Money paid_by_episode(Store& store, const EpisodeId& episode);

// Failures that an episode has seen, by call key, so that resuming it takes the same path.
std::map<std::string, std::string> find_failures(Store& store, const EpisodeId& episode);
void add_failure(Store& store, const EpisodeId& episode, std::string_view key,
                 std::string_view failure);
void drop_failures(Store& store, const EpisodeId& episode);

}  // namespace orrery
