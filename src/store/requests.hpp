#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "base/json.hpp"
#include "store/store.hpp"

// Requests repeat each other's rules, question, history and schema. So each part of a message, a
// schema and a list of tools is stored once, as a piece, and a request holds their numbers.
namespace orrery {

// Stores the pieces that are new, and returns what is left of the request.
std::string pack_request(Database& database, Json request);

// Carries packed requests over from the attached store `other`, whose pieces have other numbers.
class PieceMover {
 public:
  explicit PieceMover(Database& database) : database_(database) {}
  std::string move(std::string_view request);

 private:
  Database& database_;
  std::unordered_map<std::int64_t, std::int64_t> moved_;
};

// The whole request of the call with this key. Throws if the store lacks it.
Json read_request(Store& store, std::string_view key);

}  // namespace orrery
