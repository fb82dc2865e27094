#include "tools/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "units/scan.hpp"

namespace orrery {
namespace {

using namespace scan;

// Sorted. A small catalogue is too little text to show that these say nothing.
constexpr auto stop_words = std::to_array<std::string_view>(
    {"an",  "and", "are", "as", "at",   "be",  "by",   "for", "from", "in",    "is",  "it",
     "its", "of",  "on",  "or", "that", "the", "this", "to",  "what", "which", "with"});

// "energies" and "energy" become "energ"; "converting" and "converts" become "convert". Endings go
// one after another, so that "springs" and "pulleys" end as "spring" and "pulley" do.
std::string stem(std::string word) {
  for (const std::string_view ending : {"ies", "s", "ing", "ed", "e", "y"}) {
    if (word.size() < ending.size() + 3 || !word.ends_with(ending)) continue;
    if (ending != "s" || !word.ends_with("ss")) word.resize(word.size() - ending.size());
  }
  return word;
}

// Words end at anything but a letter, and where camelCase rises. Chinese, which has no blanks,
// counts by the character.
void for_each_word(std::string_view text, const auto& visit) {
  while (!text.empty()) {
    if (!is_letter(text[0])) {
      const auto character = take_character(text);
      if (character.size() > 1) visit(std::string(character));
      continue;
    }
    auto word = lower(take_while(text, is_upper));
    word += take_while(text, is_lower);
    if (word.size() > 1 && !std::ranges::binary_search(stop_words, std::string_view(word))) {
      visit(stem(std::move(word)));
    }
  }
}

}  // namespace

SearchIndex::SearchIndex(const std::vector<Tool>& tools) : size_(tools.size()) {
  std::vector<double> lengths(size_);
  double total_length = 0;
  for (std::size_t index = 0; index < size_; ++index) {
    const auto add = [&](std::string_view text, double weight) {
      for_each_word(text, [&](std::string word) {
        auto& postings = postings_[std::move(word)];
        if (postings.empty() || postings.back().tool != index) postings.push_back({index, 0});
        postings.back().score += weight;
        lengths[index] += weight;
      });
    };
    const Tool& tool = tools[index];
    add(tool.name, 3);
    add(tool.description, 1);
    add(tool.discipline, 1);
    for (const auto& argument : object_at(tool.schema, "/properties")) {
      add(argument.key(), 1);
      add(text_at(argument.value(), "/description"), 0.3);
    }
    for (const auto& port : tool.inputs) add(port.type, 1);
    for (const auto& port : tool.outputs) add(port.name, 1);
    total_length += lengths[index];
  }
  constexpr double k1 = 1.2;
  constexpr double b = 0.75;
  const auto count = static_cast<double>(size_);
  for (auto& [word, postings] : postings_) {
    const auto holders = static_cast<double>(postings.size());
    const double rarity = std::log(1 + (count - holders + 0.5) / (holders + 0.5));
    for (auto& [tool, score] : postings) {
      const double relative_length = lengths[tool] * count / total_length;
      score = rarity * score * (k1 + 1) / (score + k1 * (1 - b + b * relative_length));
    }
  }
}

std::vector<std::size_t> SearchIndex::search(std::string_view query, std::size_t count) const {
  std::vector<double> scores(size_);
  std::vector<const void*> seen;
  for_each_word(query, [&](const std::string& word) {
    const auto found = postings_.find(word);
    if (found == postings_.end() || std::ranges::contains(seen, &*found)) return;
    seen.push_back(&*found);
    for (const auto& [tool, score] : found->second) scores[tool] += score;
  });
  std::vector<std::size_t> best;
  for (std::size_t index = 0; index < size_; ++index) {
    if (scores[index] > 0) best.push_back(index);
  }
  const auto end = best.begin() + static_cast<std::ptrdiff_t>(std::min(count, best.size()));
  std::ranges::partial_sort(best, end, {},
                            [&](auto index) { return std::pair(-scores[index], index); });
  best.erase(end, best.end());
  return best;
}

}  // namespace orrery
