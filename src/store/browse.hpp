#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/episodes.hpp"

// Runs and episodes a page at a time. An empty part of a filter matches everything, and `text`
// matches anywhere, in either case of ASCII.
namespace orrery {

struct Window {
  std::int64_t skip = 0;
  std::int64_t take = 0;
};

template <class Item>
struct Page {
  std::vector<Item> items;
  std::int64_t total = 0;  // that match, in the window or not
};

struct RunFilter {
  std::string_view command;
  std::string_view text;  // in the id, the title, the method or a model's name
};
// Their ids, newest first.
Page<std::string> browse_runs(Store& store, const RunFilter& filter, Window window);
std::vector<std::string> commands_of_runs(Store& store);

struct EpisodeFilter {
  std::string_view outcome;
  std::string_view discipline;
  std::string_view text;  // in the question's id, its text or the answer
};
struct EpisodeKey {
  std::int64_t position = 0;
  std::int64_t epoch = 0;
};
// In order of position and epoch.
Page<EpisodeKey> browse_episodes(Store& store, std::string_view run, const EpisodeFilter& filter,
                                 Window window);

// Without `episode`, as list_episodes gives it.
std::optional<EpisodeRow> find_episode(Store& store, std::string_view run, EpisodeKey key);

// Grows whenever one of the run's episodes is saved. It reads only an index.
std::int64_t run_revision(Store& store, std::string_view run);

}  // namespace orrery
