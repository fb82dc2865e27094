#pragma once

#include <optional>
#include <vector>

#include "store/browse.hpp"
#include "store/calls.hpp"
#include "store/runs.hpp"

// What the viewer shows, the same when it is served and when it is exported.
namespace orrery::server {

// Its `summary`, its `report` and `tables` as `runs show` has them, and its `settings`.
Json describe_run(const Run& run, const std::vector<EpisodeRow>& rows);

// What a list shows of an episode or a tree.
Json episode_line(Store& store, const Run& run, const EpisodeRow& row, std::size_t question_bytes);

// As `runs export` writes it, with how well it was `cross_checked`, or in a search with its `tree`.
Json describe_episode(Store& store, const Run& run, const EpisodeRow& row);

// Only a blob that is a PNG or a JPEG by its own bytes: a tool's file could be a web page.
std::optional<StoredBlob> find_picture(Store& store, std::string_view hash);

}  // namespace orrery::server
