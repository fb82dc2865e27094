#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tools/tool.hpp"

namespace orrery {

// Okapi BM25 (k1 = 1.2, b = 0.75) over names, descriptions, disciplines and ports. A word of a
// tool's name counts three times, and a word of the query once however often it occurs.
class SearchIndex {
 public:
  explicit SearchIndex(const std::vector<Tool>& tools);

  // The indices of at most `count` tools that share a word with `query`, the best first.
  std::vector<std::size_t> search(std::string_view query, std::size_t count) const;

 private:
  struct Posting {
    std::size_t tool;
    double score;
  };
  std::size_t size_;
  std::unordered_map<std::string, std::vector<Posting>> postings_;
};

}  // namespace orrery
