#include "plan/pack.hpp"

#include <algorithm>
#include <limits>

namespace orrery::trainer {
namespace {

// The rows that member `at` has in common with the one before. In sorted order, no earlier one
// has more.
std::int64_t shared_rows(const PackMembers& sorted, std::size_t at) {
  if (at == 0) return 0;
  const auto &before = sorted[at - 1]->sample->inputs, &own = sorted[at]->sample->inputs;
  return std::mismatch(own.begin(), own.end(), before.begin(), before.end()).first - own.begin();
}

std::int64_t new_rows(const PackMembers& sorted, std::size_t at) {
  return std::ssize(sorted[at]->sample->inputs) - shared_rows(sorted, at);
}

PackMembers own_stretch(const PackMembers& sorted, Share share) {
  std::int64_t all = 0, before = 0;
  for (std::size_t at = 0; at < sorted.size(); ++at) all += new_rows(sorted, at);
  PackMembers own;
  for (std::size_t at = 0; at < sorted.size(); ++at) {
    const auto rows = new_rows(sorted, at);
    if ((before + rows / 2) * share.ranks / (all + 1) == share.rank) own.push_back(sorted[at]);
    before += rows;
  }
  return own;
}

// Appends the rows of `inputs` from `first` on. An image's tokens share one time and differ by row
// and column; the text after it goes on from the largest of those.
void append_rows(Pack& pack, const std::vector<std::int32_t>& inputs, std::int64_t first,
                 const std::vector<Image>& images) {
  const auto append = [&](std::int64_t token, std::initializer_list<std::int64_t> position) {
    pack.tokens.push_back(token);
    pack.positions.insert(pack.positions.end(), position);
  };
  for (std::int64_t at = 0, time = 0; at < std::ssize(inputs);) {
    if (inputs[at] >= 0) {
      if (at >= first) append(inputs[at], {time, time, time});
      ++at;
      ++time;
      continue;
    }
    const auto& image = images[~inputs[at]];
    if (at >= first) {
      pack.images.push_back(~inputs[at]);
      for (std::int64_t cell = 0; cell < image.tokens(); ++cell) {
        pack.image_rows.push_back(std::ssize(pack.tokens));
        append(0, {time, time + cell / image.columns, time + cell % image.columns});
      }
    }
    at += image.tokens();
    time += std::max(image.rows, image.columns);
  }
}

}  // namespace

std::vector<PackMembers> divide(const Batch& batch, std::int64_t capacity, Share share) {
  PackMembers sorted;
  for (const auto& member : batch) sorted.push_back(&member);
  std::stable_sort(sorted.begin(), sorted.end(), [](const Member* left, const Member* right) {
    return left->sample->inputs < right->sample->inputs;
  });
  sorted = own_stretch(sorted, share);

  // cost[i] is the least for the members from i on, and end[i] is where their first pack then ends.
  // A pack costs the rows that it repeats, and a little of its own.
  constexpr std::int64_t pack_cost = 32;
  const auto count = sorted.size();
  std::vector<std::int64_t> added(count + 1), cost(count + 1);
  std::vector<std::size_t> end(count);
  for (std::size_t at = 0; at < count; ++at) added[at] = new_rows(sorted, at);
  for (auto begin = count; begin-- > 0;) {
    auto rows = std::ssize(sorted[begin]->sample->inputs);
    end[begin] = begin + 1;
    for (auto next = begin + 1; next <= count && rows <= capacity; rows += added[next++]) {
      if (cost[next] <= cost[end[begin]]) end[begin] = next;
    }
    cost[begin] = pack_cost + shared_rows(sorted, begin) + cost[end[begin]];
  }
  std::vector<PackMembers> packs;
  for (std::size_t begin = 0; begin < count; begin = end[begin]) {
    packs.emplace_back(sorted.data() + begin, sorted.data() + end[begin]);
  }
  return packs;
}

Pack make_pack(const PackMembers& members, const std::vector<Image>& images) {
  Pack pack;
  std::vector<std::int64_t> path;   // the rows of the latest sample
  std::vector<std::int64_t> reach;  // by row: the end of its descendants
  for (std::size_t at = 0; at < members.size(); ++at) {
    const auto& sample = *members[at]->sample;
    path.resize(shared_rows(members, at));
    append_rows(pack, sample.inputs, std::ssize(path), images);
    for (auto row = std::ssize(reach); row < std::ssize(pack.tokens); ++row) path.push_back(row);
    reach.resize(pack.tokens.size());
    for (const auto row : path) reach[row] = std::ssize(reach);

    auto number = sample.first_target;
    for (const auto& target : sample.targets) {
      pack.target_rows.push_back(path[target.after]);
      pack.target_tokens.push_back(target.token);
      pack.predictions.push_back({members[at], number++});
    }
  }
  // Neighbours with one reach are a parent and its only child.
  for (std::int64_t row = 0; row < std::ssize(reach); ++row) {
    if (row == 0 || reach[row] != reach[row - 1]) pack.segments.push_back({row, row, reach[row]});
    ++pack.segments.back().end;
  }
  return pack;
}

}  // namespace orrery::trainer
