#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "forge/program.hpp"
#include "forge/workers.hpp"

namespace orrery::forge {

inline constexpr std::size_t max_parts = 10;

// Scenes, and which of their finds can fill which of their slots. The type must fit, and trial runs
// must have shown that the values do too.
class Repertoire {
 public:
  struct Source {
    const Scene* scene = nullptr;
    std::size_t find = 0;
  };

  struct Entry {
    std::vector<Program> trials;               // those that ran, each with this scene as its goal
    std::string problem;                       // why the last one that did not run failed
    std::vector<std::vector<Source>> sources;  // for each slot
    std::vector<std::size_t> askable;          // the finds that are numbers
    std::size_t least_parts = 1;               // of a program that ends in it
    std::size_t most_parts = 0;                // an upper bound
  };
  static constexpr std::size_t trial_count = 12;

  Repertoire(std::vector<Scene> scenes, Workers& workers);
  Repertoire(const Repertoire&) = delete;
  Repertoire& operator=(const Repertoire&) = delete;

  const std::vector<Scene>& scenes() const { return scenes_; }
  const Entry& operator[](const Scene& scene) const { return entries_[&scene - scenes_.data()]; }

 private:
  bool is_ready(std::size_t index);
  void try_out(std::size_t index, Instance& tools);
  void offer(std::size_t index);
  void bound_sizes();

  std::vector<Scene> scenes_;
  std::vector<Entry> entries_;
};

}  // namespace orrery::forge
