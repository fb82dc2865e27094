#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "store/store.hpp"

// Requests repeat each other's rules, question, history and schema. So each part of a message, a
// schema and a list of tools is stored once, as a piece, and a request holds their numbers.
namespace orrery {

// Stores the pieces that are new, and returns what is left of the request.
std::string pack_request(Database& database, Json request);

// The whole request of the call with this key. Throws if the store lacks it.
Json read_request(Store& store, std::string_view key);

}  // namespace orrery
