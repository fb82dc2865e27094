#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "plan/objective.hpp"

namespace orrery::trainer {

// Rows [begin, end) of a pack, with no branch among them. The rows [begin, reach) are all that can
// attend to them.
struct Segment {
  std::int64_t begin = 0, end = 0, reach = 0;
};

// Samples as a prefix tree, a row for each node, in depth-first order. What samples share is
// computed once, and a node's descendants are the rows right after it.
struct Pack {
  struct Prediction {
    const Member* member = nullptr;
    std::int64_t number = 0;  // among all samples' targets
  };

  std::vector<std::int64_t> tokens;     // by row; 0 in an image
  std::vector<std::int64_t> positions;  // three for each row, on Rope's axes
  std::vector<Segment> segments;
  std::vector<std::int32_t> images;      // their numbers
  std::vector<std::int64_t> image_rows;  // of all their tokens, in that order
  // By target.
  std::vector<std::int64_t> target_rows, target_tokens;
  std::vector<Prediction> predictions;
};

using PackMembers = std::vector<const Member*>;

struct Share {
  int rank = 0, ranks = 1;
};

// This rank's part of `batch`, in packs of at most `capacity` rows (or one sample) that repeat as
// few rows as can be.
std::vector<PackMembers> divide(const Batch& batch, std::int64_t capacity, Share share);

// `members` is one of divide's results.
Pack make_pack(const PackMembers& members, const std::vector<Image>& images);

}  // namespace orrery::trainer
