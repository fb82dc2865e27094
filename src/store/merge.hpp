#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/store.hpp"

// Moving work between stores. docs/scale.md has the rules.
namespace orrery {

struct Merged {
  std::vector<std::string> runs;  // all of the source's
  std::int64_t calls = 0;         // that were new
  std::int64_t episodes = 0;      // that were finished, and here were not
};

// Adds what the store in `from` has and that in `into` lacks, all or nothing. It is bad input if
// that is no store that we can read, or if a process is working on one of its runs, in either
// store.
Merged merge_store(const Path& into, const Path& from);

// What another machine needs to go on with some questions of a run.
struct Excerpt {
  std::string run;
  std::vector<std::string> question_ids;
  std::string gate;  // the profile that chose the run's questions, if one did
};

// Makes a store in `folder` with those questions' progress, and the replies and tool results that
// any run has for them. Having no requests, it is good only for work and then merge_excerpt.
void write_excerpt(Store& store, const Excerpt& excerpt, const Path& folder);

// As merge_store, for the process that is working on the run.
void merge_excerpt(Store& store, const Path& folder);

}  // namespace orrery
