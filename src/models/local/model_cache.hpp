#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

// What is slow to work out about a local model is kept under cache_folder()/models.
namespace orrery {

// A path in the cache for `key`, with no extension. `label` is there for people to know it by.
Path cache_entry(std::string_view label, std::string_view key);

// The record of `entry` if it `is_current`; otherwise what `make` returns, which is recorded.
// Only one process at a time runs `make` for an entry, and the others wait for its result.
Json remembered(const Path& entry, const std::function<bool(const Json&)>& is_current,
                const std::function<Json()>& make, const std::stop_token& stop);

// Changes whenever one of the files is written, replaced, made or removed.
std::string stamp_of(const std::vector<Path>& files);

}  // namespace orrery
