#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "store/store.hpp"

namespace orrery {

// One job over all its invocations. The same command with the same settings is the same run.
struct Run {
  std::string id;
  std::string command;
  std::string title;
  // All that decides its results, and nothing else: no budget, limit or concurrency.
  Json settings;
  // Part of each call's key. It is empty, so that runs share replies, unless the run began fresh.
  std::string salt;
  std::string version;  // of the Orrery that began it
  std::string created_at;
};

// Of the newest run with this command and these settings; empty if there is none.
std::string latest_salt(Store& store, const std::string& command, const Json& settings);
std::string run_id(const std::string& command, const Json& settings, const std::string& salt);

// Finds or begins the run, and makes it the newest.
Run open_run(Store& store, const std::string& command, const std::string& title,
             const Json& settings, const std::string& salt);

// The newest `limit`, or with -1 all, newest first.
std::vector<Run> list_runs(Store& store, std::int64_t limit);

// By the start of its id, or "last". No match or several are bad input.
Run find_run(Store& store, std::string_view name);

}  // namespace orrery
